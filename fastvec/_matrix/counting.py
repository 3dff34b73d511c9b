"""Counts documents into rows or streams of ids, and a corpus's terms, on all threads."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fastvec._documents.text import Chunk
from fastvec._runtime.arrays import Ids
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.row_counts import RowCollector, Rows
from fastvec._terms.segment_sums import SegmentJoiner
from fastvec._terms.spans import Numbering
from fastvec._terms.table import TermTable
from fastvec._terms.tally import SharedCounts, Tally
from fastvec._tokens.analysis import Analysis, Stemmed

Task = Chunk | Stemmed


class IdSource:
    """What the ids of some streams stand for."""

    columns: Ids | None = None  # Each id's column; None if that is the id.


class Counted(NamedTuple):
    """Terms in no order, among ids that no term has, whose frequencies are zero."""

    counts: TermCounts
    distinct: int


class Counter:
    """One count of every term, or of the `fixed` ones, that all of a pool's threads add to."""

    def __init__(self, pool: ThreadPool, fixed: TermTable | None = None) -> None:
        shared = SharedCounts(fixed)
        self._pool, self._shared, self._tallies = pool, shared, PerThread(lambda: Tally(shared))

    def tally(self) -> Tally:
        """This thread's."""
        return self._tallies.get()

    def finish(self) -> Counted:
        tallies = self._tallies.take_all()
        if len(tallies) > 1:  # A thread that counts alone has no cache.
            self._pool.run(Tally.flush, tallies)
        return Counted(self._shared.finish(tallies), self._shared.distinct)


def collect_rows(
    pool: ThreadPool,
    analysis: Analysis,
    tasks: Iterable[Task],
    numbering: Callable[[], Numbering],
    *,
    keeps_rows: bool = True,
) -> Iterator[Rows]:
    """Each task's rows, with a long document's segments joined into one.

    `numbering` gives the calling thread's. If that is a tally, the rows are counted in it.
    """

    def collector() -> RowCollector:
        ours = numbering()
        return RowCollector(ours, ours if isinstance(ours, Tally) else None, keeps_rows)

    pipelines = PerThread(lambda: analysis.pipeline(collector()))
    segment_pipelines = PerThread(lambda: analysis.pipeline(RowCollector(numbering())))

    def collect(task: Task) -> tuple[Rows, tuple[int, bool] | None]:
        if task.is_segment:
            return segment_pipelines.get()(task), (task.first, task.continues)
        return pipelines.get()(task), None

    joiner = None
    for rows, segment in pool.map(collect, tasks):
        if segment is None:
            yield rows
            continue
        document, continues = segment
        joiner = joiner or SegmentJoiner(collector())
        joiner.add(rows, document)
        if not continues:
            yield joiner.finish(document)
