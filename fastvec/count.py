"""Bag of words."""

from collections.abc import Callable
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.feature_extraction import text as sklearn_text
from sklearn.utils import check_array

from fastvec._estimator.learning import LearningVectorizer, fitted_state, rules_of, set_state
from fastvec._estimator.sklearn_private import constraints_of, refuse_counting_hooks
from fastvec._estimator.state import FittedColumns
from fastvec._estimator.text import ANALYZERS
from fastvec._estimator.types import (
    Constraints,
    Documents,
    GivenVocabulary,
    Preprocessor,
    TokenFunction,
)
from fastvec._matrix.csr import Matrix, sparse_dtype
from fastvec._matrix.fitting import fit_rows
from fastvec._matrix.idf import Weights
from fastvec._matrix.rows import RowTransformer, RowWriter
from fastvec._matrix.weights import Tf, Weighting
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.pruning import DOCUMENTS, OCCURRENCES, Pruning
from fastvec._terms.row_counts import RowCollector
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.patterns import WORDS


class CountVectorizer(LearningVectorizer, sklearn_text.CountVectorizer):
    """Turn documents into a sparse matrix of term counts.

    It is a subclass of scikit-learn's class of this name, with the same parameters. Columns are in
    the order of their terms.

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
    dtype : dtype, default=np.int64
        The type of the counts. One that does not fit it is an error.

    Attributes
    ----------
    vocabulary_ : dict
        The column of each term. It is built when first read, and can be edited or assigned.
    term_counts_ : ndarray of int64
        How often each column's term occurred in the fitted documents.
    fixed_vocabulary_ : bool
        Whether the terms came from the `vocabulary` parameter.

    Examples
    --------
    >>> from fastvec import CountVectorizer
    >>> vectorizer = CountVectorizer(min_df=2)
    >>> vectorizer.fit_transform(["red fox, red hen", "old fox", "red dog"]).toarray()
    array([[1, 2],
           [1, 0],
           [0, 1]])
    >>> vectorizer.vocabulary_
    {'fox': 0, 'red': 1}
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **constraints_of(sklearn_text.CountVectorizer),
        "analyzer": ANALYZERS,
    }
    _collector = RowCollector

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
        dtype: DTypeLike = np.int64,
    ) -> None:
        self.input = input
        self.encoding = encoding
        self.decode_error = decode_error
        self.strip_accents = strip_accents
        self.lowercase = lowercase
        self.preprocessor = preprocessor
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.token_pattern = token_pattern
        self.ngram_range = ngram_range
        self.analyzer = analyzer
        self.max_df = max_df
        self.min_df = min_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.binary = binary
        self.dtype = dtype

    def fit(self, raw_documents: Documents, y: object = None) -> Self:
        """Learn the terms from documents, and forget any earlier fit.

        Only the terms and their counts are kept, so the corpus may be larger than memory.

        Parameters
        ----------
        raw_documents : iterable
            Strings, in a list, a generator, an array or a column. They are read once.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            This vectorizer. After an error it is as it was.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer().fit(["red fox", "old fox"]).vocabulary_
        {'fox': 0, 'old': 1, 'red': 2}
        """
        if type(self).fit_transform is CountVectorizer.fit_transform:
            return super().fit(raw_documents)
        self.fit_transform(raw_documents)  # As in scikit-learn, a subclass need override only that.
        return self

    def fit_transform(self, raw_documents: Documents, y: object = None) -> Matrix:
        """Learn the terms from documents and return their counts, in one pass.

        Parameters
        ----------
        raw_documents : iterable
            Strings, in a list, a generator, an array or a column. They are read once.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        sparse matrix of shape (n_documents, n_terms)
            The counts, in CSR form.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer().fit_transform(["red fox", "fox fox"]).toarray().tolist()
        [[1, 1], [2, 0]]
        """
        return self._fit_and_write(raw_documents, weighted=False)

    def transform(self, raw_documents: Documents) -> Matrix:
        """Count the fitted terms in documents. Other terms are ignored.

        Parameters
        ----------
        raw_documents : iterable
            Strings, in a list, a generator, an array or a column. They are read once.

        Returns
        -------
        sparse matrix of shape (n_documents, n_terms)
            The counts, in CSR form.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer().fit(["red fox"]).transform(["fox eats fox"]).toarray().tolist()
        [[2, 0]]
        """
        # Counts even in a weighting subclass: code written for scikit-learn gets them by `super`.
        return self._transformer().transform(raw_documents, weighted=False)

    def inverse_transform(self, X: Matrix | ArrayLike) -> list[NDArray[np.str_]]:
        """Return the terms that each row of a matrix has.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_documents, n_terms)
            Rows such as `transform` gives.

        Returns
        -------
        list of ndarray
            For each row, the terms of its cells that are not zero.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer().fit(["old red fox"]).inverse_transform([[2, 0, 1]])[0].tolist()
        ['fox', 'red']
        """
        terms = np.array(self._fitted_columns().terms.strings())
        present = sp.csr_array(check_array(X, accept_sparse="csr"), dtype=bool, copy=True)
        present.eliminate_zeros()
        return [terms[present.indices[a:b]] for a, b in pairwise(present.indptr.tolist())]

    def _fit_and_write(self, documents: Documents, *, weighted: bool) -> Matrix:
        rules = rules_of(self)
        with ThreadPool() as pool:
            columns, write = fit_rows(pool, rules.analysis, documents, rules.pruning, rules.fixed)
            state, width = fitted_state(self, columns), len(columns.counts.terms)
            writer = self._writer(width, state.weights) if weighted else self._count_writer(width)
            matrix = write(writer)
        set_state(self, state)  # Only now that nothing can fail.
        return matrix

    def _check_settings(self) -> None:
        sparse_dtype(self.dtype)  # Refuse it now, and not once the corpus has been read.
        refuse_counting_hooks(self, fitting=True)
        super()._check_settings()

    def _is_binary(self) -> bool:
        return bool(self.binary) or np.dtype(self.dtype) == bool

    def _pruning(self) -> Pruning:
        return Pruning(
            self.min_df,
            self.max_df,
            max_features=self.max_features,
            ranked_by=DOCUMENTS if self._is_binary() else OCCURRENCES,
        )

    def _writer(self, width: int, weights: Weights | None) -> RowWriter:
        return self._count_writer(width)

    def _count_writer(self, width: int) -> RowWriter:
        weighting = Weighting(width, Tf.BINARY if self._is_binary() else Tf.COUNT)
        return RowWriter(weighting, np.intc if self.dtype is None else self.dtype)

    def _make_transformer(self, analysis: Analysis, columns: FittedColumns) -> RowTransformer:
        refuse_counting_hooks(self, fitting=False)
        width = columns.vocabulary.size
        writer = self._writer(width, columns.weights)
        unweighted = None if columns.weights is None else self._count_writer(width)
        return RowTransformer(analysis, columns.vocabulary.lookup(), writer, unweighted)
