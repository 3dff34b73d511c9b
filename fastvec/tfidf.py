"""TF-IDF."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import DTypeLike
from sklearn.feature_extraction import text as sklearn_text

from fastvec._estimator.packing import field, require
from fastvec._estimator.sklearn_private import StrOptions, constraints_of, warn_for_dtype
from fastvec._estimator.text import ANALYZERS
from fastvec._estimator.to_sklearn import READ_ONLY, read_only_transformer
from fastvec._estimator.types import (
    Constraints,
    Documents,
    GivenVocabulary,
    Preprocessor,
    TokenFunction,
)
from fastvec._estimator.weighted import WeightedVectorizer
from fastvec._matrix.csr import Matrix
from fastvec._matrix.idf import SCHEMES, Weights, named_idf, sklearn_idf
from fastvec._matrix.rows import RowWriter, float_dtype, norm_order
from fastvec._matrix.weights import Tf, Weighting
from fastvec._terms.counts import TermCounts
from fastvec._tokens.patterns import WORDS
from fastvec.count import CountVectorizer

# The switches that each of our parameters overrides, with their defaults.
_OVERRIDDEN = {
    "tf": {"binary": False, "sublinear_tf": False},
    "idf": {"use_idf": True, "smooth_idf": True},
}
_WEIGHT_SETTINGS = {
    "norm": (None, "l1", "l2"),
    "sublinear_tf": (False, True),
    "tf": (None, "frequency"),
    "idf": (None, *SCHEMES),
}


class TfidfVectorizer(WeightedVectorizer, CountVectorizer, sklearn_text.TfidfVectorizer):
    """Turn documents into a sparse matrix of TF-IDF weights.

    A term weighs more the more often it is in a document, and the fewer documents have it. This is
    a subclass of scikit-learn's class of this name, with its parameters and with `tf` and `idf`.

    Parameters
    ----------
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
    preprocessor : callable or None, default=None
        A function from a document to text, such as a `Cleaner`. It takes the place of `lowercase`
        and `strip_accents`.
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
    binary : bool, default=False
        Whether a term counts once in a document, however often it occurs.
    dtype : np.float64 or np.float32, default=np.float64
        The type of the weights.
    norm : {"l2", "l1"} or None, default="l2"
        Scale each row so that its squares ("l2") or its absolute values ("l1") sum to 1. With "l2",
        the product of two rows is their cosine.
    use_idf : bool, default=True
        Whether counts are multiplied by ln(N / df) + 1, where df of the N documents have the term.
    smooth_idf : bool, default=True
        Whether 1 is added to N and df, as if one more document had every term.
    sublinear_tf : bool, default=False
        Whether a count c becomes 1 + ln(c), so that repeats matter less.
    tf : "frequency" or None, default=None
        "frequency" divides each count by the document's number of terms. None leaves it to `binary`
        and `sublinear_tf`.
    idf : {"ln", "log2", "log10", "collection"} or None, default=None
        That logarithm of N / df or, for "collection", one over the term's number of occurrences.
        None leaves it to `use_idf` and `smooth_idf`.

    Attributes
    ----------
    idf_ : ndarray
        The inverse document frequency of each column. It can be assigned.
    vocabulary_ : dict
        The column of each term. It is built when first read, and can be edited or assigned.
    term_counts_ : ndarray of int64
        How often each column's term occurred in the fitted documents.
    fixed_vocabulary_ : bool
        Whether the terms came from the `vocabulary` parameter.

    Examples
    --------
    >>> from fastvec import TfidfVectorizer
    >>> vectorizer = TfidfVectorizer()
    >>> vectorizer.fit_transform(["red fox", "old fox"]).toarray().round(2)
    array([[0.58, 0.  , 0.81],
           [0.58, 0.81, 0.  ]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['fox', 'old', 'red']
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **constraints_of(sklearn_text.TfidfVectorizer),
        "analyzer": ANALYZERS,
        "tf": [StrOptions({"frequency"}), None],
        "idf": [StrOptions(set(SCHEMES)), None],
    }

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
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
        binary: bool = False,
        dtype: DTypeLike = np.float64,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        tf: str | None = None,
        idf: str | None = None,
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
            binary=binary,
            dtype=dtype,
        )
        self.norm = norm
        self.use_idf = use_idf
        self.smooth_idf = smooth_idf
        self.sublinear_tf = sublinear_tf
        self.tf = tf
        self.idf = idf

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
        >>> from fastvec import TfidfVectorizer
        >>> TfidfVectorizer().fit_transform(["red fox", "old fox"]).shape
        (2, 3)
        """
        return self._fit_and_write(raw_documents, weighted=True)

    def transform(self, raw_documents: Documents) -> Matrix:
        """Weigh the fitted terms in documents. Other terms are ignored.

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
        >>> from fastvec import TfidfVectorizer
        >>> TfidfVectorizer().fit(["red fox"]).transform(["a grey fox"]).toarray().tolist()
        [[1.0, 0.0]]
        """
        return self._transformer().transform(raw_documents)

    @property
    def _tfidf(self) -> sklearn_text.TfidfTransformer:
        """A view of the weights. The name is private to scikit-learn, but widely read."""
        weights = self._fitted_weights(self._vocabulary_and_weights()[1])
        width = len(self._fitted_columns().terms if weights.idf is None else weights.idf)
        return read_only_transformer(weights, self.smooth_idf, width)

    @_tfidf.setter
    def _tfidf(self, transformer: object) -> None:
        raise AttributeError(READ_ONLY)

    def _check_settings(self) -> None:
        for name, switches in _OVERRIDDEN.items():
            for switch, default in switches.items():
                if getattr(self, name) is not None and getattr(self, switch) != default:
                    raise ValueError(
                        f"{name}={getattr(self, name)!r} overrides {switch}={not default}. "
                        "Set only one of them."
                    )
        warn_for_dtype(self)
        super()._check_settings()

    def _weight_settings(self) -> Weights:
        """The settings that a fit fixes. As in scikit-learn, a change waits for the next fit."""
        settings = {"norm": self.norm, "sublinear_tf": bool(self.sublinear_tf)}
        return Weights(None, {**settings, "tf": self.tf, "idf": self.idf})

    def _weights_to_assign_to(self, fitted: Weights | None) -> Weights:
        if not self.use_idf:
            # The first sentence is scikit-learn's, slip and all, for code that matches on it.
            raise ValueError("`idf_` cannot be set when `user_idf=False`. Pass use_idf=True.")
        return fitted or self._weight_settings()

    def _check_loaded_weights(self, weights: Weights) -> None:
        for name, choices in _WEIGHT_SETTINGS.items():
            value = field(weights.settings, name, str, bool, None)
            require(value in choices, f"{name!r} is impossible")

    def _weigh(self, counts: TermCounts) -> Weights:
        if not counts.documents:
            raise ValueError("TF-IDF needs at least one document to learn from.")
        dtype = float_dtype(self.dtype)
        if self.idf is not None:
            return replace(self._weight_settings(), idf=named_idf(counts, self.idf, dtype))
        idf = sklearn_idf(counts, self.smooth_idf, dtype) if self.use_idf else None
        return replace(self._weight_settings(), idf=idf)

    def _writer(self, width: int, weights: Weights | None) -> RowWriter:
        weights = self._fitted_weights(weights)
        weights.check_width(width)
        settings = weights.settings
        if settings["tf"] is not None:
            tf = Tf.FREQUENCY
        elif self._is_binary():
            tf = Tf.BINARY
        else:
            tf = Tf.LOGARITHMIC if settings["sublinear_tf"] else Tf.COUNT
        idf, norm = weights.idf, norm_order(settings["norm"])
        return RowWriter(
            Weighting(width, tf, idf, norm),
            float_dtype(self.dtype),
            stores_zeros=settings["tf"] is None and settings["idf"] is None,
            checks_nan=bool(norm and idf is not None and not np.isfinite(idf).all()),
        )
