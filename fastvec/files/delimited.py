"""CSV and TSV."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from fastvec.files.header import find_header, is_too_short, quote_advice
from fastvec.files.lines import count_lines
from fastvec.files.messages import listing, option
from fastvec.files.quotes import QuoteScan
from fastvec.files.table import HEAD_BYTES, Rows, TextTable

# A quote that stays open for longer is taken never to close.
MOST_QUOTED_BYTES = 1 << 27
_NOT_UTF8 = b"\xff"  # The scan's delimiter where the real one is beyond ASCII, or there is none.
_CONTROLS = bytes([*range(31, 13, -1), *range(8, 0, -1)])
_SIGNS = {
    "standard": "quotes enclose cells, as pandas and spreadsheets write them",
    "backslash": "backslashes escape quotes",
    "none": "each line is a row",
}


class _Block(NamedTuple):
    """Whole rows under one quoting."""

    scan: QuoteScan
    quoting: str
    first_line: int
    fault_line: int  # Of a wrong quote or width after these rows, or 0.

    @property
    def nbytes(self) -> int:
        return len(self.scan.records)


class DelimitedTable(TextTable):
    def _open(self) -> None:
        options = self._options
        self._csv, self._quote = self._import("pyarrow.csv"), options.quote or '"'
        self._trials: dict[str, tuple[int, _Block]] = {}  # Rows and last block, by quoting.
        self._has_escape = self._spans_lines = False  # In any trial.
        for size in (HEAD_BYTES, 1 << 22, MOST_QUOTED_BYTES):
            self._head = self._read_head(size)
            if not is_too_short(self._head, options):
                break
        if header := find_header(self._head, self._source, options):
            has_names = options.header_line != 0
            self._header, self._first_line = header, header.next_line if has_names else 1
            for number, name in enumerate(header.cells, 1):
                self._add_column(name if has_names else str(number))
            is_plain = header.width > 1 and header.delimiter.isascii()
            self._delimiter = header.delimiter.encode() if is_plain else _NOT_UTF8
            # Much TSV is never quoted, but a comma in text needs quotes.
            is_quoted = has_names and header.text.startswith(self._quote)
            self._may_be_unquoted = header.delimiter not in ",;" and not is_quoted

    def read(self, columns: Sequence[int], *, as_text: bool, others: bool) -> Iterator[Rows]:
        wanted = range(len(self.names)) if others else sorted(set(columns))
        return self._map(partial(self._parse, columns=wanted, nulls=not as_text), self._blocks())

    def _blocks(self) -> Iterator[_Block]:
        """Every row. The quoting is settled at the first block where it matters."""
        quoting = self._options.quoting
        for block in self._cut(quoting or "standard", self._first_line):
            if not quoting and self._depends_on_quoting(block):
                quoting = self._settle_quoting()
            if quoting not in (None, block.quoting):
                yield from self._cut(quoting, block.first_line)
                return
            yield block

    def _depends_on_quoting(self, block: _Block) -> bool:
        scan = block.scan
        if block.fault_line or scan.has_escape:
            return True
        # A cell of several lines most often rules out "none" at once, which saves a pass.
        is_quoted = self._may_be_unquoted and scan.opened >= 0
        return is_quoted and (not scan.spans_lines or self._fits("none"))

    def _fits(self, quoting: str) -> bool:
        """Whether the whole file is valid under `quoting`. Most wrong ones fail at once."""
        if quoting == "none" and not self._may_be_unquoted:
            return False
        if quoting not in self._trials:
            rows = 0
            for block in self._cut(quoting, self._first_line):
                rows += block.scan.rows
                self._has_escape |= block.scan.has_escape
                self._spans_lines |= block.scan.spans_lines
            self._trials[quoting] = rows, block
        return not self._trials[quoting][1].fault_line

    def _settle_quoting(self) -> str:
        """The first valid quoting. Unless commas or semicolons vouch for it, all must agree."""
        is_standard = self._fits("standard")
        # In one column, a line that ends in a backslash would always make a second reading.
        rivals = {"backslash": self._has_escape and len(self.names) > 1, "none": self._spans_lines}
        quotings = ["standard"] if is_standard else []
        for quoting, may_differ in rivals.items():
            if (not is_standard or (may_differ and self._may_be_unquoted)) and self._fits(quoting):
                quotings.append(quoting)
        if not quotings:  # The reading that gets furthest shows the real fault.
            blocks = (self._trials[q][1] for q in _SIGNS if q in self._trials)
            raise self._fault(max(blocks, key=lambda block: block.fault_line))
        if len({self._trials[quoting][0] for quoting in quotings}) > 1:
            advice = (f"If {_SIGNS[q]}, give {option('quoting', q)}." for q in quotings)
            raise ValueError(
                f"{self._source.name} is valid under more than one quoting, and has other rows in "
                f"each case. {' '.join(advice)}"
            )
        return quotings[0]

    def _cut(self, quoting: str, line: int) -> Iterator[_Block]:
        """Blocks of the rows from `line` on, up to the first fault."""
        quote = 0 if quoting == "none" else ord(self._quote)

        def scan_held(most_open: int) -> _Block:
            width, backslashes = len(self.names), quoting == "backslash"
            scan = QuoteScan(held, width, ord(self._delimiter), quote, backslashes)
            is_fault = scan.is_broken or len(held) - scan.end > most_open
            place = scan.end if scan.wrong_width else max(scan.opened, scan.end)
            return _Block(scan, quoting, line, line + count_lines(held[:place]) if is_fault else 0)

        held, open_bytes = bytearray(), 0
        for data, numbers in self._text():
            if numbers.start < line:
                data = data.split(b"\n", line - numbers.start)[-1]
            if self._delimiter == _NOT_UTF8 and len(self.names) > 1:
                data = data.replace(self._header.delimiter.encode(), _NOT_UTF8)
            if held:
                held += data
            else:
                held = data
            if len(held) > min(2 * open_bytes, MOST_QUOTED_BYTES):  # A long cell has few scans.
                yield (block := scan_held(MOST_QUOTED_BYTES))
                if block.fault_line:
                    return
                held = held[block.scan.end :]
                line, open_bytes = numbers.stop - count_lines(held), len(held)
        if held:
            yield scan_held(0)

    def _parse(self, block: _Block, columns: Sequence[int], nulls: bool) -> Rows:
        """The cells of `columns`. With `nulls`, an empty one is null."""
        if block.fault_line:
            raise self._fault(block)
        # Unused characters stand in for a delimiter beyond ASCII, and for a NUL, after which
        # older versions of pyarrow miss a quote.
        data, delimiter, stand_ins = block.scan.records, self._header.delimiter, {}
        spare = (chr(byte) for byte in _CONTROLS if byte not in data)
        if self._delimiter == _NOT_UTF8:
            delimiter = next(spare, "\x1f")
            if len(self.names) > 1:
                stand_ins[delimiter] = self._header.delimiter
                data = data.replace(_NOT_UTF8, delimiter.encode())
        if 0 in data:
            stand_ins[used := next(spare, "\0")] = "\0"
            data = data.replace(b"\0", used.encode())
        names = list(map(str, columns))
        reading = self._csv.ReadOptions(
            use_threads=False,
            block_size=min(len(data) + 1, 2**31 - 1),
            column_names=list(map(str, range(len(self.names)))),
            skip_rows=1,  # An empty line, or a cell's U+FEFF would pass for a byte-order mark.
        )
        parsing = self._csv.ParseOptions(
            delimiter=delimiter,
            quote_char=block.quoting != "none" and self._quote,
            escape_char=block.quoting == "backslash" and "\\",
            newlines_in_values=True,
            ignore_empty_lines=False,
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
            where = f"{self._source.name}, line {block.first_line}"
            raise ValueError(f"{where}: the rows from here on cannot be read.") from error
        cells = table.columns
        for used, written in stand_ins.items():
            replace = self._import("pyarrow.compute").replace_substring
            cells = [replace(column, used, written) for column in cells]
        return dict(zip(columns, cells, strict=True))

    def _fault(self, block: _Block) -> ValueError:
        if not block.scan.wrong_width:
            reason = (
                f"a cell starts with a {'double ' * (self._options.quote is None)}quote but does "
                "not end with one. If quotes are ordinary text in this file, give "
                + option("quoting", "none")
            )
        elif block.scan.wrong_width < len(self.names):
            reason = "this row has too few cells"
        else:
            reason = "this row has too many cells; one that holds the delimiter needs quotes"
        where = f"{self._source.name}, line {block.fault_line}"
        return ValueError(f"{where}: {reason}. {self._describe_columns()}")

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
