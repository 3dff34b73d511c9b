"""Counts a corpus's terms on all threads."""

from collections.abc import Callable
from typing import Any

from fastvec._runtime.arrays import Ids
from fastvec._runtime.slices import even_slices
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.merging import LOOKUPS_PER_TASK, absorb
from fastvec._terms.table import Lookup, TermTable
from fastvec._tokens.analysis import Analysis, Collector

# When no rows refer to it, a thread's table is merged at this size, so that the threads together
# never hold many copies of a large vocabulary.
_TERMS_PER_THREAD = 1 << 20


class IdSource:
    """The table that some rows' ids refer to."""

    columns: Ids | None = None  # Each id's place in the merged counts; None if that is the id.

    def renumber(self, pool: ThreadPool, columns: Ids) -> None:
        if (ids := self.columns) is None:
            self.columns = columns
            return

        def renumber_stretch(stretch: slice) -> None:
            ids[stretch] = columns.take(ids[stretch], mode="clip")

        pool.run(renumber_stretch, even_slices(len(ids), LOOKUPS_PER_TASK))


def count_terms(
    pool: ThreadPool,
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
    for source, result, full in pool.map(work, analysis.tasks(pool, analysis.chunks(documents))):
        if keep:
            keep(source, result)
        elif total is None:
            total = full
        elif full is not None:
            absorb(pool, total, full)

    remaining = sorted((worker[:2] for worker in workers.take_all()), key=lambda w: len(w[1].terms))
    sources = [source for source, _ in remaining]
    if total is None:
        total = remaining.pop()[1]
    while remaining:
        source, counts = remaining.pop()
        if fixed is None:
            counts.terms.drop_index()
            source.columns = absorb(pool, total, counts, last=not remaining)
        else:
            absorb(pool, total, counts)
    return total, sources
