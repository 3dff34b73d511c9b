"""JSON Lines, and a JSON array of records.

Python's `json` says what a record means. pyarrow is five times as fast, but refuses a block in
which a field changes type or holds half an emoji, so such a block is left to Python.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np

from fastvec.files.json_records import Record, records_across_lines, records_on_lines
from fastvec.files.messages import option
from fastvec.files.table import SAMPLE_ROWS, Cells, Path, Rows, TextTable, nested_cells
from fastvec.files.text import Lines

_MOST_FIELDS = 200  # pyarrow stores a cell for each field in each record, present or not.
_ACROSS_LINES = re.compile(r"\s*(\[|\{\s*\n)")


class JsonTable(TextTable):
    def _open(self) -> None:
        self._json = self._import("pyarrow.json")
        layout = _ACROSS_LINES.match(self._read_head())
        self._is_on_lines, self._is_array = not layout, bool(layout and layout[1] == "[")
        self._knows_all_names = False
        self._columns: dict[Path, int] = {}
        self._sampled: Rows = {}
        record = None
        for record in self._records():
            if isinstance(record.value, str):
                self._column(())
            self._learn_keys([record])
            if self.names:
                return
        if record:
            raise ValueError(f"{self._source.name}: no record is a JSON object with a key.")

    def matches(self, name: str) -> list[int]:
        if name not in self.names and not self._knows_all_names:  # A key may first appear late.
            for _ in self.read([], as_text=False, others=True):
                if name in self.names:
                    break
            else:
                self._knows_all_names = True
        return super().matches(name)

    def read(self, columns: Sequence[int], *, as_text: bool, others: bool) -> Iterator[Rows]:
        paths = [self._paths[column] for column in columns]

        def parse(lines: Lines) -> dict[Path, Cells]:
            with suppress(ValueError):
                return self._parse_quickly(lines, types, others)
            records = list(records_on_lines(lines, self._source.name))
            return self._cells(records, paths, as_text, others)

        if self._is_on_lines:
            types = self._types(paths, as_text, others)
            batches = self._map(parse, self._text())
        else:
            batches = (self._cells(list(b), paths, as_text, others) for b in self._record_blocks())
        for batch in batches:
            yield {self._column(path): cells for path, cells in batch.items()}

    def _sample(self) -> Rows:
        if not self._sampled:
            records = list(islice(self._records(), SAMPLE_ROWS))
            self._learn_keys(records)
            for column, path in enumerate(self._paths):
                self._sampled[column] = [_at(value, path) for _, value in records]
        return self._sampled

    def _records(self) -> Iterator[Record]:
        return chain.from_iterable(self._record_blocks())

    def _record_blocks(self) -> Iterator[Iterable[Record]]:
        name = self._source.name
        if self._is_on_lines:
            return (records_on_lines(lines, name) for lines in self._text())
        return records_across_lines(self._text(whole_lines=False), name, is_array=self._is_array)

    def _learn_keys(self, records: Iterable[Record]) -> None:
        for _, value in records:
            for path, _ in _fields(value) if () not in self._columns else ():
                self._column(path)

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
            inferred = [] if as_text else paths.copy()
            if others:
                inferred += [path for path in self._columns if path not in parents | types.keys()]
            for path in inferred:
                try:
                    kind = arrow.array(sample.get(self._columns[path], [])).type
                except (ValueError, TypeError, OverflowError):
                    return {}
                if path in paths and (arrow.types.is_nested(kind) or kind == arrow.null()):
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
        for line, value in records:
            if not (value is None or isinstance(value, dict) or () in self._columns):
                raise ValueError(
                    f"{self._source.name}, line {line}: a record is not a JSON object."
                )
            for path, cell in _fields(value) if others and () not in self._columns else ():
                cells.setdefault(path, []).append(None if isinstance(cell, dict) else cell)
        for path in paths:
            if as_text:
                texts = [self._as_text(line, _at(value, path)) for line, value in records]
                cells[path] = self._arrow.array(texts, self._arrow.string())
            else:
                cells[path] = [_at(value, path) for _, value in records]
        return cells

    def _as_text(self, line: int, cell: Any) -> bytes:
        where = self._source.name
        if isinstance(cell, str):
            try:
                return cell.encode()
            except UnicodeEncodeError:
                if errors := self._options.errors:
                    return cell.encode("utf-16", "surrogatepass").decode("utf-16", errors).encode()
            raise ValueError(
                f"{where}, line {line}: a \\u escape is half of a surrogate pair, as when text is "
                f"cut within an emoji. To put a mark there, give {option('errors', 'replace')}."
            )
        if isinstance(cell, list | dict):
            raise ValueError(
                f"{where}, line {line}: the text is a list or an object, not a string. "
                f"{self._describe_columns()}"
            )
        # Python writes a missing value as NaN.
        return b"" if cell is None or cell != cell else json.dumps(cell).encode()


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
