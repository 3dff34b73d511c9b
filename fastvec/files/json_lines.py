"""JSON Lines, and a JSON array of records."""

import json
from collections.abc import Iterator
from typing import Any

from fastvec.files.pieces import Piece, Run, TextTable
from fastvec.files.table import as_tuples, is_prose, literal

_MOST_OBJECT_BYTES = 1 << 30
_NOT_AN_OBJECT = "a record is not a JSON object"
_NOT_TEXT = "the text is a list or an object, not a string"


class JsonTable(TextTable):
    def _open(self) -> None:
        self._is_array = self._head().lstrip().startswith("[")
        self.names = []
        self._text_key: str | None = None
        self._holds_strings = False
        sample = self._sample("json_type(json), json_keys(json)")
        kinds = {kind for kind, _ in sample}
        if "VARCHAR" in kinds and kinds <= {"VARCHAR", "NULL"}:
            self.names, self._holds_strings = ["text"], True
            return
        self.names = list(dict.fromkeys(key for _, keys in sample for key in keys))
        if sample and not self.names:
            self._add_later_keys()
            if not self.names:
                raise ValueError(f"{self._source.name}: no record is a JSON object with a key.")

    def _add_later_keys(self) -> None:
        batches = self._select("DISTINCT unnest(json_keys(json))", as_tuples)
        self.names += sorted({key for batch in batches for (key,) in batch} - set(self.names))

    def _find(self, name: str) -> int:
        if not self._matches(name):
            self._add_later_keys()
        return super()._find(name)

    def _text_column(self) -> int:
        column = super()._text_column()
        self._text_key = self.names[column]
        return column

    def _pieces(self, size: int) -> Iterator[Piece]:
        if self._is_array:
            yield Piece(b"".join(piece.data for piece in self._lines(size)), 1, 0)
        else:
            yield from self._lines(size)

    def _parse(self, piece: Piece, file: str, run: Run, cursor: Any) -> list[Any]:
        # DuckDB computes only the columns that a query uses, each of them once.
        cells = "".join(f", json ->> {self._pointer(i)} AS c{i}" for i in range(len(self.names)))
        layout = "array" if self._is_array else "newline_delimited"
        records = (
            f"read_json_objects({file}, format = '{layout}', "
            f"maximum_object_size = {min(len(piece.data) + 1024, _MOST_OBJECT_BYTES)})"
        )
        try:
            return run(f"(SELECT json {cells} FROM {records})")
        except self._errors:
            # DuckDB's line numbers leave out blank lines, and its `error()` knows none.
            if found := self._first_fault(piece):
                raise ValueError(f"{self._source.name}, line {found[0]}: {found[1]}.") from None
            raise

    def _pointer(self, column: int) -> str:
        """A key as RFC 6901 writes it."""
        key = self.names[column].replace("~", "~0").replace("/", "~1")
        return literal("$" if self._holds_strings else f"/{key}")

    def _kind(self, column: int) -> str:
        return f"json_type(json, {self._pointer(column)})"

    def _text(self, column: int) -> str:
        # Asking for a type parses the record again, so ask only where the text leaves a doubt.
        # Python writes a missing value as NaN.
        cell = f"c{column}"
        return f"""CASE
            WHEN {cell} IS NULL THEN
                if(json_type(json) IN ('OBJECT', 'NULL'), NULL, error('{_NOT_AN_OBJECT}'))
            WHEN {cell} = 'NaN' OR starts_with({cell}, '[') OR starts_with({cell}, '{{') THEN
                CASE {self._kind(column)}
                    WHEN 'VARCHAR' THEN {cell} WHEN 'DOUBLE' THEN NULL ELSE error('{_NOT_TEXT}')
                END
            ELSE {cell}
        END"""

    def _value(self, column: int) -> str:
        return f"json -> {self._pointer(column)}"

    def _is_text(self, column: int) -> str:
        cell = f"c{column}"
        is_string = f"{self._kind(column)} = 'VARCHAR'"
        return f"CASE WHEN {is_string} THEN {is_prose(cell)} WHEN {cell} != 'NaN' THEN false END"

    def _first_fault(self, piece: Piece) -> tuple[int, str] | None:
        if self._is_array:
            try:
                json.loads(piece.data)
            except json.JSONDecodeError as error:
                return error.lineno, f"not one JSON array ({error.msg})"
            return None
        lines = enumerate(piece.data.split(b"\n"), piece.first_line)
        return next(((line, fault) for line, text in lines if (fault := self._fault(text))), None)

    def _fault(self, line: bytes) -> str | None:
        try:
            record = json.loads(line.decode().strip() or "null")
            json.dumps(record, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            return f"not one JSON record on a line ({error.msg}, at character {error.colno})"
        except UnicodeEncodeError:
            return "a \\u escape is half of a surrogate pair, as when text is cut within an emoji"
        if record is None or self._holds_strings:
            return _NOT_TEXT if isinstance(record, list | dict) else None
        if not isinstance(record, dict):
            return _NOT_AN_OBJECT
        return _NOT_TEXT if isinstance(record.get(self._text_key), list | dict) else None
