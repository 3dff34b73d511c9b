"""The base of the vectorizers that learn a vocabulary: fitting whole, in batches, and by merging.

The functions at the end are how the rest of the package reads and sets what one has learned.
"""

import warnings
from collections.abc import Mapping
from typing import ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.exceptions import NotFittedError
from sklearn.utils import metadata_routing

from fastvec._estimator.packing import Arrays, Record, damaged, field
from fastvec._estimator.settings import Settings, differing_parameters, recorded
from fastvec._estimator.state import FittedColumns, FittedState, Status
from fastvec._estimator.text import TEXT_PARAMETERS, TextVectorizer
from fastvec._estimator.types import Documents
from fastvec._matrix.fitting import Columns, Uncounted, count_all, count_more, fit_terms
from fastvec._matrix.idf import Weights
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.pruning import OCCURRENCES, Pruning, choose_columns
from fastvec._terms.table import TermTable
from fastvec._terms.vocabulary import Vocabulary, given_terms
from fastvec._tokens.analysis import Analysis, Collector

# Parameters that must stay as they are for counts to be added up. How bytes are read may change.
_COUNTED_WITH = [
    name
    for name in (*TEXT_PARAMETERS, "vocabulary")
    if name not in ("input", "encoding", "decode_error")
]
NOT_METADATA = {"raw_documents": metadata_routing.UNUSED}


class Rules(NamedTuple):
    """How a vectorizer's parameters say that it learns."""

    analysis: Analysis
    collector: type[Collector]
    fixed: TermTable | None  # The terms of the `vocabulary` parameter.
    pruning: Pruning


class LearningVectorizer(TextVectorizer):
    """A subclass says how terms are pruned and weighted, and makes the matrix."""

    # scikit-learn 1.6 refuses to drop a name twice, and its own class may have, so it is put back.
    _first__metadata_request__fit: ClassVar[dict[str, None]] = {"raw_documents": None}
    __metadata_request__fit = __metadata_request__partial_fit = NOT_METADATA

    _transient = (*TextVectorizer._transient, "_fitted_state")
    _collector: ClassVar[type[Collector]]

    def fit(self, raw_documents: Documents, y: object = None) -> Self:
        """Learn the terms, and any weights, from documents, and forget any earlier fit.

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
        >>> from fastvec import TfidfVectorizer
        >>> TfidfVectorizer().fit(["red fox", "old fox"]).idf_.round(2).tolist()
        [1.0, 1.41, 1.41]
        """
        analysis, collector, fixed, pruning = rules_of(self)
        with ThreadPool() as pool:
            columns = fit_terms(pool, analysis, raw_documents, pruning, fixed, collector)
        set_state(self, fitted_state(self, columns))
        return self

    def partial_fit(self, raw_documents: Documents, y: object = None) -> Self:
        """Add documents to what has been learned, as if all had been given to one `fit`.

        Pruning, and its errors, wait until the model is used. Each call may renumber the columns.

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

        Raises
        ------
        ValueError
            If the earlier counts are incomplete: `fit` pruned some, they came from scikit-learn, or
            `vocabulary_`, `idf_` or a text parameter has been changed.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> vectorizer = CountVectorizer(min_df=2).partial_fit(["red fox"])
        >>> vectorizer.partial_fit(["old fox"]).vocabulary_
        {'fox': 0}
        """
        state, settings = self._fitted_state, self._counting_settings()
        fixed = state.resume(settings)
        cache = self._call_cache()
        if state.status is Status.EMPTY or cache.plan is None:
            self._check_parameters()
        if fixed is None:
            fixed = self._fixed_terms()
        count = count_all if state.status is Status.EMPTY else count_more
        with ThreadPool() as pool:
            counts = count(pool, self._analysis(cache), raw_documents, fixed, self._collector)
            if isinstance(counts, Uncounted):
                state.count(counts, settings)
            else:
                state.add(pool, counts, settings)
        set_state(self, state)
        return self

    def merge(self, other: Self) -> Self:
        """Add what another vectorizer has learned, as if one `fit` had seen both corpora.

        Parameters
        ----------
        other : vectorizer
            A fitted one with the same class and parameters. It is left unchanged. Two callables of
            your own must have the same code or class, and hold equal strings, numbers, patterns,
            lists and sets. Their dicts, which may be caches, and deeper objects are not compared.

        Returns
        -------
        self
            This vectorizer. After an error it is as it was.

        Raises
        ------
        ValueError
            If the parameters differ, or the counts of either are incomplete, as for `partial_fit`.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> monday, tuesday = CountVectorizer().fit(["red fox"]), CountVectorizer().fit(["fox"])
        >>> monday.merge(tuesday).term_counts_.tolist()
        [2, 1]
        """
        if type(other) is not type(self):
            raise TypeError(f"Cannot merge a {type(other).__name__} into a {type(self).__name__}.")
        if differing := differing_parameters(self, other):
            raise ValueError(f"Cannot merge models with different parameters: {differing}.")
        if (counts := other._fitted_state.counts(other._counting_settings())) is None:
            raise NotFittedError("The model to merge is not fitted.")
        state = self._fitted_state
        with ThreadPool() as pool:
            state.add(pool, counts, self._counting_settings())
        set_state(self, state)
        return self

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term. Edits to it are honoured."""
        state = self.__dict__.get("_fitted_state")  # Loops read this for each word.
        if state and state.running is None and (vocabulary := state.vocabulary):
            return vocabulary.mapping()
        return self._fitted_vocabulary().mapping()

    @vocabulary_.setter
    def vocabulary_(self, mapping: Mapping[str, int] | None) -> None:
        if mapping is None:  # Subclasses start with this.
            del self.vocabulary_
            return
        vocabulary, weights = self._vocabulary_and_weights()
        if vocabulary is None or not vocabulary.is_mapping(mapping):
            self._fitted_state = FittedState(Status.EDITED, Vocabulary.assigned(mapping), weights)

    @vocabulary_.deleter
    def vocabulary_(self) -> None:
        self._fitted_state = FittedState()

    @property
    def term_counts_(self) -> NDArray[np.int64]:
        """How often each column's term occurred in the fitted documents."""
        self._fitted_vocabulary()
        if (counts := self._fitted_columns().counts) is None:
            raise AttributeError(f"This model has no term_counts_: {self._fitted_state.reason}.")
        return counts.view()[:, OCCURRENCES].copy()

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the term of each column.

        Parameters
        ----------
        input_features : None
            Ignored. Pipelines pass it.

        Returns
        -------
        ndarray of object
            The terms, in column order.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer().fit(["red fox"]).get_feature_names_out()
        array(['fox', 'red'], dtype=object)
        """
        terms = self._fitted_columns().terms
        return np.fromiter(terms.strings(), object, len(terms))

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted_state.is_fitted()

    def __copy__(self) -> Self:
        return with_state(self, self._current_state().copy())

    @property
    def _fitted_state(self) -> FittedState:
        """The fitted state. It is made on first use, as a subclass may not call `__init__`."""
        own = self.__dict__
        state = own.get("_fitted_state") or own.setdefault("_fitted_state", FittedState())
        return state.for_this_thread()

    @_fitted_state.setter
    def _fitted_state(self, state: FittedState) -> None:
        self.__dict__["_fitted_state"] = state

    # What a subclass fills in.

    def _pruning(self) -> Pruning:
        raise NotImplementedError

    def _weigh(self, counts: TermCounts) -> Weights | None:
        return None

    def _check_settings(self) -> None:
        """Errors and warnings that involve more than one parameter."""
        self._warn_for_unused_params()

    def _check_loaded_weights(self, weights: Weights) -> None:
        raise damaged("this kind of model has no weights")

    # Parameters.

    def _parameters_changed(self) -> None:
        if "_fitted_state" in self.__dict__:
            self._fitted_state.forget_columns()

    def _check_parameters(self) -> None:
        if not get_config()["skip_parameter_validation"]:
            self._validate_params()
        self._check_settings()

    def _counting_settings(self) -> Settings:
        settings = {name: getattr(self, name) for name in _COUNTED_WITH}
        settings["normalize"] = self._normal_form()
        return recorded(settings)

    def _fixed_terms(self) -> TermTable | None:
        if self.vocabulary is None:
            return None
        terms = given_terms(self.vocabulary)
        if self.lowercase and _has_upper_case(terms):
            warnings.warn(
                "Upper case characters found in vocabulary while 'lowercase' is True. "
                "These entries will not be matched with any documents",
                stacklevel=2,
            )
        return terms

    # The fitted state.

    def _current_state(self) -> FittedState:
        """The fitted state, less any columns that were chosen under other parameters."""
        if (state := self._fitted_state).running is not None:
            self._call_cache()
        return state

    def _fitted_columns(self) -> FittedColumns:
        return self._current_state().columns(self._choose_columns, self._unfitted_terms)

    def _columns_if_fitted(self) -> FittedColumns | None:
        return self._fitted_columns() if self._vocabulary_and_weights()[0] else None

    def _vocabulary_and_weights(self) -> tuple[Vocabulary | None, Weights | None]:
        return self._current_state().finalize(self._choose_columns)

    def _fitted_vocabulary(self) -> Vocabulary:
        if (vocabulary := self._vocabulary_and_weights()[0]) is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.")
        return vocabulary

    def _choose_columns(self, counts: TermCounts, fixed: bool) -> FittedColumns:
        """Prune and weigh what `partial_fit` and `merge` have counted."""
        self._check_parameters()  # They may have been set since the last call.
        try:
            if not fixed:
                with ThreadPool() as pool:
                    counts = choose_columns(pool, counts, self._pruning())[0]
            return FittedColumns(Vocabulary(counts.terms, counts), self._weigh(counts))
        except ValueError as error:
            # Also an AttributeError, so that `hasattr`, `dir` and a notebook's display work.
            raise NotFittedError(*error.args) from None

    def _unfitted_terms(self) -> TermTable:
        """The `vocabulary` parameter, which as in scikit-learn can be used with no fit."""
        self.__dict__["fixed_vocabulary_"] = self.vocabulary is not None
        if self.vocabulary is None:
            raise NotFittedError("Vocabulary not fitted or provided")
        return given_terms(self.vocabulary)

    def _check_vocabulary(self) -> None:
        self._fitted_columns()

    # Saving and pickling.

    def _settle(self) -> None:
        """Do the work that waits for the first use, so that using a model changes no saved byte."""
        try:
            vocabulary = self._vocabulary_and_weights()[0]
        except ValueError:  # Pruning may leave no term until more documents come.
            vocabulary = None
        if vocabulary is not None and (columns := self._fitted_columns()).weights is not None:
            columns.weights.check_width(columns.vocabulary.size)
        self._fitted_state.sort()

    def _pack(self, arrays: Arrays) -> Record:
        record = self._current_state().pack(arrays, self._counting_settings())
        fixed = self.__dict__.get("fixed_vocabulary_")
        return record | {"fixed_vocabulary": record["vocabulary"] and fixed}

    def _unpack(self, learned: Record, arrays: Arrays) -> None:
        state = FittedState.unpack(learned, arrays, self._counting_settings())
        if state.running is not None:
            self._call_cache()  # The columns were chosen under these parameters.
        self._fitted_state = state
        if state.weights is not None:
            self._check_loaded_weights(state.weights)
        fixed = field(learned, "fixed_vocabulary", bool, None)
        if fixed is not None or learned["running"]:
            self.__dict__["fixed_vocabulary_"] = state.fixed if fixed is None else fixed


Learner = TypeVar("Learner", bound=LearningVectorizer)


def rules_of(vectorizer: LearningVectorizer) -> Rules:
    """Check a vectorizer's parameters, and say how it learns."""
    vectorizer._check_parameters()
    fixed = vectorizer._fixed_terms()
    return Rules(vectorizer._analysis(), vectorizer._collector, fixed, vectorizer._pruning())


def columns_of(vectorizer: LearningVectorizer) -> FittedColumns:
    """A vectorizer's terms, counts and weights: one object until the model changes."""
    return vectorizer._fitted_columns()


def fitted_state(vectorizer: LearningVectorizer, columns: Columns) -> FittedState:
    """The state of a vectorizer whose fit chose these columns."""
    return FittedState(
        Status.PRUNED if columns.pruned else Status.COMPLETE,
        Vocabulary(columns.counts.terms, columns.counts),
        vectorizer._weigh(columns.counts),
        fixed=vectorizer.vocabulary is not None,
        settings=vectorizer._counting_settings(),
    )


def set_state(vectorizer: LearningVectorizer, state: FittedState) -> None:
    """Make `state` what a vectorizer has learned, in one step that Ctrl-C cannot cut in two."""
    if (cache := vectorizer._kept_call_cache) is not None:
        cache.ready = None  # So that the old columns are freed.
    fixed = vectorizer.vocabulary is not None
    vectorizer.__dict__.update(_fitted_state=state, fixed_vocabulary_=fixed)


def with_state(vectorizer: Learner, state: FittedState) -> Learner:
    """A shallow copy of a vectorizer that has `state` in place of its own."""
    twin = TextVectorizer.__copy__(vectorizer)
    twin._fitted_state = state
    return twin


def _has_upper_case(terms: TermTable) -> bool:
    text = terms.pack()[0]
    if text.isascii():
        return text.lower() != text
    return any(map(str.isupper, set(text.decode(errors="surrogatepass"))))
