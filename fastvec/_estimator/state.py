"""The fitted state: all that a vectorizer has learned, and its plain form for saving."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

from fastvec._estimator.packing import (
    Arrays,
    Record,
    damaged,
    field,
    pack_counts,
    pack_terms,
    require,
    take,
    unpack_counts,
    unpack_terms,
)
from fastvec._estimator.settings import Settings, changed_setting
from fastvec._matrix.fitting import Uncounted
from fastvec._matrix.idf import Weights
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.merging import absorb, copy_counts
from fastvec._terms.pruning import sort_terms
from fastvec._terms.table import TermTable
from fastvec._terms.vocabulary import Vocabulary, same_terms


class Status(Enum):
    """Whether more documents can be added to what a model has counted and, if not, why."""

    EMPTY = "empty"  # It has counted nothing.
    COMPLETE = "complete"  # It has the counts of every term that it met.
    PRUNED = "pruned"
    EDITED = "edited"
    REWEIGHTED = "reweighted"
    CHANGED = "changed"
    CARRIED = "carried"


_REASONS = {
    Status.EMPTY: "it has counted no documents",
    Status.PRUNED: "`fit` pruned terms whose counts it would need",
    Status.EDITED: "its vocabulary_ was edited or assigned",
    Status.REWEIGHTED: "its idf_ was assigned",
    Status.CHANGED: "its {} was changed after it counted",
    Status.CARRIED: "it was carried over from scikit-learn",
}


class FittedColumns(NamedTuple):
    """What `transform` needs. It never changes, so a call keeps to the model that it began with."""

    vocabulary: Vocabulary
    weights: Weights | None

    @property
    def terms(self) -> TermTable:
        return self.vocabulary.terms

    @property
    def counts(self) -> TermCounts | None:
        return self.vocabulary.counts


# From a copy of the running counts, and whether their terms are fixed, to the columns.
Choose = Callable[[TermCounts, bool], FittedColumns]


@dataclass(eq=False)
class FittedState:
    """A vocabulary and weights, and the running counts from which `partial_fit` derives them.

    `fit` makes a new state; `add` changes this one. Threads may share it: all take the lock, but
    for a call that finds the columns ready.
    """

    status: Status = Status.EMPTY
    vocabulary: Vocabulary | None = None
    weights: Weights | None = None
    running: TermCounts | None = None  # Unpruned, once `add` has been called.
    fixed: bool = False  # Whether the terms came from the `vocabulary` parameter.
    settings: Settings | None = None  # The text parameters that it counted with.
    changed: str | None = None  # The name of the parameter, if the status is CHANGED.
    is_stand_in: bool = False  # See `for_this_thread`.

    def __post_init__(self) -> None:
        self._lock = threading.RLock()
        self._set(self.vocabulary, self.weights)

    @property
    def reason(self) -> str:
        """Why the counts are not complete, as a clause of a message."""
        return _REASONS[self.status].format(self.changed)

    def for_this_thread(self) -> "FittedState":
        """Itself or, in a signal handler that has interrupted work on it, a copy to read from.

        Counts are added all at once, so the copy has either the whole of a batch or none of it.
        """
        if not self._lock._is_owned():  # type: ignore[attr-defined]
            return self
        copy = copy_counts if self.fixed else TermCounts.copy_counted
        return replace(self, running=self.running and copy(self.running), is_stand_in=True)

    def is_fitted(self, *, weighted: bool = False) -> bool:
        learned = self.weights if weighted else self.vocabulary
        return learned is not None or self.running is not None

    def resume(self, settings: Settings) -> TermTable | None:
        """Raise unless counts made with `settings` can be added. Returns the fixed terms."""
        with self._lock:
            counts = self._complete_counts(settings)
            return counts.terms if counts is not None and self.fixed else None

    def counts(self, settings: Settings) -> TermCounts | None:
        """A copy of all the counts, to add to another state; None if nothing was counted."""
        with self._lock:
            counts = self._complete_counts(settings)
            return None if counts is None else copy_counts(counts)

    def add(self, pool: ThreadPool, counts: TermCounts, settings: Settings) -> None:
        """Add counts, which the state may keep. After an error it holds the counts that it held."""
        with self._lock:
            total = self._total_to_add_to(settings)
            if total is None:
                self._set(None, None)
                self.fixed, self.settings = settings["vocabulary"] is not None, settings
                self.status, self.running = Status.COMPLETE, counts
                return
            if self.fixed and not same_terms(total.terms, counts.terms):
                raise ValueError("Cannot merge: the vocabulary was edited between the two fits.")
            if self.running is None:
                self.running = copy_counts(total)
            self._set(None, None)  # First, so that Ctrl-C cannot leave old columns by new counts.
            absorb(pool, self.running, counts)

    def count(self, text: Uncounted, settings: Settings) -> None:
        """`add` for a little text, in a state that has counted before."""
        with self._lock:
            total = self._total_to_add_to(settings)
            assert total is not None
            running = self.running or copy_counts(total)
            try:
                rows = text.rows(running.terms, add=not self.fixed)
                self.running = running
                self._set(None, None)
                rows.add_to(running)
            finally:
                running.drop_uncounted()

    def finalize(self, choose: Choose) -> tuple[Vocabulary | None, Weights | None]:
        """The vocabulary and weights, chosen now if need be. The user's edits are not checked."""
        if (columns := self._columns) is not None:
            return columns
        with self._lock:
            self._choose(choose)
            return self.vocabulary, self.weights

    def columns(self, choose: Choose, given: Callable[[], TermTable]) -> FittedColumns:
        """`finalize`, with the user's edits applied. With no vocabulary, it takes `given()`."""
        if (columns := self._columns) is not None and not columns.vocabulary.edited:
            return columns
        with self._lock:
            self._choose(choose)
            self._apply_edits()
            if self.vocabulary is None:
                self._set(Vocabulary(given()), self.weights)
            assert self._columns is not None
            return self._columns

    def forget_columns(self) -> None:
        """Drop what `finalize` can derive again, because a parameter has changed."""
        with self._lock:
            if self.running is not None and not (self.vocabulary and self.vocabulary.edited):
                self._set(None, None)

    def sort(self) -> None:
        """Put the running counts in an order that does not depend on batches or threads."""
        with self._lock, ThreadPool() as pool:
            if self.running is not None and len(self.running.terms) and not self.fixed:
                self.running = sort_terms(pool, self.running)[0]

    def copy(self) -> "FittedState":
        """A state that learns apart from this one. Like any shallow copy, it shares the rest."""
        with self._lock:
            running = self.running and copy_counts(self.running)
            return replace(self, running=running, is_stand_in=False)

    def __reduce__(self) -> tuple[object, ...]:
        """Only for a subclass that pickles its `__dict__` as it is."""
        arrays: Arrays = {}
        settings = self.settings or {"vocabulary": None}
        return FittedState.unpack, (self.for_this_thread().pack(arrays, settings), arrays, settings)

    def pack(self, arrays: Arrays, settings: Settings) -> Record:
        """The plain form: a record, and additions to `arrays`."""
        with self._lock:
            with suppress(ValueError, TypeError):  # An edit may be half done.
                self._apply_edits()
            vocabulary, weights, running = self.vocabulary, self.weights, self.running
            changed = self._changed_setting(settings)
            if weights is not None and weights.idf is not None:
                arrays["idf"] = weights.idf
            record: Record = {
                "status": (Status.CHANGED if changed else self.status).value,
                "changed": changed,
                "vocabulary": vocabulary and _pack_vocabulary(vocabulary, arrays),
                "weights": weights and weights.settings,
                "running": running and {"fixed": self.fixed, "counts": None},
            }
            # If nothing was pruned, the vocabulary has the running counts already.
            kept = vocabulary.counts if vocabulary and not vocabulary.edited else None
            if running and not (kept and len(kept.terms) == len(running.terms)):
                pack_terms(running.terms, arrays, "running")
                record["running"]["counts"] = pack_counts(running, arrays, "running")
            return record

    @classmethod
    def unpack(cls, record: Record, arrays: Arrays, settings: Settings) -> "FittedState":
        """The state that `pack` described, for a vectorizer that has these settings."""
        status, changed = _unpack_status(record)
        vocabulary = weights = running = None
        fixed = settings["vocabulary"] is not None
        if (entry := field(record, "vocabulary", dict, None)) is not None:
            vocabulary = _unpack_vocabulary(entry, arrays)
        counts = vocabulary.counts if vocabulary else None
        if (entry := field(record, "weights", dict, None)) is not None:
            width = len(counts.terms) if counts and status != Status.REWEIGHTED else None
            weights = Weights(take(arrays, "idf", "f", width) if "idf" in arrays else None, entry)
        if (entry := field(record, "running", dict, None)) is not None:
            fixed, running = field(entry, "fixed", bool), _unpack_running(entry, counts, arrays)
        counted = running or counts or (vocabulary and vocabulary.edited)
        require(counted or status is not Status.COMPLETE, "the counts are missing")
        return cls(status, vocabulary, weights, running, fixed, settings, changed)

    # The methods below run under the lock.

    def _set(self, vocabulary: Vocabulary | None, weights: Weights | None) -> None:
        columns = FittedColumns(vocabulary, weights) if vocabulary else None
        self.vocabulary, self.weights, self._columns = vocabulary, weights, columns

    def _choose(self, choose: Choose) -> None:
        if self.vocabulary is None and self.running is not None:
            self._set(*choose(copy_counts(self.running), self.fixed))

    def _apply_edits(self) -> None:
        if self.vocabulary is not None and self.vocabulary.edited:
            revised = self.vocabulary.revised()
            if revised.counts is None:
                self.status, self.changed, self.running = Status.EDITED, None, None
            self._set(revised, self.weights)

    def _changed_setting(self, settings: Settings) -> str | None:
        if self.status is Status.COMPLETE and self.settings is not None:
            return changed_setting(self.settings, settings)
        return self.changed

    def _total_to_add_to(self, settings: Settings) -> TermCounts | None:
        if self.is_stand_in:
            raise RuntimeError(
                "A signal handler cannot add to a model while it has interrupted a call on that "
                "model. Set a flag in the handler, and act on it once the call has returned."
            )
        return self._complete_counts(settings)

    def _complete_counts(self, settings: Settings) -> TermCounts | None:
        self._apply_edits()
        if self.status is Status.EMPTY:
            return None
        if changed := self._changed_setting(settings):
            reason = _REASONS[Status.CHANGED].format(changed)
        elif self.status is Status.COMPLETE:
            return self.running or (self.vocabulary.counts if self.vocabulary else None)
        else:
            reason = self.reason
        raise ValueError(
            f"This model cannot be continued or merged, because {reason}. "
            "Start again with partial_fit on a clone."
        )


def _pack_vocabulary(vocabulary: Vocabulary, arrays: Arrays) -> Record:
    if vocabulary.edited:  # Only in a pickle, which keeps even a dict that is not yet valid.
        return {"edited": vocabulary.mapping().copy()}
    pack_terms(vocabulary.terms, arrays, "vocabulary")
    return {"counts": vocabulary.counts and pack_counts(vocabulary.counts, arrays, "vocabulary")}


def _unpack_vocabulary(record: Record, arrays: Arrays) -> Vocabulary:
    if "edited" in record:
        return Vocabulary.assigned(field(record, "edited", dict))
    terms, totals = unpack_terms(arrays, "vocabulary"), field(record, "counts", dict, None)
    require(len(terms), "the vocabulary is empty")
    counts = None if totals is None else unpack_counts(terms, totals, arrays, "vocabulary")
    vocabulary = Vocabulary(terms, counts)
    vocabulary.lookup()
    return vocabulary


def _unpack_running(record: Record, of_columns: TermCounts | None, arrays: Arrays) -> TermCounts:
    if (totals := field(record, "counts", dict, None)) is None:
        if of_columns is None:
            raise damaged("the running counts are missing")
        return copy_counts(of_columns)
    counts = unpack_counts(unpack_terms(arrays, "running"), totals, arrays, "running")
    require(len(counts.terms) or not record["fixed"], "the vocabulary is empty")
    counts.terms.index()
    return counts


def _unpack_status(record: Record) -> tuple[Status, str | None]:
    if "status" in record:
        return Status(field(record, "status", str)), field(record, "changed", str, None)
    # Format version 1 has the reason in words.
    reason = field(record, "incomplete", str, None)
    if field(record, "uncounted", bool):
        return Status.EMPTY, None
    if reason is None:
        learned = record.get("vocabulary") or record.get("running")
        return Status.COMPLETE if learned else Status.EMPTY, None
    for word, status in _VERSION_1_REASONS.items():
        if word in reason:
            return status, reason.removeprefix("its ").split()[0] if word == "changed" else None
    raise damaged("'incomplete' is impossible")


_VERSION_1_REASONS = {
    "changed": Status.CHANGED,
    "pruned": Status.PRUNED,
    "edited": Status.EDITED,
    "idf_": Status.REWEIGHTED,
    "scikit-learn": Status.CARRIED,
}
