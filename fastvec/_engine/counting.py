"""Counts a corpus's terms on all threads, and merges counts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastvec._engine.analysis import Analysis, Collector
from fastvec._engine.slices import even_slices
from fastvec._engine.threads import Crew, PerThread
from fastvec._kernels.arrays import Ids
from fastvec._kernels.counts import TermCounts
from fastvec._kernels.table import Lookup, TermTable

# When no rows refer to it, a thread's table is merged at this size, so that the threads together
# never hold many copies of a large vocabulary.
_TERMS_PER_THREAD = 1 << 20
_LOOKUPS_PER_TASK = 1 << 15


class IdSource:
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
    keep: Callable[[IdSource, Any], object] | None = None,
) -> tuple[TermCounts, list[IdSource]]:
    """Count every term, or only the `fixed` ones. `keep` is given each chunk's rows or ids."""

    def start() -> tuple[IdSource, TermCounts, Callable[[Any], Any]]:
        counts = TermCounts(TermTable() if fixed is None else fixed)
        collector = collector_type(Lookup(counts.terms, add=fixed is None), counts, bool(keep))
        return IdSource(), counts, analysis.pipeline(collector)

    def work(task: Any) -> tuple[IdSource, Any, TermCounts | None]:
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


def copy_counts(counts: TermCounts) -> TermCounts:
    return counts.select(np.arange(len(counts.terms), dtype=np.uint32))
