"""The private names of scikit-learn that fastvec uses, each with a way to do without it."""

from collections.abc import Callable
from functools import lru_cache, partial
from inspect import signature
from types import SimpleNamespace
from typing import Any, ClassVar

from sklearn.base import BaseEstimator
from sklearn.feature_extraction import text
from sklearn.utils import check_scalar

from fastvec._estimator.types import Constraints

__all__ = ["Interval", "StrOptions"]

STOP_LIST_ADVICE = (
    "A Tokenizer has lists for other languages: tokenizer=Tokenizer(stop_words='german')."
)

try:
    from sklearn.utils._param_validation import Interval, StrOptions, validate_parameter_constraints
except ImportError:
    # Our own ranges and choices are still checked. Any other bad value fails where it is used.

    def Interval(kind: type, low: float, high: float | None, *, closed: str) -> Any:
        limits = {"min_val": low, "max_val": high, "include_boundaries": closed}
        return SimpleNamespace(kind=kind, check=partial(check_scalar, target_type=kind, **limits))

    def StrOptions(options: set[str]) -> Any:
        def check(value: str, name: str) -> None:
            if value not in options:
                raise ValueError(f"{name} must be one of {sorted(options)}; got {value!r}.")

        return SimpleNamespace(kind=str, check=check)

    def validate_parameter_constraints(
        constraints: Constraints, parameters: dict[str, Any], caller_name: str
    ) -> None:
        for name, value in parameters.items():
            for rule in constraints.get(name, ()):
                if isinstance(rule, SimpleNamespace) and isinstance(value, rule.kind):
                    rule.check(value, name)


# The class that gives scikit-learn's vectorizers `build_analyzer` and its kin, whatever its name.
VectorizerMixin: Any = next(
    base for base in text.CountVectorizer.__mro__ if "build_analyzer" in vars(base)
)


class CheckedEstimator(BaseEstimator):
    """An estimator that can check its parameters against `_parameter_constraints`."""

    _parameter_constraints: ClassVar[Constraints] = {}
    _shadowed: tuple[str, ...] = ()  # Parameters whose names an unpickled subclass uses otherwise.

    def _validate_params(self) -> None:
        valid, parameters = self._valid_defaults(), self.get_params(deep=False).items()
        given = {name: value for name, value in parameters if valid.get(name, self) is not value}
        for name in self._shadowed:
            given.pop(name, None)
        try:
            validate_parameter_constraints(self._parameter_constraints, given, type(self).__name__)
        except ValueError as error:
            if isinstance(given.get("stop_words"), str) and "'stop_words'" in str(error):
                error.args = (f"{error} {STOP_LIST_ADVICE}",)
            raise

    @classmethod
    @lru_cache(maxsize=64)
    def _valid_defaults(cls) -> dict[str, object]:
        """The defaults, checked once. Checking them each time is a third of a small fit."""
        defaults = {
            name: given.default for name, given in signature(cls.__init__).parameters.items()
        }
        try:
            validate_parameter_constraints(cls._parameter_constraints, defaults, cls.__name__)
        except ValueError:
            return {}
        return defaults

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return list(cls._names_in_signature())

    @classmethod
    @lru_cache(maxsize=64)
    def _names_in_signature(cls) -> tuple[str, ...]:
        """The parameters' names. Reading the signature each time is a quarter of a small fit."""
        return tuple(super()._get_param_names())


def constraints_of(kind: type) -> Constraints:
    """What each parameter of one of scikit-learn's classes may be."""
    unchecked = dict.fromkeys(signature(kind).parameters, "no_validation")
    return getattr(kind, "_parameter_constraints", unchecked)


def warn_for_unused(settings: SimpleNamespace) -> None:
    """scikit-learn's warnings about text parameters that another one overrides."""
    if warn := getattr(VectorizerMixin, "_warn_for_unused_params", None):
        warn(settings)


def warn_for_dtype(vectorizer: text.TfidfVectorizer) -> None:
    """scikit-learn's warning that TF-IDF weights will not have the `dtype` that was asked for."""
    if warn := getattr(vectorizer, "_check_params", None):
        warn()


def word_ngrams(
    vectorizer: text.CountVectorizer, stop_words: frozenset[str] | None
) -> Callable[[list[str]], list[str]]:
    """A function from tokens to terms: it drops the stop words and joins the n-grams."""
    if hasattr(vectorizer, "_word_ngrams"):
        return partial(vectorizer._word_ngrams, stop_words=stop_words)
    return text.CountVectorizer(
        lowercase=False,
        tokenizer=lambda tokens: [token for token in tokens if token not in (stop_words or ())],
        ngram_range=vectorizer.ngram_range,
    ).build_analyzer()


def fitted_weighting(vectorizer: text.CountVectorizer) -> Any:
    """What has a TfidfVectorizer's `idf_`, `norm` and `sublinear_tf` as they were at its fit."""
    if (transformer := getattr(vectorizer, "_tfidf", None)) is None:
        fitted = hasattr(vectorizer, "vocabulary_") and not getattr(vectorizer, "use_idf", True)
        return vectorizer if fitted or hasattr(vectorizer, "idf_") else None
    fitted = hasattr(transformer, "idf_") or hasattr(transformer, "n_features_in_")
    return transformer if fitted else None


def refuse_counting_hooks(vectorizer: object, *, fitting: bool) -> None:
    """Refuse an override of a method whose work the kernels do, as it would be passed over."""
    kind = type(vectorizer)
    for name in ("_count_vocab", *(("_limit_features", "_sort_features") if fitting else ())):
        if getattr(kind, name, None) is not getattr(text.CountVectorizer, name, None):
            raise TypeError(
                f"{kind.__name__} overrides scikit-learn's private {name}, which fastvec never "
                "calls. Override fit_transform and transform instead, or edit vocabulary_."
            )
