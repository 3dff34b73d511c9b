"""Parquet."""

from collections.abc import Iterator

from fastvec.files.table import Table, file_arguments, is_prose, is_readable_in_place


class ParquetTable(Table):
    def _open(self) -> None:
        is_in_place = is_readable_in_place(self._source)
        self._file = self._source if is_in_place else self._copy(self._pieces())
        self.names = []
        try:
            relation = self._connection.sql(f"FROM {self._rows()}")
            self.names, self._types = relation.columns, list(map(str, relation.types))
        except self._duckdb_error as error:
            self._recover(error, 0)

    def _pieces(self) -> Iterator[bytes]:
        with self._source.open() as file:
            while piece := file.read(1 << 20):
                yield piece

    def _rows(self) -> str:
        return f"read_parquet({file_arguments(self._file)})"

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
