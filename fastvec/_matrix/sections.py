"""Joins streams of term ids into sections: the runs of a corpus whose windows are counted at once.

A section lists where each word stands, so that one thread can count all of a word's row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._matrix.positions import (
    column_table,
    count_words,
    empty_in_huge_pages,
    list_positions,
    rank_tallies,
    write_columns,
)
from fastvec._matrix.window_weights import MAX_REACH, Window, WindowRule
from fastvec._runtime.arrays import Ids
from fastvec._runtime.slices import even_slices, row_slices
from fastvec._runtime.threads import ThreadPool

Text = NDArray[np.uint16 | np.uint32]  # A column for each token, as positions.pyx describes.

_FEWEST_TOKENS_PER_TASK = 1 << 15
_TALLIES_PER_TASK = 1 << 17
_SPARE_SPACING = 32  # Between the places where tasks drop non-words: two cache lines.
_WIDEST_UNCUT_WINDOW = 32  # A wider one repays finding the longest document.


class Section(NamedTuple):
    """Word w is a focus in `text` at ``positions[starts[w]:starts[w + 1]]``.

    From each of those positions, the window ends or meets a stop inside `text`.
    """

    text: Text
    positions: Ids
    starts: NDArray[np.int64]
    focuses: slice  # The positions that this section answers for. The rest are only context.
    window: Window
    is_last: bool  # Whether the streams are known to have ended.


class SectionReader:
    """A section may end inside a document. The next then repeats the context that both need."""

    def __init__(
        self,
        pool: ThreadPool,
        streams: Iterator[Ids],
        rule: WindowRule,
        width: int,
        moves: Ids | None = None,
    ) -> None:
        """`moves` is the column of each id, or None if that is the id."""
        self._pool, self._streams, self._rule, self._width = pool, streams, rule, width
        self._columns = column_table(moves, width)
        self._stop = np.iinfo(self._columns.dtype).max
        self._carried: Text = np.full(1, self._stop, self._columns.dtype)
        self._first_focus = 1
        self._rest: list[Ids] = []  # Of the stream in which the last section ended.

    def read(self, tokens: int) -> Section | None:
        """The next section, or None after the last.

        It takes exactly that many ids, if there are so many. Fractional sums are rounded section
        by section, so a section's end must not depend on how the documents were cut into chunks.
        """
        streams, self._rest = self._rest, []
        size = sum(map(len, streams))
        while size < tokens and (stream := next(self._streams, None)) is not None:
            streams.append(stream)
            size += len(stream)
        if not size:
            return None
        if size > tokens:
            self._rest = [streams[-1][tokens - size :]]
            streams[-1] = streams[-1][: tokens - size]
        text = self._join(streams)
        del streams
        reach = min(self._rule.size, MAX_REACH + 1)
        window = self._rule.within(
            reach + 1 if reach <= _WIDEST_UNCUT_WINDOW else _longest_run(text == self._stop)
        )
        context = 0 if text[-1] == self._stop else reach
        focuses = slice(self._first_focus, max(len(text) - context, self._first_focus))
        first_carried = max(focuses.stop - max(context, 1), 0)
        self._carried, self._first_focus = text[first_carried:].copy(), focuses.stop - first_carried
        return Section(text, *self._list_positions(text, focuses), focuses, window, size < tokens)

    def _join(self, streams: list[Ids]) -> Text:
        carried, close_gaps = self._carried, self._rule.close_gaps
        starts = np.cumsum([0, *map(len, streams)], dtype=np.int64)
        text = empty_in_huge_pages(len(carried) + starts[-1], carried.dtype)
        text[: len(carried)] = carried

        def write(some: slice) -> Text:
            out = text[len(carried) + starts[some.start] :]
            return out[: write_columns(streams[some], self._columns, close_gaps, out)]

        written = list(self._pool.map(write, row_slices(starts)))
        return np.concatenate([carried, *written]) if close_gaps else text

    def _list_positions(self, text: Text, focuses: slice) -> tuple[Ids, NDArray[np.int64]]:
        """A counting sort. Its tallies take at most 2 bytes a token, however many threads run."""
        pool, width, size = self._pool, self._width, focuses.stop - focuses.start
        tasks = max(min(size // max(2 * width, _FEWEST_TOKENS_PER_TASK), pool.size), 1)
        edges = [focuses.start + size * task // tasks for task in range(tasks + 1)]
        tallies = np.empty((tasks, width + 1), np.uint32)
        pool.run(lambda i: count_words(text, edges[i], edges[i + 1], tallies[i]), range(tasks))
        starts = np.zeros(width + 1, np.int64)
        pool.run(
            lambda words: rank_tallies(tallies, words.start, words.stop, starts[1:]),
            even_slices(width, _TALLIES_PER_TASK // tasks + 1),
        )
        np.cumsum(starts, out=starts)
        spares = [int(starts[-1]) + _SPARE_SPACING * (task + 1) for task in range(tasks)]
        positions = empty_in_huge_pages(spares[-1] + 1, np.uint32)

        def write(i: int) -> None:
            list_positions(text, edges[i], edges[i + 1], starts, tallies[i], positions, spares[i])

        pool.run(write, range(tasks))
        return positions, starts


def _longest_run(stops: NDArray[np.bool_]) -> int:
    """The most tokens that stand together with no stop among them."""
    return int(np.diff(np.flatnonzero(stops), prepend=-1, append=len(stops)).max()) - 1
