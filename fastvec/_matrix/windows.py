"""From streams of term ids to a co-occurrence matrix, one block of text at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._documents.text import Chunk
from fastvec._matrix.csr import Matrix, allocate, as_matrix, check_fit
from fastvec._matrix.positions import STOP, count_words, list_positions, place_ids
from fastvec._matrix.window_counts import WindowCounter
from fastvec._matrix.window_weights import WindowRule
from fastvec._runtime.arrays import Block, Ids, SummedRows
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.vocabulary import Vocabulary
from fastvec._tokens.analysis import Analysis

BLOCK_TOKENS = 1 << 23  # A token takes 12 bytes while its block is counted.
_LARGEST_BLOCK = 1 << 30
_PAIRS_PER_TASK = 1 << 18
_MOST_TASKS = 512

Stream = tuple[Ids, Ids | None]  # A chunk's ids, and the column of each if that is not the id.


class _Index(NamedTuple):
    """Word w stands in `block` at ``positions[starts[w]:starts[w + 1]]``."""

    block: Block
    positions: Ids
    starts: NDArray[np.int64]


class WindowSums:
    """The matrix so far, in ranges of rows, so that a new block replaces it range by range."""

    def __init__(self, pool: ThreadPool, rule: WindowRule, width: int) -> None:
        self._pool, self._rule, self._width = pool, rule, width
        self._bounds: list[int] = []
        self._pieces: deque[SummedRows | None] = deque()

    def add(self, streams: Iterator[Stream]) -> None:
        # Each block copies the sums so far, so blocks grow with them to keep the time linear.
        while self.add_block(streams, min(max(BLOCK_TOKENS, self._entries() // 2), _LARGEST_BLOCK)):
            pass

    def add_block(self, streams: Iterator[Stream], tokens: int) -> bool:
        """Count about that many tokens, and say whether there were any documents left."""
        block, longest = self._read_block(streams, tokens)
        if len(block) == 1:
            return False
        window, index = self._rule.within(longest), self._index(block)
        if not self._bounds:
            self._divide(index.starts, window.left + window.right)
        counters, earlier = PerThread(lambda: WindowCounter(self._width)), self._pieces
        self._pieces = deque(
            self._pool.map(
                lambda task: counters.get().count(index, window, *task),
                ((first, stop, earlier.popleft()) for first, stop in pairwise(self._bounds)),
            )
        )
        return True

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
        return as_matrix(arrays, self._width)

    def _entries(self) -> int:
        return sum(len(piece[0]) for piece in self._pieces if piece is not None)

    def _read_block(self, streams: Iterator[Stream], tokens: int) -> tuple[Block, int]:
        taken, size = [], 0
        while size < tokens and (stream := next(streams, None)) is not None:
            taken.append(stream)
            size += len(stream[0])
        block = np.empty(1 + size, np.int32)
        block[0] = STOP

        def place(task: tuple[Stream, int]) -> int:
            (ids, columns), start = task
            return place_ids(ids, columns, self._width, self._rule.close_gaps, block[start:])

        starts = accumulate((len(ids) for ids, _ in taken), initial=1)
        return block, max(self._pool.map(place, zip(taken, starts, strict=False)), default=0)

    def _index(self, block: Block) -> _Index:
        """A counting sort, in which each thread takes a stretch of the block."""
        parts = max(min(len(block) // max(self._width, 1 << 16), self._pool.size), 1)
        edges = [len(block) * part // parts for part in range(parts + 1)]
        tallies = np.zeros((parts, self._width + 1), np.uint32)
        self._pool.run(
            lambda i: count_words(block, edges[i], edges[i + 1], tallies[i]), range(parts)
        )
        starts = np.concatenate([[0], tallies.sum(axis=0, dtype=np.int64).cumsum()])
        places = (starts[:-1] + tallies.cumsum(axis=0, dtype=np.int64) - tallies).astype(np.uint32)
        positions = np.empty(len(block), np.uint32)
        self._pool.run(
            lambda i: list_positions(block, edges[i], edges[i + 1], places[i], positions),
            range(parts),
        )
        return _Index(block, positions, starts)

    def _divide(self, starts: NDArray[np.int64], reach: int) -> None:
        work = (starts[: self._width + 1] + np.arange(self._width + 1)) * max(reach, 1)
        tasks = min(work[-1] // _PAIRS_PER_TASK + 1, _MOST_TASKS)
        cuts = np.searchsorted(work, np.arange(tasks) * (work[-1] // tasks))
        self._bounds = sorted({*cuts.tolist(), self._width})
        self._pieces.extend([None] * (len(self._bounds) - 1))


def count_windows(
    pool: ThreadPool, streams: Iterator[Stream], rule: WindowRule, width: int
) -> Matrix:
    sums = WindowSums(pool, rule, width)
    sums.add(streams)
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
            streams = self._streams(pool, chunks)
            while (sums := WindowSums(pool, self._rule, self._width)).add_block(
                streams, BLOCK_TOKENS
            ):
                yield sums.take_matrix()

    def _streams(self, pool: ThreadPool, chunks: Iterable[Chunk]) -> Iterator[Stream]:
        pipelines = PerThread(lambda: self.analysis.pipeline(IdCollector(self._words)))
        return pool.map(
            lambda task: (pipelines.get()(task), None), self.analysis.tasks(pool, chunks)
        )
