"""JSON Lines, and a JSON array of records."""

import json

from fastvec.files.table import MAX_RECORD_BYTES, TOO_LONG, Table, file_arguments, is_prose, literal
from fastvec.files.text import read_lines

_HEAD_BYTES = 4096
_NOT_AN_OBJECT = "a record is not a JSON object"
_NOT_TEXT = "the text is a list or an object, not a string"


class JsonTable(Table):
    def _open(self) -> None:
        self._plain, _ = self._plain_text()
        with self._plain.open() as file:
            self._is_array = file.read(_HEAD_BYTES).lstrip().startswith(b"[")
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
                self._recover(ValueError("no record is an object with a key"), 0)

    def _add_later_keys(self) -> None:
        keys = {key for (key,) in self._fetch("DISTINCT unnest(json_keys(json))")}
        self.names += sorted(keys.difference(self.names))

    def _find(self, name: str) -> int:
        if not self._matches(name):
            self._add_later_keys()
        return super()._find(name)

    def _text_column(self) -> int:
        column = super()._text_column()
        self._text_key = self.names[column]
        return column

    def _rows(self) -> str:
        # DuckDB computes only the columns that a query uses, each of them once.
        cells = "".join(f", json ->> {self._pointer(i)} AS c{i}" for i in range(len(self.names)))
        layout = "array" if self._is_array else "newline_delimited"
        return (
            f"(SELECT json {cells} FROM read_json_objects({file_arguments(self._plain)}, "
            f"compression = 'uncompressed', format = '{layout}', "
            f"maximum_object_size = {MAX_RECORD_BYTES}))"
        )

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

    def _recover(self, error: Exception, rows_read: int) -> None:
        # DuckDB's line numbers leave out blank lines, and its `error()` knows none.
        lines_before = 0
        for data, starts, ends in () if self._is_array else read_lines(self._plain, "utf-8"):
            for line, (start, end) in enumerate(zip(starts, ends, strict=True), lines_before + 1):
                if fault := self._fault(bytes(data[start:end])):
                    raise ValueError(f"{self._source.name}, line {line}: {fault}.") from None
            lines_before += len(starts)
        super()._recover(error, rows_read)

    def _fault(self, line: bytes) -> str | None:
        if len(line) > MAX_RECORD_BYTES:
            return f"a record is {TOO_LONG}"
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
