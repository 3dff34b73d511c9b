"""From documents, or from rows that are already counted, to a document-term matrix."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from operator import methodcaller

import numpy as np
from numpy.typing import DTypeLike

from fastvec._documents.text import Chunk
from fastvec._matrix.counting import collect_rows
from fastvec._matrix.csr import Arrays, Matrix, allocate, as_matrix, check_fit, sparse_dtype
from fastvec._matrix.long_row_writer import LongRowWriter
from fastvec._matrix.long_rows import LongRow, renumber_long_rows
from fastvec._matrix.weights import Weighting
from fastvec._runtime.arrays import Ids
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.row_counts import RowCollector, Rows
from fastvec._terms.spans import Numbering
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.chunks import SMALLEST_CHUNK, Chunks, only_chunk

_BATCH_SIZE = 1 << 20  # Stored values and rows in a batch: about 12 MB.
_MOST_IDLE_ENTRIES = 1 << 12
_ENTRIES_PER_TASK = 1 << 15
_FEWEST_TASKS = 32


class RowWriter:
    """Writes rows into a matrix, with their weights."""

    def __init__(
        self,
        weighting: Weighting,
        dtype: DTypeLike,
        *,
        stores_zeros: bool = True,
        checks_nan: bool = False,
    ) -> None:
        self.weighting, self.dtype = weighting, sparse_dtype(dtype)
        self.stores_zeros, self.checks_nan = stores_zeros, checks_nan
        widest = np.int64 if self.dtype.kind in "biu" else np.float64
        self._written = self.dtype if self.dtype == np.float32 else np.dtype(widest)

    def write_one(self, rows: Rows) -> Matrix:
        """The matrix of one chunk, on this thread."""
        arrays = allocate(rows.documents, rows.entries, self._written)
        self.weighting.write(rows, arrays, 0, 0)
        return self._finish(arrays)

    def write(
        self,
        pool: ThreadPool,
        chunks: deque[Rows | LongRow],
        columns: Ids | None = None,
        drops: bool = False,
    ) -> Matrix:
        """Write the chunks' rows in order, and empty `chunks` on the way to free them.

        `columns` has the column of each id, if that is not the id. `drops` says if some have none.
        """
        if columns is not None:
            renumber_long_rows(pool, [row for row in chunks if isinstance(row, LongRow)], columns)
        if drops and columns is not None:  # The matrix's size is not known until they are gone.
            pool.run(methodcaller("renumber", columns), [r for r in chunks if isinstance(r, Rows)])
            columns = None
        entries = sum(rows.entries for rows in chunks)
        arrays = allocate(sum(rows.documents for rows in chunks), entries, self._written)
        size = min(entries // _FEWEST_TASKS, _ENTRIES_PER_TASK)
        long_rows = LongRowWriter(pool, self.weighting, arrays)

        def tasks() -> Iterator[list[tuple[Rows, int, int]]]:
            row = entry = 0
            while chunks:
                task, stop = [], entry + size
                while chunks and entry <= stop:
                    if isinstance(rows := chunks.popleft(), LongRow):
                        long_rows.add(rows, row, entry)
                    else:
                        task.append((rows, row, entry))
                    row, entry = row + rows.documents, entry + rows.entries
                yield task

        def write_rows(task: list[tuple[Rows, int, int]]) -> None:
            for rows, row, entry in task:
                self.weighting.write(rows, arrays, row, entry, columns)

        pool.run(write_rows, tasks())
        long_rows.flush()
        return self._finish(arrays)

    def _finish(self, arrays: Arrays) -> Matrix:
        if self.checks_nan and np.isnan(arrays[0]).any():
            raise ValueError(
                "A row cannot be normalized, because idf_ holds infinity or NaN for one of its "
                "terms. With smooth_idf=False, a term that fit never saw has an infinite idf."
            )
        if self._written != self.dtype:
            check_fit(arrays[0], self.dtype)
            arrays = (arrays[0].astype(self.dtype), *arrays[1:])
        matrix = as_matrix(arrays, self.weighting.width)
        if not self.stores_zeros and not arrays[0].all():
            matrix.eliminate_zeros()
        return matrix


class RowTransformer:
    """Vectorizes documents into fixed columns. Any number of threads may call it."""

    def __init__(
        self,
        analysis: Analysis,
        numbering: Numbering,
        writer: RowWriter,
        unweighted: RowWriter | None = None,
    ) -> None:
        self.analysis, self._numbering = analysis, numbering
        self.writer, self.unweighted = writer, unweighted or writer
        self._idle: list[Callable[[Chunk], Rows]] = []  # Pipelines that small calls share.

    def transform(self, documents: Iterable[object], *, weighted: bool = True) -> Matrix:
        writer = self.writer if weighted else self.unweighted
        first = only_chunk(self.analysis, documents)
        if first is None:
            chunks = self.analysis.chunks(documents)
            first = next(chunks)
            if first.size >= SMALLEST_CHUNK:
                with closing(chunks), ThreadPool() as pool:
                    return writer.write(pool, deque(self._rows(pool, chain([first], chunks))))
            next(chunks, None)
        try:
            run = self._idle.pop()
        except IndexError:
            run = self.analysis.pipeline(RowCollector(self._numbering))
        rows = run(first)
        # It is not kept after an error, which may leave it mid-document, or once it has grown.
        if rows.entries < _MOST_IDLE_ENTRIES:
            self._idle.append(run)
        return writer.write_one(rows)

    def batches(self, documents: Iterable[object]) -> Iterator[Matrix]:
        return self._batches(self.analysis.chunks(documents))

    def _batches(self, chunks: Chunks) -> Iterator[Matrix]:
        with closing(chunks), ThreadPool() as pool:
            batch: deque[Rows | LongRow] = deque()
            size = 0
            for rows in self._rows(pool, chunks):
                batch.append(rows)
                size += rows.entries + rows.documents
                if size >= _BATCH_SIZE:
                    size = 0
                    yield self.writer.write(pool, batch)
            if size:
                yield self.writer.write(pool, batch)

    def _rows(self, pool: ThreadPool, chunks: Iterable[Chunk]) -> Iterator[Rows | LongRow]:
        tasks = self.analysis.tasks(pool, chunks)
        return collect_rows(pool, self.analysis, tasks, lambda: self._numbering)


def float_dtype(dtype: DTypeLike) -> type[np.floating]:
    return np.float32 if np.dtype(dtype) == np.float32 else np.float64


def norm_order(norm: str | None) -> int:
    if norm not in (None, "l1", "l2"):
        raise ValueError(f"norm must be 'l1', 'l2' or None; got {norm!r}.")
    return (None, "l1", "l2").index(norm)
