"""Counts a corpus's terms on all threads, and merges counts."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from fastvec._engine.analysis import Analysis, Collector
from fastvec._engine.backlog import Backlog
from fastvec._engine.slices import even_slices
from fastvec._engine.threads import Crew, PerThread
from fastvec._kernels.arrays import Ids
from fastvec._kernels.counts import TermCounts
from fastvec._kernels.table import Lookup, TermTable

# When no rows refer to it, a thread's table is merged at this size, so that the threads together
# never hold many copies of a large vocabulary.
_TERMS_PER_THREAD = 1 << 20
_LOOKUPS_PER_TASK = 1 << 15


class Source:
    """The table that some rows' ids refer to."""

    columns: Ids | None = None  # Each id's place in the merged counts; None if that is the id.

    def renumber(self, crew: Crew, columns: Ids) -> None:
        if (ids := self.columns) is None:
            self.columns = columns
            return

        def renumber_stretch(stretch: slice) -> None:
            ids[stretch] = columns.take(ids[stretch], mode="clip")

        crew.run(renumber_stretch, even_slices(len(ids), _LOOKUPS_PER_TASK))


def count_terms(
    crew: Crew,
    analysis: Analysis,
    documents: Any,
    collector_type: type[Collector],
    fixed: TermTable | None,
    keep: Callable[[Source, Any], object] | None = None,
) -> tuple[TermCounts, list[Source]]:
    """Count every term, or only the `fixed` ones. `keep` is given each chunk's rows or ids."""

    def start() -> tuple[Source, TermCounts, Callable[[Any], Any]]:
        counts = TermCounts(TermTable() if fixed is None else fixed)
        collector = collector_type(Lookup(counts.terms, add=fixed is None), counts, bool(keep))
        return Source(), counts, analysis.pipeline(collector)

    def work(task: Any) -> tuple[Source, Any, TermCounts | None]:
        source, counts, run = workers.get()
        result = run(task)
        if not keep and fixed is None and len(counts.terms) > _TERMS_PER_THREAD:
            workers.discard()
            return source, result, counts
        return source, result, None

    workers = PerThread(start)
    total = None
    for source, result, full in crew.map(work, analysis.tasks(crew, analysis.chunks(documents))):
        if keep:
            keep(source, result)
        elif total is None:
            total = full
        elif full is not None:
            absorb(crew, total, full)

    remaining = sorted((worker[:2] for worker in workers.take_all()), key=lambda w: len(w[1].terms))
    sources = [source for source, _ in remaining]
    if total is None:
        total = remaining.pop()[1]
    while remaining:
        source, counts = remaining.pop()
        if fixed is None:
            counts.terms.drop_index()
            source.columns = absorb(crew, total, counts, last=not remaining)
        else:
            absorb(crew, total, counts)
    return total, sources


def absorb(crew: Crew, total: TermCounts, other: TermCounts, *, last: bool = False) -> Ids:
    """Add all of `other` to `total` or, on an error, nothing. Returns the new id of each term."""
    count = len(other.terms)
    if other.terms is total.terms:
        ids = np.arange(count, dtype=np.uint32)
    else:
        ids = np.empty(count, np.uint32)
        total.terms.index()
        crew.run(
            lambda stretch: total.terms.find_terms(other.terms, ids, stretch.start, stretch.stop),
            even_slices(count, _LOOKUPS_PER_TASK),
        )
        if last:
            total.terms.drop_index()
    total.absorb(other, ids)
    return ids


class RunningCounts:
    """Unpruned counts that grow call by call. Threads take turns, and get copies."""

    def __init__(self, counts: TermCounts, fixed: bool) -> None:
        self._counts = counts
        self.fixed_terms = counts.terms if fixed else None
        self._lock = threading.Lock()
        self._backlog: Backlog | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return RunningCounts, (self.snapshot(), self.fixed_terms is not None)

    def defer(self, analysis: Analysis, collector: type[Collector], texts: list[str]) -> None:
        """Add the texts from `deferrable`, to be counted with those of other small calls."""
        with self._lock:
            backlog = self._backlog
            if backlog is None or not backlog.takes_more(analysis, self._counts.documents):
                self._catch_up()
                self._backlog = backlog = Backlog(analysis, collector, self._counts.documents)
            backlog.extend(texts)

    def add(self, crew: Crew, counts: TermCounts) -> None:
        with self._lock:
            self._catch_up()
            absorb(crew, self._counts, counts)

    def snapshot(self) -> TermCounts:
        with self._lock:
            self._catch_up()
            return copy_counts(self._counts)

    def _catch_up(self) -> None:
        backlog = self._backlog
        # An interrupt may have come after it was counted and before it was dropped.
        if backlog is not None and backlog.first == self._counts.documents:
            with Crew() as crew:
                counts, _ = count_terms(
                    crew, backlog.analysis, backlog.texts, backlog.collector, self.fixed_terms
                )
                absorb(crew, self._counts, counts)
        self._backlog = None


def copy_counts(counts: TermCounts) -> TermCounts:
    return counts.select(np.arange(len(counts.terms), dtype=np.uint32))
