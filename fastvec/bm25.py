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

    The formula is Lucene's. The other parameters are those of `CountVectorizer`, less `binary`.

    Parameters
    ----------
    k1 : float
        How slowly a term's weight levels off as it repeats. 0 ignores repeats.
    b : float
        How far a long document is marked down, from 0 (not at all) to 1 (in proportion).
    dtype : float64 or float32

    Attributes
    ----------
    idf_ : ndarray
        The weight of each column. The other attributes are those of `CountVectorizer`.
    mean_length_ : float
        The mean number of terms in a fitted document.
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
        return self._fitted_weights(self._finalize()[1]).settings["mean_length"]

    def fit_transform(self, raw_documents: Documents, y: object = None) -> Matrix:
        """Learn from the documents and return their weights, reading them once."""
        return self._fit_and_write(raw_documents, weighted=True)

    def transform(self, raw_documents: Documents) -> Matrix:
        """Return CSR weights, with a row for each document and a column for each term."""
        return self._transformer().transform(raw_documents)

    def transform_queries(self, queries: Documents) -> Matrix:
        """Return each query's term counts, in the columns and dtype of `transform`."""
        return super().transform(queries)

    def _normal_form(self) -> Form | None:
        return self.normalize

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
