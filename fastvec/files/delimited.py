"""CSV and TSV."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastvec.files.header import find_header, quote_advice
from fastvec.files.lines import count_lines
from fastvec.files.messages import listing, option
from fastvec.files.quotes import QuoteScan
from fastvec.files.table import Rows, TextTable

# A quote that stays open for longer is taken never to close.
MOST_QUOTED_BYTES = 1 << 27
_MOST_BLOCK_BYTES = 2**31 - 1  # pyarrow's limit.
_SPARE_CHARACTERS = bytes([*range(31, 13, -1), *range(8, 0, -1)])
_SIGNS = {
    "standard": "quotes enclose cells, as pandas and spreadsheets write them",
    "backslash": "backslashes escape quotes",
    "none": "each line is a row",
}


class _Records(NamedTuple):
    """A block of whole records under one quoting."""

    scan: QuoteScan
    quoting: str
    delimiter: str  # As it stands in the scan.
    stand_ins: dict[str, str]  # For characters of the file.
    first_line: int
    fault_line: int  # Of a wrong quote after these records, or 0.
    has_quote: bool

    @property
    def nbytes(self) -> int:
        return len(self.scan.records)


class _BrokenRow(ValueError):
    """The line of a row that is not valid under the quoting that was tried, and the reason."""


class DelimitedTable(TextTable):
    _settled: str | None = None

    def _open(self) -> None:
        self._csv = self._import("pyarrow.csv")
        self._head, self._quote = self._read_head(), self._options.quote or '"'
        if header := find_header(self._head, self._source, self._options):
            has_names = self._options.header_line != 0
            self._header, self._first_line = header, header.next_line if has_names else 1
            for number, name in enumerate(header.cells, 1):
                self._add_column(name if has_names else str(number))
            # Much TSV is never quoted, but a comma in text needs quotes.
            self._may_be_unquoted = header.delimiter not in ",;"

    def read(self, columns: Sequence[int], *, as_text: bool, others: bool) -> Iterator[Rows]:
        wanted = range(len(self.names)) if others else sorted(set(columns))
        parse = partial(self._parse, columns=wanted, nulls=not as_text)
        try:
            yield from self._map(parse, self._records())
        except _BrokenRow as fault:
            line, reason = fault.args
            where = f"{self._source.name}, line {line}"
            raise ValueError(f"{where}: {reason}. {self._describe_columns()}") from None

    def _records(self) -> Iterator[_Records]:
        """Every record. The quoting is settled at the first block where it matters."""
        quoting, line = self._options.quoting, self._first_line
        if quoting is None:
            for block in self._cut("standard", line):
                if self._depends_on_quoting(block):
                    break
                yield block
            else:
                return
            line = block.first_line
            quoting = self._settled = self._settled or self._settle_quoting(line)
        yield from self._cut(quoting, line)

    def _depends_on_quoting(self, block: _Records) -> bool:
        """Whether a quoting that the file may yet have would give other cells."""
        if self._may_be_unquoted and block.scan.has_quoted_edge:
            try:
                self._parse(next(self._cut("none", block.first_line)), [0])
            except _BrokenRow:
                self._may_be_unquoted = False
        is_unclear = self._may_be_unquoted and block.has_quote
        return is_unclear or block.scan.has_escape or block.fault_line > 0

    def _settle_quoting(self, line: int) -> str:
        """The one quoting for the records from `line` on."""
        rivals: dict[str, int] = {}  # The first block that speaks for each.
        for block in self._cut("standard", line):
            if block.fault_line or block.scan.has_escaped_mark:
                rivals.setdefault("backslash", block.first_line)
            if self._may_be_unquoted and (block.fault_line or block.scan.has_quoted_edge):
                rivals.setdefault("none", block.first_line)

        # The readings go on side by side until one is left, which is most often at once.
        start = min(rivals.values(), default=line)
        readings = {q: self._cut(q, start) for q in ("standard", *sorted(rivals))}
        rows, faults = dict.fromkeys(readings, 0), {}
        while readings and len(rows) > 1:
            for quoting, reading in list(readings.items()):
                try:
                    rows[quoting] += len(self._parse(next(reading), [0])[0])
                except StopIteration:
                    del readings[quoting]
                except _BrokenRow as fault:
                    del readings[quoting], rows[quoting]
                    faults[quoting] = fault.args[0]
        if not rows:  # The reading that gets furthest shows the real fault.
            return max(faults, key=faults.__getitem__)
        quoting = next(iter(rows))
        if rows.get("none", rows[quoting]) != rows[quoting]:
            advice = (f"If {_SIGNS[valid]}, give {option('quoting', valid)}." for valid in rows)
            raise ValueError(
                f"{self._source.name} is valid with and without quoting, and has other rows in "
                f"each case. {' '.join(advice)}"
            )
        return quoting

    def _cut(self, quoting: str, line: int) -> Iterator[_Records]:
        """Blocks of the records from `line` on, up to the first wrong quote."""
        held, open_bytes = bytearray(), 0
        for data, numbers in self._text():
            if numbers.stop <= line:
                continue
            if numbers.start < line:
                data = data.split(b"\n", line - numbers.start)[-1]
            if held:
                held += data
            else:
                held = data
            if len(held) < min(2 * open_bytes, MOST_QUOTED_BYTES):  # A long cell has few scans.
                continue
            block, held = self._scan(held, quoting, line, MOST_QUOTED_BYTES)
            yield block
            if block.fault_line:
                return
            line, open_bytes = numbers.stop - count_lines(held), len(held)
        if held:
            yield self._scan(held, quoting, line, 0)[0]

    def _scan(
        self, data: bytearray, quoting: str, line: int, most_open: int
    ) -> tuple[_Records, bytearray]:
        """The whole records in `data`, and the rest, which may be `most_open` bytes long."""
        # Unused characters stand in for what pyarrow cannot take: a delimiter beyond ASCII, none
        # at all, and a NUL, after which some versions miss a quote.
        spare = (chr(byte) for byte in _SPARE_CHARACTERS if byte not in data)
        delimiter, stand_ins = self._header.delimiter, {}
        if len(self.names) == 1:
            delimiter = next(spare, "\x1f")
        elif not delimiter.isascii():
            delimiter = stand_ins[self._header.delimiter] = next(spare, "\x1f")
        if 0 in data:
            stand_ins["\0"] = next(spare, "\0")
        for written, used in stand_ins.items():
            data = data.replace(written.encode(), used.encode())
        quote = 0 if quoting == "none" else ord(self._quote)
        scan = QuoteScan(data, ord(delimiter), quote, quoting == "backslash")
        rest, fault_line = data[scan.end :], 0
        for written, used in stand_ins.items():
            rest = rest.replace(used.encode(), written.encode())
        if scan.is_broken or len(rest) > most_open:
            fault_line = line + data.count(b"\n", 0, max(scan.opened, scan.end))
        return _Records(scan, quoting, delimiter, stand_ins, line, fault_line, quote in data), rest

    def _parse(self, block: _Records, columns: Sequence[int], nulls: bool = False) -> Rows:
        """The cells of `columns`. With `nulls`, an empty one is null."""
        read = partial(self._read_csv, block, list(map(str, columns)), nulls)
        table, padded = read(block.scan.records)
        if padded:
            more, _ = read("\n".join(["", *(text for _, text in padded), ""]).encode())
            places, added = [place for place, _ in padded], len(table) + np.arange(len(more))
            order = np.insert(np.arange(len(table)), places, added)
            table = self._arrow.concat_tables([table, more]).take(order)
        if block.fault_line:
            quote = "a double quote" if self._quote == '"' else "a quote"
            raise _BrokenRow(
                block.fault_line,
                f"a cell starts with {quote} but does not end with one. If quotes are "
                f"ordinary text in this file, give {option('quoting', 'none')}",
            )
        cells = table.columns
        for written, used in block.stand_ins.items():
            replace = self._import("pyarrow.compute").replace_substring
            cells = [replace(column, used, written) for column in cells]
        return dict(zip(columns, cells, strict=True))

    def _read_csv(
        self, block: _Records, names: list[str], nulls: bool, data: Any
    ) -> tuple[Any, list[tuple[int, str]]]:
        """A pyarrow table, and the place and text of each row that had delimiters to spare."""
        odd, padded = [], []

        def on_wrong_width(row: Any) -> str:
            odd.append(row)
            spare = row.actual_columns - row.expected_columns
            if spare > 0 and row.text.endswith(block.delimiter * spare):
                padded.append((row.number - 1 - len(odd), row.text[:-spare]))
            elif row.text.strip(" \t"):  # A line of spaces is no more a row than an empty one.
                return "error"
            return "skip"

        reading = self._csv.ReadOptions(
            use_threads=False,
            block_size=min(len(data) + 1, _MOST_BLOCK_BYTES),
            column_names=list(map(str, range(len(self.names)))),
            skip_rows=1,  # An empty line, or a cell's U+FEFF would pass for a byte-order mark.
        )
        parsing = self._csv.ParseOptions(
            delimiter=block.delimiter,
            quote_char=block.quoting != "none" and self._quote,
            escape_char=block.quoting == "backslash" and "\\",
            newlines_in_values=True,
            ignore_empty_lines=len(self.names) > 1,
            invalid_row_handler=on_wrong_width,
        )
        converting = self._csv.ConvertOptions(
            check_utf8=False,
            include_columns=names,
            column_types=dict.fromkeys(names, self._arrow.string()),
            null_values=[""],
            strings_can_be_null=nulls,
        )
        try:
            table = self._csv.read_csv(self._arrow.BufferReader(data), reading, parsing, converting)
        except self._arrow.ArrowInvalid as error:
            if odd:
                raise self._wrong_width(block, odd[-1]) from None
            raise _BrokenRow(block.first_line, f"the rows from here on fail ({error})") from None
        return table, padded

    def _wrong_width(self, block: _Records, row: Any) -> _BrokenRow:
        # pyarrow numbers records, which is not what an editor shows once a cell has a line break.
        data = block.scan.records.tobytes()
        start = max(data.find(f"\n{row.text}\n".encode()), 0)
        line = block.first_line + data.count(b"\n", 0, start)
        if row.actual_columns < row.expected_columns:
            return _BrokenRow(line, "this row has too few cells")
        return _BrokenRow(
            line, "this row has too many cells; one that holds the delimiter needs quotes"
        )

    def _describe_columns(self) -> str:
        text = super()._describe_columns()
        if self._options.header_line == 0:
            text += f" If each whole line is a document, give {option('format', 'lines')}."
        elif self._options.header_line is None:
            text = (
                f"The columns on line {self._header.line} are {listing(self.names)}. If that is "
                "not the header, give its line, or 0 for none, as --header-line (header_line= in "
                "Python)."
            )
        return text + quote_advice(self._head, self._options)
