"""What every vectorizer shares: its text parameters, and the plan that is made from them."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any

from fastvec._estimator.planning import OVERRIDABLE, Plan, check_agreement
from fastvec._estimator.sklearn_private import StrOptions, VectorizerMixin
from fastvec._estimator.to_sklearn import to_sklearn
from fastvec._matrix.csr import Matrix
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.patterns import WORDS, WORDS_OF_ANY_LENGTH

# Parameters that decide which terms a document has.
TEXT_PARAMETERS = (
    "input",
    "encoding",
    "decode_error",
    "strip_accents",
    "lowercase",
    "preprocessor",
    "tokenizer",
    "stop_words",
    "token_pattern",
    "ngram_range",
    "analyzer",
)
ANALYZERS = [StrOptions({"word", "char", "char_wb", "tokens"}), callable]

_CACHES = ("_plan", "_ready", "_stop_words_id")


class TextVectorizer(VectorizerMixin):
    """A subclass says how to make its transformer; this keeps it until something changes."""

    _plan: Plan | None = None
    _ready: tuple[Analysis, Any, Any] | None = None
    _leaves_gaps = False

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if not name.startswith("_") or name in OVERRIDABLE:
            self.__dict__.pop("_plan", None)
            self.__dict__.pop("_ready", None)

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        # A copy, because other threads' calls add and drop the caches.
        return {name: value for name, value in state.copy().items() if name not in _CACHES}

    def transform_batches(self, raw_documents: Any) -> Iterator[Matrix]:
        """Transform a corpus of any size, reading it once and holding one batch at a time.

        Yields CSR blocks. Stacked they are `transform`'s matrix; for co-occurrence, summed.
        """
        return self._transformer().batches(raw_documents)

    def to_sklearn(self) -> Any:
        """Return scikit-learn's vectorizer that gives the same matrix, or say why there is none."""
        return to_sklearn(self)

    def build_analyzer(self) -> Callable[[Any], list[str]]:
        """Return a Python function from a document to its terms."""
        if self.analyzer == "tokens":
            preprocess, stop_words = self.build_preprocessor(), self.get_stop_words()
            return partial(_analyze_tokens, self.decode, preprocess, self._word_ngrams, stop_words)
        if self.analyzer == "word" and self.tokenizer is not None:
            check_agreement(self, self._overridden())
        return super().build_analyzer()

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return list(cls._names_in_signature())

    @classmethod
    @lru_cache(maxsize=64)
    def _names_in_signature(cls) -> tuple[str, ...]:
        """scikit-learn reads the signature anew each time, which is a quarter of a small fit."""
        return tuple(super()._get_param_names())

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep ``__init__``'s arguments, as given by `locals`, under their own names."""
        for name, value in arguments.items():
            if name not in ("self", "__class__"):
                object.__setattr__(self, name, value)

    def _analysis(self) -> Analysis:
        plan = self._plan
        if plan is None or not plan.holds():
            self._validate_ngram_range()
            plan = Plan(self, self._overridden(), self._leaves_gaps)
            self._plan = plan if plan.reusable else None
        return plan.analysis

    def _overridden(self) -> set[str]:
        # The whole lineage, because a user's base class can come after ours.
        owners = [self, *type(self).__mro__]
        return {
            name
            for owner in owners[: owners.index(VectorizerMixin)]
            if owner is not TextVectorizer
            for name in OVERRIDABLE.intersection(vars(owner))
        }

    def _transformer(self) -> Any:
        state = self._state()
        analysis, ready = self._analysis(), self._ready
        if ready is not None and ready[1] == state:
            if ready[0] is analysis:
                return ready[2]
            if self._plan is None and ready[0] == analysis:  # Only the overrides were built anew.
                transformer = copy(ready[2])
                transformer.analysis = analysis
                return transformer
        self._ready = ready = (analysis, state, self._make_transformer(analysis, *state))
        return ready[2]

    def _state(self) -> tuple[Any, ...]:
        """What has been learned, as objects that are replaced when it changes."""
        return ()

    def _make_transformer(self, analysis: Analysis, /, *state: Any) -> Any:
        raise NotImplementedError

    def _warn_for_unused_params(self) -> None:
        settings = SimpleNamespace(**{name: getattr(self, name) for name in TEXT_PARAMETERS})
        if settings.token_pattern in (WORDS, WORDS_OF_ANY_LENGTH):
            settings.token_pattern = None
        if settings.analyzer == "tokens":
            settings.stop_words = None  # They are used.
        VectorizerMixin._warn_for_unused_params(settings)


def _analyze_tokens(decode: Any, preprocess: Any, ngrams: Any, stop_words: Any, tokens: Any) -> Any:
    if isinstance(tokens := decode(tokens), str):
        raise TypeError("With analyzer='tokens' a document is a list of strings, not one string.")
    return ngrams([preprocess(token) for token in tokens], stop_words)
