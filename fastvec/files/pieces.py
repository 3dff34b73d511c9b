"""Hands a text table to DuckDB in pieces of whole records, several at a time.

Given a whole CSV file, DuckDB either keeps all of it in memory or guesses where each thread's rows
start, which a line break in a cell can fool. Pieces also let every text format share one reader of
encodings, line ends and compression.
"""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from fastvec._runtime.threads import ThreadPool
from fastvec.files.sources import open_copy
from fastvec.files.table import SAMPLE_ROWS, Reader, Table, as_tuples, file_arguments
from fastvec.files.text import read_lines, with_lf

PIECE_BYTES = 1 << 22
HEAD_BYTES = 100_000

# Selects from the rows that some SQL gives, and returns the batches.
Run = Callable[[str], list[Any]]


class Piece(NamedTuple):
    """Whole lines of UTF-8, ended by LF."""

    data: bytes
    first_line: int
    lines: int


class TextTable(Table):
    @abstractmethod
    def _pieces(self, size: int) -> Iterator[Piece]:
        """The records, in pieces of about `size` bytes."""

    @abstractmethod
    def _parse(self, piece: Piece, file: str, run: Run, cursor: Any) -> list[Any]:
        """`run` on the rows of `piece`, whose copy the SQL `file` names."""

    def _duckdb_threads(self) -> int:
        return 1

    def _lines(self, size: int) -> Iterator[Piece]:
        line = 1
        for block in read_lines(self._source, self._options.encoding, size):
            yield Piece(with_lf(block), line, len(block.starts))
            line += len(block.starts)

    def _head(self) -> str:
        head = b""
        for piece in self._lines(HEAD_BYTES):
            if len(head := head + piece.data) >= HEAD_BYTES:
                break
        return head[:HEAD_BYTES].decode(errors="ignore")  # It may end within a character.

    def _select(self, columns: str, read: Reader) -> Iterator[Any]:
        with ThreadPool() as pool:
            for batches in pool.map(
                lambda piece: self._read(piece, columns, "", read), self._pieces(PIECE_BYTES)
            ):
                yield from batches

    def _sample(self, columns: str) -> list[tuple[Any, ...]]:
        for piece in self._pieces(HEAD_BYTES):
            if batches := self._read(piece, columns, f"LIMIT {SAMPLE_ROWS}", as_tuples):
                return [row for batch in batches for row in batch]
        return []

    def _read(self, piece: Piece, columns: str, limit: str, read: Reader) -> list[Any]:
        path = os.path.join(self._folder, str(piece.first_line))
        with open_copy(path) as copy:
            copy.write(piece.data)
        try:
            with self._connection.cursor() as cursor:

                def run(rows: str) -> list[Any]:
                    return list(read(cursor, f"SELECT {columns} FROM {rows} {limit}"))

                return self._parse(piece, file_arguments(path), run, cursor)
        except self._errors as error:
            raise self._unreadable(error) from None
        finally:
            os.remove(path)
