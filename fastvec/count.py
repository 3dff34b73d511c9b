"""Bag of words."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.feature_extraction import text as sklearn_text
from sklearn.utils import check_array

from fastvec._estimator.learning import LearningVectorizer, Model
from fastvec._estimator.sklearn_private import refuse_counting_hooks
from fastvec._estimator.text import ANALYZERS
from fastvec._matrix.counting import IdSource
from fastvec._matrix.csr import Matrix, sparse_dtype
from fastvec._matrix.idf import Weights
from fastvec._matrix.rows import RowTransformer, RowWriter
from fastvec._matrix.weights import Tf, Weighting
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.pruning import DOCUMENTS, OCCURRENCES, Pruning
from fastvec._terms.row_counts import RowCollector, Rows
from fastvec._terms.vocabulary import Vocabulary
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

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **sklearn_text.CountVectorizer._parameter_constraints,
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
        preprocessor: Callable[[Any], Any] | None = None,
        tokenizer: Callable[[Any], Iterable[str]] | None = None,
        stop_words: str | list[str] | None = None,
        token_pattern: str | None = WORDS,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: str | Callable[[Any], Iterable[str]] = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Mapping[str, int] | Iterable[str] | None = None,
        binary: bool = False,
        dtype: Any = np.int64,
    ) -> None:
        self._store(locals())

    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Learn from the documents, reading them once. Memory follows the vocabulary alone."""
        if type(self).fit_transform is CountVectorizer.fit_transform:
            return self._fit(raw_documents)
        self.fit_transform(raw_documents)  # As in scikit-learn, a subclass need override only that.
        return self

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Matrix:
        """Learn from the documents and return their counts, reading them once."""
        return self._fit_and_write(raw_documents, weighted=False)

    def transform(self, raw_documents: Any) -> Matrix:
        """Return CSR counts, with a row for each document and a column for each term."""
        # Counts even in a weighting subclass: code written for scikit-learn gets them by `super`.
        return self._transformer().transform(raw_documents, weighted=False)

    def inverse_transform(self, X: Any) -> list[NDArray[np.str_]]:
        """Return, for each row of a matrix, the terms of its cells that are not zero."""
        terms = np.array(self._state()[0].terms.strings())
        present = sp.csr_array(check_array(X, accept_sparse="csr"), dtype=bool, copy=True)
        present.eliminate_zeros()
        return [terms[present.indices[a:b]] for a, b in pairwise(present.indptr.tolist())]

    def _fit_and_write(self, documents: Any, *, weighted: bool) -> Matrix:
        kept: deque[tuple[IdSource, Rows]] = deque()

        def write(pool: ThreadPool, model: Model) -> Matrix:
            assert model.vocabulary is not None
            pieces = deque((rows, source.columns) for source, rows in kept)
            kept.clear()
            width = len(model.vocabulary.terms)
            writer = self._writer(width, model.weights) if weighted else self._count_writer(width)
            return writer.write(pool, pieces, drops=model.incomplete is not None)

        return self._fit(documents, lambda *piece: kept.append(piece), write)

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

    def _make_transformer(self, analysis: Analysis, /, *state: Any) -> RowTransformer:
        refuse_counting_hooks(self, fitting=False)
        vocabulary: Vocabulary = state[0]
        width = len(vocabulary.terms)
        writers = self._writer(width, state[1]), self._count_writer(width)
        return RowTransformer(analysis, vocabulary.lookup(), *writers)
