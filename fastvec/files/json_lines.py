"""JSON Lines, and JSON whose records run over lines.

Python's `json` says what a record means. pyarrow is five times as fast, but refuses a block in
which a field changes type or holds half an emoji, so such a block is left to Python.
"""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from fastvec.files.messages import option
from fastvec.files.table import SAMPLE_ROWS, Cells, Path, Rows, TextTable, nested_cells
from fastvec.files.text import Lines

#: A record's number, which in JSON Lines is its line, and its value.
Record: TypeAlias = tuple[int, Any]

_MOST_FIELDS = 200  # pyarrow stores a cell for each field in each record, present or not.
_BLOCK_RECORDS = 1 << 12
_ACROSS_LINES = re.compile(r"\s*(\[|\{\s*\n)")
_NOT_SPACE = re.compile(r"\S")
_decode = json.JSONDecoder().raw_decode


class JsonTable(TextTable):
    def _open(self) -> None:
        self._json = self._import("pyarrow.json")
        self._held = self._read_whole() if _ACROSS_LINES.match(self._read_head()) else None
        self._knows_all_names = False
        self._columns: dict[Path, int] = {}
        self._sampled: Rows = {}
        record = None
        for record in self._records():
            for path, _ in [((), "")] if isinstance(record[1], str) else _fields(record[1]):
                self._column(path)
            if self.names:
                return
        if record:
            raise ValueError(f"{self._source.name}: no record is a JSON object with a key.")

    def matches(self, name: str) -> list[int]:
        if name not in self.names and not self._knows_all_names:  # A key may first appear late.
            batches = self.read([], as_text=False, others=True)
            self._knows_all_names = all(name not in self.names for _ in batches)
        return super().matches(name)

    def read(self, columns: Sequence[int], *, as_text: bool, others: bool) -> Iterator[Rows]:
        paths = [self._paths[column] for column in columns]

        def parse(lines: Lines) -> dict[Path, Cells]:
            with suppress(ValueError):
                return self._parse_quickly(lines, types, others)
            return self._cells(list(self._records_on(lines)), paths, as_text, others)

        if self._held is None:
            types = self._types(paths, as_text, others)
            batches = self._map(parse, self._text())
        else:
            records = self._records()
            blocks = iter(lambda: list(islice(records, _BLOCK_RECORDS)), [])
            batches = (self._cells(block, paths, as_text, others) for block in blocks)
        for batch in batches:
            yield {self._column(path): cells for path, cells in batch.items()}

    def _sample(self) -> Rows:
        if not self._sampled:
            records = list(islice(self._records(), SAMPLE_ROWS))
            cells = self._cells(records, self._paths[:1], as_text=False, others=True)
            self._sampled = {self._column(path): values for path, values in cells.items()}
        return self._sampled

    def _records(self) -> Iterator[Record]:
        if self._held is not None:
            return enumerate(self._held, 1)
        return chain.from_iterable(map(self._records_on, self._text()))

    def _records_on(self, lines: Lines) -> Iterator[Record]:
        """The record on each line that is not blank."""
        for number, line in zip(lines.numbers, io.BytesIO(lines.data), strict=True):
            if text := line.decode().strip():
                yield number, self._decode(text, 0, number, "one JSON record on a line")[0]

    def _read_whole(self) -> list[Any]:
        """The items of one array, or else the values that stand one after another."""
        text = "".join(lines.data.decode() for lines in self._text())
        values: list[Any] = []
        end = 0
        while start := _NOT_SPACE.search(text, end):
            if start[0] == "[" and not values:
                return self._decode(text, start.start(), 1, "one JSON array")[0]
            value, end = self._decode(text, start.start(), 1, "JSON", is_last=False)
            values.append(value)
        return values

    def _decode(
        self, text: str, start: int, line: int, expected: str, *, is_last: bool = True
    ) -> tuple[Any, int]:
        """The value at `start` in `text`, which begins on `line`, and where it ends."""
        try:
            value, end = _decode(text, start)
            if is_last and (extra := _NOT_SPACE.search(text, end)):
                raise json.JSONDecodeError("Extra data", text, extra.start())
        except json.JSONDecodeError as error:
            line += error.lineno - 1
            reason = f"not {expected} ({error.msg.removesuffix(' at')}, at character {error.colno})"
        except (ValueError, RecursionError):
            line += text.count("\n", 0, start)
            reason = "a record is nested too deeply, or a number too long"
        else:
            return value, end
        raise ValueError(f"{self._source.name}, line {line}: {reason}.")

    def _column(self, path: Path) -> int:
        if path not in self._columns:
            self._columns[path] = len(self.names)
            self._add_column(*path)
        return self._columns[path]

    def _types(self, paths: list[Path], as_text: bool, others: bool) -> dict[Path, Any]:
        """The type for pyarrow to expect in each field, or nothing if it is not to be asked."""
        arrow = self._arrow
        types = dict.fromkeys(paths, arrow.string())
        if others or not as_text:
            sample, parents = self._sample(), {path[:-1] for path in self._columns}
            inferred = set(self._columns) - parents - set(paths) if others else set()
            for path in inferred.union(() if as_text else paths):
                try:
                    kind = arrow.array(sample.get(self._columns[path], [])).type
                except (ValueError, TypeError, OverflowError):
                    return {}
                # As a float, a long whole number would be rounded.
                if path in paths and kind not in (arrow.string(), arrow.int64(), arrow.bool_()):
                    return {}
                types[path] = arrow.string() if kind == arrow.null() else kind
        return {} if () in types or len(types) > _MOST_FIELDS else types

    def _parse_quickly(
        self, lines: Lines, types: dict[Path, Any], others: bool
    ) -> dict[Path, Cells]:
        """The cells as pyarrow reads them. A ValueError means that Python must decide."""
        starts, ends = lines.bounds()
        starts = starts[starts < ends]
        # pyarrow pays no heed to lines, and some versions crash on a record that is no object.
        if not types or (np.frombuffer(lines.data, np.uint8)[starts] != ord("{")).any():
            raise ValueError
        table = self._json.read_json(
            self._arrow.BufferReader(lines.data),
            self._json.ReadOptions(use_threads=False, block_size=min(lines.nbytes + 1, 2**31 - 1)),
            self._json.ParseOptions(
                explicit_schema=self._arrow.schema(self._struct(types)),
                unexpected_field_behavior="error" if others else "ignore",
            ),
        )
        if len(table) != len(starts):
            raise ValueError
        table.validate(full=True)  # It lets the second half of an emoji through.
        return {path: nested_cells(table, path) for path in types}

    def _struct(self, types: dict[Path, Any]) -> Any:
        """The pyarrow type of a record with these fields."""
        if () in types:
            return types[()]
        fields: dict[str, dict[Path, Any]] = {}
        for path, kind in types.items():
            fields.setdefault(path[0], {})[path[1:]] = kind
        return self._arrow.struct({key: self._struct(inner) for key, inner in fields.items()})

    def _cells(
        self, records: list[Record], paths: list[Path], as_text: bool, others: bool
    ) -> dict[Path, Cells]:
        cells: dict[Path, Cells] = {}
        for number, value in records if () not in self._columns else ():
            if not (value is None or isinstance(value, dict)):
                raise self._fault(number, "a record is not a JSON object.")
            for path, cell in _fields(value) if others else ():
                cells.setdefault(path, []).append({} if isinstance(cell, dict) else cell)
        for path in paths:
            if as_text:
                texts = [self._as_text(number, _at(value, path)) for number, value in records]
                cells[path] = self._arrow.array(texts, self._arrow.string())
            else:
                cells[path] = [_at(value, path) for _, value in records]
        return cells

    def _as_text(self, number: int, cell: Any) -> bytes:
        if isinstance(cell, str):
            with suppress(UnicodeEncodeError):
                return cell.encode()
            if errors := self._options.errors:
                return cell.encode("utf-16", "surrogatepass").decode("utf-16", errors).encode()
            raise self._fault(
                number,
                "a \\u escape is half of a surrogate pair, as when text is cut within an emoji. "
                f"To put a mark there, give {option('errors', 'replace')}.",
            )
        if isinstance(cell, list | dict):
            reason = f"the text is a list or an object, not a string. {self._describe_columns()}"
            raise self._fault(number, reason)
        # Python writes a missing value as NaN.
        return b"" if cell is None or cell != cell else json.dumps(cell).encode()

    def _describe_columns(self) -> str:
        text = super()._describe_columns()
        if self._source.extension == ".json":
            text += " If the file is one object around a table, save the table as JSON Lines."
        return text

    def _fault(self, number: int, reason: str) -> ValueError:
        unit = "line" if self._held is None else "record"
        return ValueError(f"{self._source.name}, {unit} {number}: {reason}")


def _at(value: Any, path: Path) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _fields(record: Any) -> list[tuple[Path, Any]]:
    """Each field of an object, and then of the objects in it."""
    fields: list[tuple[Path, Any]] = [((), record)]
    for path, value in fields:
        if isinstance(value, dict):
            fields += [((*path, key), inner) for key, inner in value.items()]
    return fields[1:]
