"""Window co-occurrence."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from fastvec._estimator.learning import LearningVectorizer, fitted_state, rules_of, set_state
from fastvec._estimator.sklearn_private import Interval, StrOptions
from fastvec._estimator.state import FittedColumns
from fastvec._estimator.text import TEXT_PARAMETERS
from fastvec._estimator.types import (
    Constraints,
    Documents,
    GivenVocabulary,
    Preprocessor,
    TokenFunction,
)
from fastvec._matrix.csr import Matrix, sparse_dtype
from fastvec._matrix.fitting import fit_ids
from fastvec._matrix.id_store import IdStore
from fastvec._matrix.window_weights import WindowRule, checked_weighting
from fastvec._matrix.windows import WindowTransformer, count_windows
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.pruning import Pruning
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.folding import Form
from fastvec._tokens.patterns import WORDS_OF_ANY_LENGTH
from fastvec.count import CountVectorizer

_SHARED = {*TEXT_PARAMETERS, "max_features", "vocabulary", "dtype"} - {"ngram_range"}


class CooccurrenceVectorizer(LearningVectorizer):
    """Count how often each word stands near each other word.

    Cell (f, c) of the words-by-words matrix sums a weight over every time that c stands within
    `window` positions of f in one document. The text parameters, `max_features` and `vocabulary`
    are those of `CountVectorizer`, and so are the attributes. One-letter words count.

    Parameters
    ----------
    window : int
        The greatest distance between the two words.
    weighting : {"flat", "harmonic", "linear"} or sequence of float
        At distance d: 1, 1 / d, (window - d + 1) / window, or the sequence's d-th weight.
    direction : {"both", "left", "right"}
        The side of the focus word on which context counts.
    include_focus : bool
        Whether each occurrence of a word adds 1 to its cell on the diagonal.
    close_gaps : bool
        Whether stop words and words outside the vocabulary give up their positions, as in GloVe.
    min_count : int
        Leave out words that occur fewer times than this.
    dtype : dtype or None
        None is int64 for flat weights, and float64 for any other.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **{k: v for k, v in CountVectorizer._parameter_constraints.items() if k in _SHARED},
        "analyzer": [StrOptions({"word", "tokens"}), callable],
        "window": [Interval(Integral, 1, 2**53, closed="left")],
        "weighting": [StrOptions({"flat", "harmonic", "linear"}), "array-like"],
        "direction": [StrOptions({"both", "left", "right"})],
        "include_focus": ["boolean"],
        "close_gaps": ["boolean"],
        "min_count": [Interval(Integral, 1, None, closed="left")],
    }
    _version_1_parameters: ClassVar[dict[str, object]] = {"normalize": None}
    _collector = IdCollector
    _leaves_gaps = True
    ngram_range = (1, 1)

    def __init__(
        self,
        window: int = 5,
        weighting: str | Sequence[float] = "flat",
        direction: str = "both",
        include_focus: bool = False,
        close_gaps: bool = False,
        min_count: int = 1,
        max_features: int | None = None,
        vocabulary: GivenVocabulary | None = None,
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
        token_pattern: str | None = WORDS_OF_ANY_LENGTH,
        analyzer: str | TokenFunction = "word",
        dtype: DTypeLike | None = None,
    ) -> None:
        self.window = window
        self.weighting = weighting
        self.direction = direction
        self.include_focus = include_focus
        self.close_gaps = close_gaps
        self.min_count = min_count
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.input = input
        self.encoding = encoding
        self.decode_error = decode_error
        self.strip_accents = strip_accents
        self.lowercase = lowercase
        self.preprocessor = preprocessor
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.token_pattern = token_pattern
        self.analyzer = analyzer
        self.normalize = normalize
        self.dtype = dtype

    def fit_transform(self, raw_documents: Documents, y: object = None) -> Matrix:
        """Learn the words and return the documents' co-occurrence matrix, reading them once."""
        analysis, _, fixed, pruning = rules_of(self)
        with IdStore() as store, ThreadPool() as pool:
            columns = fit_ids(pool, analysis, raw_documents, pruning, fixed, store.append)
            matrix = count_windows(pool, store.drain(), self._rule(), len(columns.counts.terms))
        set_state(self, fitted_state(self, columns))
        return matrix

    def transform(self, raw_documents: Documents) -> Matrix:
        """Return the documents' co-occurrence matrix (CSR) over the fitted words."""
        return self._transformer().transform(raw_documents)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _normal_form(self) -> Form | None:
        return self.normalize

    def _check_settings(self) -> None:
        self._rule()
        super()._check_settings()

    def _rule(self) -> WindowRule:
        weighting = checked_weighting(self.weighting, self.window)
        default = np.int64 if isinstance(weighting, str) and weighting == "flat" else np.float64
        return WindowRule(
            int(self.window),
            weighting,
            self.direction,
            bool(self.include_focus),
            bool(self.close_gaps),
            sparse_dtype(default if self.dtype is None else self.dtype),
        )

    def _pruning(self) -> Pruning:
        return Pruning(min_count=self.min_count, max_features=self.max_features)

    def _transformer(self) -> Any:
        if not isinstance(self.weighting, str):
            self._ready = None  # A sequence of weights can change in place.
        return super()._transformer()

    def _make_transformer(self, analysis: Analysis, columns: FittedColumns) -> WindowTransformer:
        self._validate_params()
        return WindowTransformer(analysis, columns.vocabulary, self._rule())


def window_rule(vectorizer: CooccurrenceVectorizer) -> WindowRule:
    """How a vectorizer's parameters say that pairs are counted."""
    return vectorizer._rule()
