"""BM25."""

from collections.abc import Callable
from math import isfinite
from numbers import Real
from typing import ClassVar

import numpy as np
from numpy.typing import DTypeLike

from fastvec._estimator.packing import field, require
from fastvec._estimator.sklearn_private import Interval
from fastvec._estimator.state import FittedColumns
from fastvec._estimator.text import NORMAL_FORMS
from fastvec._estimator.types import (
    Constraints,
    Documents,
    GivenVocabulary,
    Preprocessor,
    TokenFunction,
)
from fastvec._estimator.weighted import WeightedVectorizer
from fastvec._matrix.csr import Matrix
from fastvec._matrix.idf import Weights, lucene_idf
from fastvec._matrix.rows import RowTransformer, RowWriter
from fastvec._matrix.weights import Tf, Weighting
from fastvec._terms.counts import TermCounts
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.folding import Form
from fastvec._tokens.patterns import WORDS
from fastvec.count import CountVectorizer


class BM25Vectorizer(WeightedVectorizer, CountVectorizer):
    """Weight documents so that ``transform_queries(queries) @ transform(documents).T`` is BM25.

    The formula is Lucene's. To find the best documents for a query without scoring them all, use
    `SearchIndex`.

    Parameters
    ----------
    k1 : float, default=1.5
        How slowly a term's weight levels off as it repeats. 0 ignores repeats.
    b : float, default=0.75
        How far a long document is marked down, from 0 (not at all) to 1 (in proportion).
    input : {"content", "filename", "file"}, default="content"
        What each document is: the text itself, the path of a file, or an object with a ``read``
        method.
    encoding : str, default="utf-8"
        How bytes and files are decoded.
    decode_error : {"strict", "ignore", "replace"}, default="strict"
        Whether bytes that are not valid in `encoding` are an error, are dropped, or become U+FFFD.
    strip_accents : {"ascii", "unicode"}, callable or None, default=None
        "unicode" removes combining marks, and "ascii" all that is not ASCII once they are split
        off. Both damage many scripts; ``Tokenizer(strip_accents=True)`` does not.
    lowercase : bool, default=True
        Whether text is lowercased before it is cut.
    normalize : {"NFC", "NFD", "NFKC", "NFKD"} or None, default="NFC"
        The Unicode normal form, so that text which reads the same gives the same terms.
    preprocessor : callable or None, default=None
        A function from a document to text, such as a `Cleaner`. It takes the place of `lowercase`,
        `normalize` and `strip_accents`.
    tokenizer : callable or None, default=None
        A function from text to tokens, in place of `token_pattern`. A `Tokenizer` runs on all
        threads; any other function runs in Python.
    stop_words : "english", list of str or None, default=None
        Tokens to drop before n-grams are made. "english" is scikit-learn's list.
    token_pattern : str or None
        A regular expression for a token, or with one group for it. The default takes words of two
        or more characters, and keeps combining marks inside them.
    ngram_range : (int, int), default=(1, 1)
        The fewest and the most tokens, or characters, in a term. (1, 2) gives words and pairs.
    analyzer : {"word", "char", "char_wb", "tokens"} or callable, default="word"
        What terms are made of: words, characters, or characters within words that are padded with a
        space. With "tokens" each document is a list of strings. A function takes a document and
        gives its terms, in place of every step after decoding.
    max_df : int or float, default=1.0
        Leave out terms that are in more documents than this. An int is a number of documents, and a
        float a share of them.
    min_df : int or float, default=1
        Leave out terms that are in fewer documents than this, as a number or a share.
    max_features : int or None, default=None
        Keep only this many terms, those that occur most often. A tie goes to the term that sorts
        first.
    vocabulary : mapping, iterable of str or None, default=None
        Fixed terms in column order, or a mapping from term to column. They are never pruned.
    dtype : np.float64 or np.float32, default=np.float64
        The type of the weights.

    Attributes
    ----------
    idf_ : ndarray
        The inverse document frequency of each column. It can be assigned.
    mean_length_ : float
        The mean number of terms in a fitted document.
    vocabulary_ : dict
        The column of each term. It is built when first read, and can be edited or assigned.
    term_counts_ : ndarray of int64
        How often each column's term occurred in the fitted documents.
    fixed_vocabulary_ : bool
        Whether the terms came from the `vocabulary` parameter.

    Examples
    --------
    >>> from fastvec import BM25Vectorizer
    >>> vectorizer = BM25Vectorizer()
    >>> rows = vectorizer.fit_transform(["red fox", "old red hen", "old dog"])
    >>> (vectorizer.transform_queries(["red fox"]) @ rows.T).toarray().round(2)
    array([[0.62, 0.17, 0.  ]])
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **{k: v for k, v in CountVectorizer._parameter_constraints.items() if k != "binary"},
        "normalize": NORMAL_FORMS,
        "k1": [Interval(Real, 0, None, closed="left")],
        "b": [Interval(Real, 0, 1, closed="both")],
    }
    binary = False
    _version_1_parameters: ClassVar[dict[str, object]] = {"normalize": None}

    def __init__(
        self,
        k1: float = 1.5,
        b: float = 0.75,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
        normalize: Form | None = "NFC",
        preprocessor: Preprocessor | None = None,
        tokenizer: TokenFunction | None = None,
        stop_words: str | list[str] | None = None,
        token_pattern: str | None = WORDS,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: str | TokenFunction = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: GivenVocabulary | None = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        super().__init__(
            input=input,
            encoding=encoding,
            decode_error=decode_error,
            strip_accents=strip_accents,
            lowercase=lowercase,
            preprocessor=preprocessor,
            tokenizer=tokenizer,
            stop_words=stop_words,
            token_pattern=token_pattern,
            ngram_range=ngram_range,
            analyzer=analyzer,
            max_df=max_df,
            min_df=min_df,
            max_features=max_features,
            vocabulary=vocabulary,
            dtype=dtype,
        )
        self.k1 = k1
        self.b = b
        self.normalize = normalize

    @property
    def mean_length_(self) -> float:
        """The mean number of terms in a fitted document."""
        return self._fitted_weights(self._vocabulary_and_weights()[1]).settings["mean_length"]

    def fit_transform(self, raw_documents: Documents, y: object = None) -> Matrix:
        """Learn terms and weights from documents and return their rows, in one pass.

        Parameters
        ----------
        raw_documents : iterable
            Strings, in a list, a generator, an array or a column. They are read once.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        sparse matrix of shape (n_documents, n_terms)
            The weights, in CSR form.

        Examples
        --------
        >>> from fastvec import BM25Vectorizer
        >>> BM25Vectorizer().fit_transform(["red fox", "old fox"]).shape
        (2, 3)
        """
        return self._fit_and_write(raw_documents, weighted=True)

    def transform(self, raw_documents: Documents) -> Matrix:
        """Weigh the fitted terms in documents. For queries, use `transform_queries`.

        Parameters
        ----------
        raw_documents : iterable
            Strings, in a list, a generator, an array or a column. They are read once.

        Returns
        -------
        sparse matrix of shape (n_documents, n_terms)
            The weights, in CSR form.

        Examples
        --------
        >>> from fastvec import BM25Vectorizer
        >>> vectorizer = BM25Vectorizer().fit(["red fox", "old fox"])
        >>> vectorizer.transform(["red fox"]).toarray().round(2).tolist()
        [[0.07, 0.0, 0.28]]
        """
        return self._transformer().transform(raw_documents)

    def transform_queries(self, queries: Documents) -> Matrix:
        """Count the fitted terms in queries, to be multiplied with the documents' rows.

        Parameters
        ----------
        queries : iterable
            The queries, in any form that documents can have.

        Returns
        -------
        sparse matrix of shape (n_queries, n_terms)
            The counts, in the columns and dtype of `transform`.

        Examples
        --------
        >>> from fastvec import BM25Vectorizer
        >>> BM25Vectorizer().fit(["red fox"]).transform_queries(["fox"]).toarray().tolist()
        [[1.0, 0.0]]
        """
        return super().transform(queries)

    def _normal_form(self) -> Form | None:
        return self._parameter("normalize")

    def _check_settings(self) -> None:
        self._check_dtype()
        super()._check_settings()

    def _check_dtype(self) -> None:
        if np.dtype(self.dtype) not in (np.float32, np.float64):
            raise ValueError(f"BM25 weights need dtype float32 or float64; got {self.dtype!r}.")

    def _make_transformer(self, analysis: Analysis, columns: FittedColumns) -> RowTransformer:
        self._validate_params()  # k1 and b can be tuned without another fit.
        self._check_dtype()
        return super()._make_transformer(analysis, columns)

    def _check_loaded_weights(self, weights: Weights) -> None:
        mean = field(weights.settings, "mean_length", float)
        require(isfinite(mean) and mean >= 0, "'mean_length' is impossible")
        require(weights.idf is not None, "'idf' is missing")

    def _weigh(self, counts: TermCounts) -> Weights:
        mean_length = counts.length / max(counts.documents, 1)
        return Weights(lucene_idf(counts, self.dtype), {"mean_length": mean_length})

    def _writer(self, width: int, weights: Weights | None) -> RowWriter:
        weights = self._fitted_weights(weights)
        weights.check_width(width)
        # With no mean to go by, every document counts as one of mean length.
        b = self.b if (mean_length := weights.settings["mean_length"]) else 0
        base, slope = self.k1 * (1 - b), self.k1 * b / (mean_length or 1)
        return RowWriter(Weighting(width, Tf.SATURATING, weights.idf, 0, base, slope), self.dtype)
