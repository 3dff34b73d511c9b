"""Parquet."""

import os
import shutil
from collections.abc import Iterator
from typing import Any

from fastvec.files.sources import open_copy
from fastvec.files.table import SAMPLE_ROWS, Reader, Table, as_tuples, file_arguments, is_prose


class ParquetTable(Table):
    def _open(self) -> None:
        if not os.path.getsize(self._source.path) and self._source.in_folder:
            self.names = []  # A marker, such as Spark's _SUCCESS.
            return
        self._rows = f"read_parquet({file_arguments(self._readable_path())})"
        schema = self._query(f"DESCRIBE FROM {self._rows}", as_tuples)
        columns = [column for batch in schema for column in batch]
        self.names, self._types = [c[0] for c in columns], [c[1] for c in columns]

    def _readable_path(self) -> str:
        path = os.fsencode(self._source.path)  # DuckDB takes only paths that are UTF-8.
        if not self._source.is_compressed and path.decode(errors="ignore").encode() == path:
            return self._source.path
        with open_copy(os.path.join(self._folder, "table")) as copy, self._source.open() as file:
            shutil.copyfileobj(file, copy)
        return copy.name

    def _select(self, columns: str, read: Reader) -> Iterator[Any]:
        return self._query(f"SELECT {columns} FROM {self._rows}", read)

    def _sample(self, columns: str) -> list[tuple[Any, ...]]:
        batches = self._query(f"SELECT {columns} FROM {self._rows} LIMIT {SAMPLE_ROWS}", as_tuples)
        return [row for batch in batches for row in batch]

    def _query(self, query: str, read: Reader) -> Iterator[Any]:
        try:
            yield from read(self._connection, query)
        except self._errors as error:
            raise self._unreadable(error) from None

    def _value(self, column: int) -> str:
        return f"#{column + 1}"

    def _text(self, column: int) -> str:
        kind = self._types[column]
        if kind.endswith("]") or kind.startswith(("STRUCT", "MAP", "UNION")):
            name = self.names[column]
            raise ValueError(f"{self._source.name}: the column {name!r} holds {kind}, not text.")
        # Older writers store strings as plain bytes, which a cast would escape.
        cell = self._value(column)
        return f"decode({cell})" if kind == "BLOB" else f"CAST({cell} AS VARCHAR)"

    def _is_text(self, column: int) -> str:
        return is_prose(self._value(column)) if self._types[column] == "VARCHAR" else "false"
