"""The base of every vectorizer: its text parameters, and the plan that is made from them."""

from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, Self

from fastvec._estimator.analyzers import AnalyzerMixin
from fastvec._estimator.planning import OVERRIDABLE, Plan
from fastvec._estimator.sklearn_private import StrOptions, warn_for_unused
from fastvec._estimator.snapshot import Snapshot
from fastvec._estimator.state import FittedColumns
from fastvec._estimator.storable import Storable
from fastvec._estimator.to_sklearn import to_sklearn
from fastvec._estimator.types import Documents
from fastvec._matrix.csr import Matrix
from fastvec._matrix.rows import RowTransformer
from fastvec._matrix.windows import WindowTransformer
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.folding import FORMS
from fastvec._tokens.patterns import DefaultPattern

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
_text_parameters = attrgetter(*(name for name in TEXT_PARAMETERS if name != "ngram_range"))
_OVERRIDABLE = tuple(OVERRIDABLE)
_PLAIN = frozenset({type(None), bool, int, str, DefaultPattern})
ANALYZERS = [StrOptions({"word", "char", "char_wb", "tokens"}), callable]
NORMAL_FORMS = [StrOptions(set(FORMS)), None]

Transformer = RowTransformer | WindowTransformer


class _Ready(NamedTuple):
    """A transformer, and what it was made from."""

    analysis: Analysis
    columns: FittedColumns | None
    transformer: Transformer


class _Cache:
    """What calls prepare and later ones reuse. A copy is empty, however a subclass pickles it."""

    plan: Plan | None = None
    ready: _Ready | None = None

    def __init__(self, parameters: Snapshot | None = None) -> None:
        self.parameters = parameters  # Those that it was prepared for.

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Cache, ()


@lru_cache(maxsize=16, typed=True)
def _shared_cache(*settings: object) -> _Cache:
    """Where models with these plain settings keep their plan, which is a third of a first call."""
    return _Cache()


class TextVectorizer(AnalyzerMixin, Storable):
    """Keeps the plan and the transformer, which a subclass makes, until something changes."""

    _transient: ClassVar[tuple[str, ...]] = ("_kept_call_cache", "_stop_words_id")
    _kept_call_cache: _Cache | None = None

    def transform_batches(self, raw_documents: Documents) -> Iterator[Matrix]:
        """Transform a corpus of any size, reading it once and holding one batch at a time.

        Parameters
        ----------
        raw_documents : iterable
            The documents, as for `transform`.

        Yields
        ------
        sparse matrix
            CSR batches of about 12 MB. Stacked, they are the result of `transform`. For
            co-occurrence, their sum is.

        Examples
        --------
        >>> from fastvec import HashingVectorizer
        >>> lines = (f"line {number}" for number in range(1000))
        >>> sum(batch.shape[0] for batch in HashingVectorizer().transform_batches(lines))
        1000
        """
        return self._transformer().batches(raw_documents)

    def to_sklearn(self) -> Any:
        """Return scikit-learn's vectorizer that gives the same matrix.

        Returns
        -------
        CountVectorizer, TfidfVectorizer or HashingVectorizer
            scikit-learn's own class, fitted if this one is, for tools that accept no other.

        Raises
        ------
        TypeError, ValueError
            For a class, subclass or parameter that scikit-learn cannot express.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> theirs = CountVectorizer().fit(["red fox"]).to_sklearn()
        >>> type(theirs).__module__, theirs.vocabulary_
        ('sklearn.feature_extraction.text', {'fox': 0, 'red': 1})
        """
        return to_sklearn(self, self._columns_if_fitted())

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _kept_call_cache=None)
        return twin

    def _call_cache(self) -> _Cache:
        """The cache, which is new if a parameter or a text step has been assigned."""
        cache = self._kept_call_cache
        if cache is None or cache.parameters is None or not cache.parameters.holds(self):
            cache = _Cache(Snapshot(self, self._parameter_names(), _OVERRIDABLE))
            self._parameters_changed()
            self._kept_call_cache = cache
        return cache

    @classmethod
    @lru_cache(maxsize=64)
    def _parameter_names(cls) -> tuple[str, ...]:
        """Those of all its bases too, which a subclass may pass on without naming them."""
        bases = (vars(base).get("_parameter_constraints", ()) for base in cls.__mro__)
        return tuple(set().union(*bases))

    def _parameters_changed(self) -> None:
        """Drop whatever else was derived from them."""

    def _analysis(self, cache: _Cache | None = None) -> Analysis:
        cache = cache or self._call_cache()
        plan = cache.plan
        if plan is None or not plan.holds():
            shortest, longest = self.ngram_range
            if shortest > longest:  # In scikit-learn's words, for code that matches on them.
                raise ValueError(
                    f"Invalid value for ngram_range={self.ngram_range} "
                    "lower boundary larger than the upper boundary."
                )
            if overridden := self._overridden():  # As in scikit-learn, each call builds them anew.
                is_checked = cache.ready is not None and self.tokenizer is None
                cache.plan = None
                return Plan(self, overridden, self._leaves_gaps, is_checked=is_checked).analysis
            settings = *_text_parameters(self), shortest, longest, self._normal_form()
            plain = _PLAIN.issuperset(map(type, settings)) and type(self.ngram_range) is tuple
            is_shared = plain and not self.stop_words
            shared = _shared_cache(self._leaves_gaps, *settings) if is_shared else _Cache()
            plan = shared.plan or Plan(self, overridden, self._leaves_gaps)
            cache.plan = shared.plan = plan if plan.reusable else None
        return plan.analysis

    def _transformer(self) -> Any:
        cache, columns = self._call_cache(), self._fitted_columns()
        analysis, ready = self._analysis(cache), cache.ready
        if ready is not None and ready.columns is columns:
            if ready.analysis is analysis:
                return ready.transformer
            if cache.plan is None and ready.analysis == analysis:  # Only overrides were built anew.
                transformer = copy(ready.transformer)
                transformer.analysis = analysis
                return transformer
        cache.ready = ready = _Ready(analysis, columns, self._make_transformer(analysis, columns))
        return ready.transformer

    def _fitted_columns(self) -> FittedColumns | None:
        """What has been learned, as an object that is replaced when it changes."""
        return None

    def _columns_if_fitted(self) -> FittedColumns | None:
        return None

    def _make_transformer(self, analysis: Analysis, columns: Any) -> Transformer:
        raise NotImplementedError

    def _warn_for_unused_params(self) -> None:
        if self.analyzer == "word" and self.tokenizer is None:
            return  # All are used.
        settings = SimpleNamespace(**{name: getattr(self, name) for name in TEXT_PARAMETERS})
        if isinstance(settings.token_pattern, DefaultPattern):
            settings.token_pattern = None
        if settings.analyzer == "tokens":
            settings.stop_words = None  # They are used.
        warn_for_unused(settings)


def analysis_of(vectorizer: TextVectorizer) -> Analysis:
    """How a vectorizer, fitted or not, turns documents into terms."""
    return vectorizer._analysis()
