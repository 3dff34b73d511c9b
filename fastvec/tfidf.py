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

    It takes the parameters of :class:`sklearn.feature_extraction.text.TfidfVectorizer`, as
    `CountVectorizer` does, and two more.

    Parameters
    ----------
    tf : "frequency" or None
        "frequency" divides each count by the document's number of terms. None leaves it to
        `binary` and `sublinear_tf`.
    idf : {"ln", "log2", "log10", "collection"} or None
        That logarithm of N / df or, for "collection", one over the term's number of occurrences.
        None leaves it to `use_idf` and `smooth_idf`.

    Attributes
    ----------
    idf_ : ndarray
        The weight of each column. The other attributes are those of `CountVectorizer`.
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
        """Learn from the documents and return their weights, reading them once."""
        return self._fit_and_write(raw_documents, weighted=True)

    def transform(self, raw_documents: Documents) -> Matrix:
        """Return CSR weights, with a row for each document and a column for each term."""
        return self._transformer().transform(raw_documents)

    @property
    def _tfidf(self) -> sklearn_text.TfidfTransformer:
        """A view of the weights. The name is private to scikit-learn, but widely read."""
        weights = self._fitted_weights(self._finalize()[1])
        width = len(self._columns().terms if weights.idf is None else weights.idf)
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
