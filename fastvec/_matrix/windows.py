"""From streams of term ids to a co-occurrence matrix, one block of text at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._documents.text import Chunk
from fastvec._matrix.csr import Matrix, allocate, as_matrix, check_fit
from fastvec._matrix.sections import Section, SectionReader, Stream
from fastvec._matrix.window_counts import WindowCounter
from fastvec._matrix.window_weights import WindowRule
from fastvec._runtime.arrays import SummedRows
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.vocabulary import Vocabulary
from fastvec._tokens.analysis import Analysis

BLOCK_TOKENS = 1 << 23  # A token takes 12 bytes while its block is counted.
_LARGEST_BLOCK = 1 << 30
_PAIRS_PER_TASK = 1 << 18
_MOST_TASKS = 512


class WindowSums:
    """The matrix so far, in ranges of rows, so that a new section replaces it range by range."""

    def __init__(
        self, pool: ThreadPool, rule: WindowRule, width: int, rows: slice | None = None
    ) -> None:
        """If `rows` is given, the other rows stay empty."""
        self._pool, self._rule, self._width = pool, rule, width
        self._bounds: list[int] = [] if rows is None else [rows.start, rows.stop]
        self._pieces: deque[SummedRows | None] = deque([] if rows is None else [None])

    def section_size(self) -> int:
        """Each section copies the sums so far, so sections grow with them to keep time linear."""
        return min(max(BLOCK_TOKENS, self._entries() // 2), _LARGEST_BLOCK)

    def add(self, section: Section) -> None:
        if not self._bounds:
            self._divide(section.starts, section.window.left + section.window.right)
        counters, earlier = PerThread(lambda: WindowCounter(self._width)), self._pieces
        self._pieces = deque(
            self._pool.map(
                lambda task: counters.get().count(section, *task),
                ((first, stop, earlier.popleft()) for first, stop in pairwise(self._bounds)),
            )
        )

    def take_matrix(self) -> Matrix:
        dtype, scale = self._rule.dtype, self._rule.scale
        data, indices, indptr = arrays = allocate(self._width, self._entries(), dtype)

        def tasks() -> Iterator[tuple[SummedRows, int, int]]:
            entry = 0
            for row in self._bounds[:-1]:
                if (piece := self._pieces.popleft()) is not None:
                    yield piece, row, entry
                    entry += len(piece[0])

        def write(task: tuple[SummedRows, int, int]) -> None:
            (sums, columns, ends), row, entry = task
            stretch = slice(entry, entry + len(sums))
            if dtype != np.float64:
                check_fit(sums if scale == 1 else sums / scale, dtype)
            if scale == 1:
                data[stretch] = sums
            else:
                np.divide(sums, scale, out=data[stretch], casting="unsafe")
            indices[stretch] = columns
            indptr[row + 1 : row + len(ends)] = ends[1:] + entry

        self._pool.run(write, tasks())
        if self._bounds:
            indptr[self._bounds[-1] :] = len(data)
        return as_matrix(arrays, self._width)

    def _entries(self) -> int:
        return sum(len(piece[0]) for piece in self._pieces if piece is not None)

    def _divide(self, starts: NDArray[np.int64], reach: int) -> None:
        work = (starts[: self._width + 1] + np.arange(self._width + 1)) * max(reach, 1)
        tasks = min(work[-1] // _PAIRS_PER_TASK + 1, _MOST_TASKS)
        cuts = np.searchsorted(work, np.arange(tasks) * (work[-1] // tasks))
        self._bounds = sorted({*cuts.tolist(), self._width})
        self._pieces.extend([None] * (len(self._bounds) - 1))


def count_windows(
    pool: ThreadPool, streams: Iterator[Stream], rule: WindowRule, width: int
) -> Matrix:
    sums, reader = WindowSums(pool, rule, width), SectionReader(pool, streams, rule, width)
    while section := reader.read(sums.section_size()):
        sums.add(section)
        del section
    return sums.take_matrix()


class WindowTransformer:
    """Counts the co-occurrence of fixed words. Any number of threads may call it."""

    def __init__(self, analysis: Analysis, words: Vocabulary, rule: WindowRule) -> None:
        self.analysis, self._rule = analysis, rule
        self._words, self._width = words.lookup(), len(words.terms)

    def transform(self, documents: Any) -> Matrix:
        with ThreadPool() as pool:
            streams = self._streams(pool, self.analysis.chunks(documents))
            return count_windows(pool, streams, self._rule, self._width)

    def batches(self, documents: Any) -> Iterator[Matrix]:
        return self._batches(self.analysis.chunks(documents))

    def _batches(self, chunks: Iterable[Chunk]) -> Iterator[Matrix]:
        with ThreadPool() as pool:
            reader = SectionReader(pool, self._streams(pool, chunks), self._rule, self._width)
            while section := reader.read(BLOCK_TOKENS):
                sums = WindowSums(pool, self._rule, self._width)
                sums.add(section)
                del section
                yield sums.take_matrix()

    def _streams(self, pool: ThreadPool, chunks: Iterable[Chunk]) -> Iterator[Stream]:
        pipelines = PerThread(lambda: self.analysis.pipeline(IdCollector(self._words)))
        return pool.map(
            lambda task: (pipelines.get()(task), None), self.analysis.tasks(pool, chunks)
        )
