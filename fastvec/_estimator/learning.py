"""What the vectorizers that learn a vocabulary share: fitting whole, in parts, and by merging."""

import warnings
from collections.abc import Callable, Mapping
from copy import copy
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils import metadata_routing

from fastvec._estimator.backlog import deferrable
from fastvec._estimator.running_counts import RunningCounts
from fastvec._estimator.same_settings import differing_parameters, editable_settings, same_setting
from fastvec._estimator.sklearn_private import VectorizerMixin, fit_context
from fastvec._estimator.text import TEXT_PARAMETERS, TextVectorizer
from fastvec._matrix.counting import IdSource, count_terms
from fastvec._matrix.idf import Weights
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.merging import copy_counts
from fastvec._terms.pruning import OCCURRENCES, Pruning, choose_columns
from fastvec._terms.table import TermTable
from fastvec._terms.vocabulary import Vocabulary, in_column_order
from fastvec._tokens.analysis import Collector

Keep = Callable[[IdSource, Any], object]  # Takes each chunk's rows or ids.

_COUNTED_WITH = frozenset({*TEXT_PARAMETERS, "vocabulary"}) - {"input", "encoding", "decode_error"}

_PRUNED = "`fit` pruned terms whose counts it would need"
_EDITED = "its vocabulary_ was edited or assigned"
_CHANGED = "its {} was changed after it counted"
UNCOUNTED = "it has counted no documents"


class Model(NamedTuple):
    """All that a vectorizer has learned. It is replaced whole, so a failed call changes nothing."""

    vocabulary: Vocabulary | None = None
    weights: Weights | None = None
    running: RunningCounts | None = None  # From `partial_fit`; the two above are derived from it.
    incomplete: str | None = None  # Why the counts cannot be continued.

    @property
    def continuable(self) -> bool:
        return self.incomplete is None and (self.vocabulary or self.running) is not None

    def underived(self) -> "Model":
        """Without what will be derived again when it is next needed."""
        if self.running is None or (self.vocabulary is not None and self.vocabulary.edited):
            return self
        return self._replace(vocabulary=None, weights=None)


class LearningVectorizer(TextVectorizer):
    __metadata_request__partial_fit = {"raw_documents": metadata_routing.UNUSED}  # noqa: RUF012

    _model = Model()
    _counted_with: dict[str, Any] | None = None  # The `editable_settings` when it last counted.
    _collector: type[Collector]

    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Learn from the documents, reading them once. Memory follows the vocabulary alone."""
        return self._fit(raw_documents)

    def partial_fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Add documents to what has been learned, as if all had been given to one `fit`.

        Pruning, and its errors, wait until the model is used. Columns may be renumbered.
        """
        running = self._continued()
        if running is None or self._plan is None:
            self._check_parameters()
        analysis = self._analysis()
        if running is not None and (texts := deferrable(analysis, raw_documents)) is not None:
            self._continue(running, lambda counts: counts.defer(analysis, self._collector, texts))
            return self
        fixed = self._fixed_terms() if running is None else running.fixed_terms
        with ThreadPool() as pool:
            counts, _ = count_terms(pool, analysis, raw_documents, self._collector, fixed)
            self._add(pool, counts)
        return self

    def merge(self, other: Self) -> Self:
        """Add what `other`, a vectorizer with the same parameters, has learned. It is unchanged."""
        if type(other) is not type(self):
            raise TypeError(f"Cannot merge a {type(other).__name__} into a {type(self).__name__}.")
        if differing := differing_parameters(self, other):
            raise ValueError(f"Cannot merge models with different parameters: {differing}.")
        if (theirs := other._continued()) is None:
            raise NotFittedError("The model to merge is not fitted.")
        if theirs.fixed_terms is not None and (ours := self._model).continuable:
            terms = ours.running.fixed_terms if ours.running else self._state()[0].terms
            if terms is None or terms.strings() != theirs.fixed_terms.strings():
                raise ValueError("Cannot merge: the vocabulary was edited between the two fits.")
        with ThreadPool() as pool:
            self._add(pool, theirs.snapshot())
        return self

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term. Edits to it are honoured."""
        return self._derived_vocabulary().mapping()

    @vocabulary_.setter
    def vocabulary_(self, mapping: Mapping[str, int] | None) -> None:
        if mapping is None:  # Subclasses start with this.
            del self.vocabulary_
        elif self._model.vocabulary is None or not self._model.vocabulary.is_mapping(mapping):
            weights = self._derived().weights
            self._model = Model(Vocabulary.assigned(mapping), weights, None, _EDITED)

    @vocabulary_.deleter
    def vocabulary_(self) -> None:
        self._model = Model()

    @property
    def term_counts_(self) -> NDArray[np.int64]:
        """How often each column's term occurred in the fitted documents."""
        self._derived_vocabulary()
        if (counts := self._state()[0].counts) is None:
            raise AttributeError(f"This model has no term_counts_: {self._model.incomplete}.")
        return counts.view()[:, OCCURRENCES].copy()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the term of each column."""
        terms = self._state()[0].terms
        return np.fromiter(terms.strings(), object, len(terms))

    def __sklearn_is_fitted__(self) -> bool:
        return self._model.vocabulary is not None or self._model.running is not None

    def __setattr__(self, name: str, value: Any) -> None:
        model = self._model
        if name[0] != "_" and (before := self.__dict__.get(name, value)) is not value:
            if name not in _COUNTED_WITH:
                self._model = model.underived()  # It may bear on pruning or on the weights.
            elif model.continuable and not same_setting(name, before, value):
                self._model = model._replace(incomplete=_CHANGED.format(name))
        super().__setattr__(name, value)

    def __copy__(self) -> Self:
        return self._twin(self._model._replace(running=copy(self._model.running)))

    def _twin(self, model: Model) -> Self:
        twin = object.__new__(type(self))
        twin.__setstate__(self.__getstate__() | {"_model": model})
        return twin

    def _frozen(self) -> Self:
        """A copy with no more than `transform` needs, and that later edits do not reach."""
        vocabulary, weights = self._state()
        return self._twin(Model(Vocabulary(vocabulary.terms), weights, None, _PRUNED))

    def _pruning(self) -> Pruning:
        raise NotImplementedError

    def _weigh(self, counts: TermCounts) -> Weights | None:
        return None

    def _check_settings(self) -> None:
        """Errors and warnings that involve more than one parameter."""
        self._warn_for_unused_params()

    def _check_parameters(self) -> None:
        self._validate_params()
        self._check_settings()

    def _count(
        self, pool: ThreadPool, documents: Any, fixed: TermTable | None, keep: Keep | None = None
    ) -> tuple[TermCounts, list[IdSource]]:
        return count_terms(pool, self._analysis(), documents, self._collector, fixed, keep)

    def _model_of(self, columns: TermCounts, seen: int) -> Model:
        """The model whose columns were chosen from `seen` terms."""
        incomplete = _PRUNED if len(columns.terms) < seen else None
        return Model(Vocabulary(columns.terms, columns), self._weigh(columns), None, incomplete)

    @fit_context
    def _fit(
        self,
        documents: Any,
        keep: Keep | None = None,
        finish: Callable[[ThreadPool, Model], Any] | None = None,
    ) -> Any:
        """Learn, and adopt the model only once `finish` has made the result from what was kept."""
        self._check_settings()
        fixed = self._fixed_terms()
        with ThreadPool() as pool:
            counts, sources = self._count(pool, documents, fixed, keep)
            seen = len(counts.terms)
            if fixed is None:
                counts, columns = choose_columns(pool, counts, self._pruning())
                for source in sources if keep else ():
                    source.renumber(pool, columns)
                del columns
            model = self._model_of(counts, seen)
            result = finish(pool, model) if finish else self
        self._adopt(model)
        return result

    def _adopt(self, model: Model) -> None:
        self.__dict__.update(self._beside_a_model(), _model=model)

    def _beside_a_model(self) -> dict[str, Any]:
        return {
            "_ready": None,
            "_counted_with": editable_settings(self),
            "fixed_vocabulary_": self.vocabulary is not None,
        }

    def _fixed_terms(self, *, warn: bool = True) -> TermTable | None:
        checked = SimpleNamespace(vocabulary=self.vocabulary)
        VectorizerMixin._validate_vocabulary(checked)
        if not checked.fixed_vocabulary_:
            return None
        terms = in_column_order(checked.vocabulary_)
        table = TermTable(terms)
        if warn and self.lowercase and any(map(str.isupper, set("".join(terms)))):
            warnings.warn(
                "Upper case characters found in vocabulary while 'lowercase' is True. "
                "These entries will not be matched with any documents",
                stacklevel=2,
            )
        return table

    def _continued(self) -> RunningCounts | None:
        """The counts that more can be added to, or None if nothing has been learned."""
        model = self._model
        if model.vocabulary is not None and model.vocabulary.edited:
            self._state()
            model = self._model
        if model.incomplete == UNCOUNTED:
            return None
        if reason := self._why_incomplete(model):
            raise ValueError(
                f"This model cannot be continued or merged, because {reason}. "
                "Start again with partial_fit on a clone."
            )
        if model.running is None and model.vocabulary and model.vocabulary.counts:
            return RunningCounts(copy_counts(model.vocabulary.counts), self.vocabulary is not None)
        return model.running

    def _why_incomplete(self, model: Model) -> str | None:
        then = self._counted_with
        if model.continuable and then and then != (now := editable_settings(self)):
            for name in then:
                if not same_setting(name, then[name], now[name]):
                    return _CHANGED.format(name)
        return model.incomplete

    def _add(self, pool: ThreadPool, counts: TermCounts) -> None:
        first = RunningCounts(counts, self.vocabulary is not None)
        self._continue(first, lambda running: running.add(pool, counts))

    def _continue(self, first: RunningCounts, grow: Callable[[RunningCounts], None]) -> None:
        """Grow the running counts or, if nothing has been learned, start with `first`."""
        # In this order, an interrupt never leaves new counts beside a model derived from the old.
        while True:
            before, running = self._model, self._continued()
            if self._swap(before, Model(running=running or first)):
                break
        self.__dict__.update(self._beside_a_model())
        if running is None:
            return
        grow(running)
        # Another thread may have derived a model from the old counts, or be about to.
        while (now := self._model).running is running:
            if self._swap(now, Model(running=running)):
                break

    def _swap(self, old: Model, new: Model) -> bool:
        """Replace the model unless another thread has. No call here could let one in between."""
        if self._model is not old:
            return False
        self.__dict__["_model"] = new
        return True

    def _derived(self) -> Model:
        model = self._model
        if model.vocabulary is None and model.running is not None:
            self._check_parameters()  # They may have been set since the last call.
            counts = model.running.snapshot()
            try:
                if model.running.fixed_terms is None:
                    with ThreadPool() as pool:
                        counts, _ = choose_columns(pool, counts, self._pruning())
                weights = self._weigh(counts)
            except ValueError as error:
                # Also an AttributeError, so that `hasattr`, `dir` and a notebook's display work.
                raise NotFittedError(*error.args) from None
            derived = model._replace(vocabulary=Vocabulary(counts.terms, counts), weights=weights)
            self._swap(model, derived)
            return derived
        return model

    def _derived_vocabulary(self) -> Vocabulary:
        if (vocabulary := self._derived().vocabulary) is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.")
        return vocabulary

    def _state(self) -> tuple[Vocabulary, Weights | None]:
        model = self._model
        if model.vocabulary is None:
            model = self._derived()
        vocabulary = model.vocabulary
        if vocabulary is None:
            if (fixed := self._fixed_terms(warn=False)) is None:
                self.__dict__["fixed_vocabulary_"] = False  # As in scikit-learn.
                raise NotFittedError("Vocabulary not fitted or provided")
            vocabulary = Vocabulary(fixed)
            self._adopt(Model(vocabulary, model.weights, None, model.incomplete or UNCOUNTED))
        elif vocabulary.edited:
            vocabulary = vocabulary.revised()
            kept = Model(None, model.weights, None, _EDITED) if vocabulary.counts is None else model
            self._swap(model, kept._replace(vocabulary=vocabulary))
        return vocabulary, model.weights

    def _check_vocabulary(self) -> None:
        self._state()
