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

    It takes the parameters of :class:`sklearn.feature_extraction.text.CountVectorizer`, and also
    ``analyzer="tokens"`` for documents that are lists of strings. The default `token_pattern`
    takes words of two or more characters, and keeps combining marks inside them.

    Attributes
    ----------
    vocabulary_ : dict
        The column of each term.
    term_counts_ : ndarray of int64
        How often each column's term occurred in the fitted documents.
    fixed_vocabulary_ : bool
        Whether the terms came from the `vocabulary` parameter.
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
        dtype: DTypeLike | None = np.int64,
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
        """Learn from the documents, reading them once. Memory follows the vocabulary alone."""
        if type(self).fit_transform is CountVectorizer.fit_transform:
            return super().fit(raw_documents)
        self.fit_transform(raw_documents)  # As in scikit-learn, a subclass need override only that.
        return self

    def fit_transform(self, raw_documents: Documents, y: object = None) -> Matrix:
        """Learn from the documents and return their counts, reading them once."""
        return self._fit_and_write(raw_documents, weighted=False)

    def transform(self, raw_documents: Documents) -> Matrix:
        """Return CSR counts, with a row for each document and a column for each term."""
        # Counts even in a weighting subclass: code written for scikit-learn gets them by `super`.
        return self._transformer().transform(raw_documents, weighted=False)

    def inverse_transform(self, X: Matrix | ArrayLike) -> list[NDArray[np.str_]]:
        """Return, for each row of a matrix, the terms of its cells that are not zero."""
        terms = np.array(self._columns().terms.strings())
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
        width = len(columns.terms)
        writers = self._writer(width, columns.weights), self._count_writer(width)
        return RowTransformer(analysis, columns.vocabulary.lookup(), *writers)
