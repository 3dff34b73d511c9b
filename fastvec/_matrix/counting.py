"""Counts documents into rows or streams of ids, and a corpus's terms, on all threads."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fastvec._documents.text import Chunk
from fastvec._matrix.long_rows import LongRow, Segment, join_segments
from fastvec._runtime.arrays import Ids
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.row_counts import RowCollector, Rows
from fastvec._terms.segment_sums import SegmentCollector
from fastvec._terms.spans import Numbering, SpanSink
from fastvec._terms.table import TermTable
from fastvec._terms.tally import SharedCounts, Tally
from fastvec._tokens.analysis import Analysis, Feed, Stemmed

Task = Chunk | Stemmed


class IdChunk(NamedTuple):
    """A task's documents as ids, with the attributes of its chunk."""

    first: int
    documents: int
    is_segment: bool
    continues: bool
    words: Ids
    overlap: int  # How many of `words` are a segment's first text, which its second repeats.
    ngrams: int  # How many terms it has.
    # With a place for each word: the words, the bigrams that end there, and so on. If there is an
    # overlap, the first place is that of the last word of the segment before.
    streams: list[Ids]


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
) -> Iterator[Rows | LongRow]:
    """Each task's rows, with a long document's segments joined into one."""
    return join_segments(pool, count_tasks(pool, analysis.feeder, tasks, numbering))


def count_tasks(
    pool: ThreadPool,
    feeder: Callable[[SpanSink], Feed],
    tasks: Iterable[Task | IdChunk],
    numbering: Callable[[], Numbering],
    *,
    keeps_rows: bool = True,
) -> Iterator[Rows | Segment]:
    """Each task's rows, or its sums if it is a segment. `feeder` leads from a task to a collector.

    `numbering` gives the calling thread's. If that is a tally, the rows are counted in it.
    """

    def for_rows() -> tuple[RowCollector, Feed]:
        ours = numbering()
        collector = RowCollector(ours, ours if isinstance(ours, Tally) else None, keeps_rows)
        return collector, feeder(collector)

    def for_segments() -> tuple[SegmentCollector, Feed]:
        collector = SegmentCollector(numbering())
        return collector, feeder(collector)

    def count(task: Task | IdChunk) -> Rows | Segment:
        if task.is_segment:
            sums, feed = segment_pipelines.get()
            sums.begin(overlaps=task.documents == 2)
            feed(task)
            return Segment(*sums.finish(), task.first, task.continues)
        rows, feed = pipelines.get()
        feed(task)
        return rows.finish()

    pipelines, segment_pipelines = PerThread(for_rows), PerThread(for_segments)
    return pool.map(count, tasks)
