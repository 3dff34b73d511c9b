"""The row of a long document, which all threads join from its segments and renumber."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fastvec._matrix.csr import INT32_LIMIT
from fastvec._runtime.arrays import Ids
from fastvec._runtime.slices import row_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.row_counts import Rows
from fastvec._terms.segment_sums import Join, Sums
from fastvec._terms.tally import Tally

# The threads stop reading for a join, so it is put off until this many entries wait: 32 MB.
_MOST_WAITING = 1 << 22
_ENTRIES_PER_SEGMENT = 300  # One with no entries takes the memory of this many.
MOST_AT_ONCE = 1 << 21  # Rows are renumbered and written in groups of about this many entries.
_ENTRIES_PER_TASK = 1 << 15
_TASKS_PER_THREAD = 6


class Segment(NamedTuple):
    """The counts of one segment."""

    sums: Sums
    length: int  # Its terms, with those that have no id.
    document: int
    continues: bool


@dataclass(eq=False)
class LongRow:
    """One document's row. A join turns its `sums` into `ranges`."""

    length: int = 0
    sums: list[Sums] = field(default_factory=list)
    ranges: list[Rows] = field(default_factory=list)  # Each is one row, and all are in order of id.
    documents = 1

    @property
    def entries(self) -> int:
        return sum(some.entries for some in self.ranges)


def join_segments(
    pool: ThreadPool,
    results: Iterable[Rows | Segment],
    tally: Callable[[], Tally] | None = None,
) -> Iterator[Rows | LongRow]:
    """The same rows in order, with one for each document's segments.

    `tally` gives the calling thread's, in which the joined rows are then counted.
    """
    waiting: deque[Rows | LongRow] = deque()
    row, room = LongRow(), _MOST_WAITING

    def release() -> Iterator[Rows | LongRow]:
        _join(pool, [rows for rows in waiting if isinstance(rows, LongRow)], tally)
        while waiting:
            yield waiting.popleft()

    for result in results:
        if isinstance(result, Segment):
            row.sums.append(result.sums)
            row.length += result.length
            room -= result.sums.entries + _ENTRIES_PER_SEGMENT
            if row.length > INT32_LIMIT:
                raise ValueError(
                    f"Document {result.document} has over {INT32_LIMIT:,} terms, the limit."
                )
            if not result.continues:
                waiting.append(row)
                row = LongRow()
        elif not waiting:
            yield result
        elif result is not None:  # Rows that are not kept.
            waiting.append(result)
            room -= result.entries + result.documents
        if room < 0:
            yield from release()
            room = _MOST_WAITING
            if sum(sums.entries for sums in row.sums) > room // 2:
                _join(pool, [row])  # So that memory follows its distinct terms, and not its length.
                room = max(room, 2 * row.entries)
                _divide(pool, [row])
    yield from release()


def renumber_long_rows(pool: ThreadPool, rows: list[LongRow], columns: Ids) -> None:
    """Replace each id by ``columns[id]``, and drop those that become MISSING."""
    for group in row_slices(np.cumsum([0, *(row.entries for row in rows)]), MOST_AT_ONCE):
        _divide(pool, rows[group], columns)
        _join(pool, rows[group])


def _join(pool: ThreadPool, rows: list[LongRow], tally: Callable[[], Tally] | None = None) -> None:
    if not rows:
        return
    entries = sum(sums.entries for row in rows for sums in row.sums)
    size = max(_ENTRIES_PER_TASK, entries // (_TASKS_PER_THREAD * pool.size))

    def tasks() -> Iterator[tuple[LongRow, Join, slice]]:
        for row in rows:
            join, row.sums = Join(row.sums, row.length), []
            for buckets in row_slices(join.edges(), size):
                yield row, join, buckets

    def add_up(task: tuple[LongRow, Join, slice]) -> tuple[LongRow, Rows]:
        row, join, buckets = task
        return row, join.row(buckets.start, buckets.stop, tally() if tally else None)

    for row, some in pool.map(add_up, tasks()):
        row.ranges.append(some)


def _divide(pool: ThreadPool, rows: list[LongRow], columns: Ids | None = None) -> None:
    """Turn the rows' ranges back into sums, of their `columns` if given."""

    def tasks() -> Iterator[tuple[LongRow, Rows]]:
        for row in rows:
            while row.ranges:
                yield row, row.ranges.pop()

    def divide(task: tuple[LongRow, Rows]) -> tuple[LongRow, Sums]:
        row, some = task
        if columns is not None:
            some.renumber(columns)
        return row, Sums.of(some)

    for row, sums in pool.map(divide, tasks()):
        row.sums.append(sums)
