"""CSV and TSV."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fastvec.files.header import find_header, is_doubtful
from fastvec.files.messages import listing, option
from fastvec.files.pieces import Piece, Run, TextTable
from fastvec.files.quotes import end_of_records
from fastvec.files.table import literal

_DOUBLED_QUOTES = """quote = '"', escape = '"'"""
_BACKSLASHED_QUOTES = """quote = '"', escape = '\\'"""
_NO_QUOTES = "quote = '', escape = ''"

# In a table of one column, a comma is part of the text.
_NO_DELIMITER = "\x1f"
# A quote that stays open for longer is taken never to close.
MOST_QUOTED_BYTES = 1 << 27

_LINE_OF_SPACES = re.compile(rb"^[ \t]+$", re.MULTILINE)
_FAULTS = {
    "MISSING COLUMNS": "this row has too few cells",
    "TOO MANY COLUMNS": "this row has too many cells; one that holds the delimiter needs quotes",
    "UNQUOTED VALUE": "a cell starts with a double quote but does not end with one",
}


class _BrokenRow(ValueError):
    pass


class DelimitedTable(TextTable):
    def _open(self) -> None:
        name, options, head = self._source.name, self._options, self._head()
        header = find_header(head, options, prefer_tab=self._source.extension == ".tsv")
        if header is None:
            if head.strip():
                raise ValueError(f"{name} has no header on line {options.header_line or 1}.")
            self.names = []
            return
        if options.header_line is None and options.column is None and is_doubtful(header, head):
            raise ValueError(
                f"{name}, line {header.line}: cannot tell whether {listing(header.cells)} is the "
                f"header. Name the column of text with --column (column= in Python) or, if the "
                f"table has no header, give {option('header_line', 0)}."
            )
        self._header = header
        if options.header_line == 0:
            self.names, self._first_line = [str(i + 1) for i in range(header.width)], 1
        else:
            self.names, self._first_line = header.cells, header.next_line
        self._delimiter = header.delimiter if header.width > 1 else _NO_DELIMITER
        self._quoting = _DOUBLED_QUOTES
        if '\\"' in head:
            self._try_backslashes()

    def _try_backslashes(self) -> None:
        """Spark and MySQL write a quote as \\", but in other files that is the end of a path."""
        for self._quoting in (_DOUBLED_QUOTES, _BACKSLASHED_QUOTES):
            with suppress(_BrokenRow):
                self._sample("c0")
                return
        self._quoting = _DOUBLED_QUOTES

    def _text(self, column: int) -> str:
        return f"c{column}"

    def _describe_columns(self) -> str:
        if self._options.header_line == 0:
            hint = f"If each whole line is a document, give {option('format', 'lines')}."
            return f"{super()._describe_columns()} {hint}"
        if self._options.header_line is not None:
            return super()._describe_columns()
        return (
            f"The columns on line {self._header.line} are {listing(self.names)}. If that is not "
            f"the header, give its line, or 0 for none, as --header-line (header_line= in Python)."
        )

    def _pieces(self, size: int) -> Iterator[Piece]:
        held: list[bytes] = []
        first_line = next_line = self._first_line
        open_bytes = 0
        for data, line, lines in self._lines(size):
            if line + lines <= first_line:
                continue
            held.append(data.split(b"\n", first_line - line)[-1] if line < first_line else data)
            next_line = line + lines
            if sum(map(len, held)) < 2 * open_bytes:  # A long cell is searched few times.
                continue
            data = held[0] if len(held) == 1 else b"".join(held)
            end = self._end_of_records(data) or (len(data) if len(data) > MOST_QUOTED_BYTES else 0)
            rest = data[end:]
            held, open_bytes = [rest] if rest else [], len(rest)
            if end:
                rest_line = next_line - _count_lines(rest)
                yield Piece(data[:end] if rest else data, first_line, rest_line - first_line)
                first_line = rest_line
        if held:
            yield Piece(b"".join(held), first_line, next_line - first_line)

    def _end_of_records(self, data: bytes) -> int:
        escapes = self._quoting == _BACKSLASHED_QUOTES
        return end_of_records(data, self._delimiter, backslash_escapes=escapes)

    def _parse(self, piece: Piece, file: str, run: Run, cursor: Any) -> list[Any]:
        if self._delimiter != "\t" or b'"' not in piece.data:
            return self._parse_as(self._quoting, piece, file, run, cursor)
        # Much TSV is never quoted. Read as if it were, a stray quote would swallow rows.
        try:
            quoted = self._parse_as(self._quoting, piece, file, run, cursor)
        except _BrokenRow:
            with suppress(_BrokenRow):
                return self._parse_as(_NO_QUOTES, piece, file, run, cursor)
            raise
        if (rows := sum(map(len, quoted))) < piece.lines and self._has_tabs_for_more(piece, rows):
            with suppress(_BrokenRow):
                return self._parse_as(_NO_QUOTES, piece, file, run, cursor)
        return quoted

    def _has_tabs_for_more(self, piece: Piece, rows: int) -> bool:
        return piece.data.count(b"\t") >= (rows + 1) * (len(self.names) - 1)

    def _parse_as(self, quoting: str, piece: Piece, file: str, run: Run, cursor: Any) -> list[Any]:
        columns = ", ".join(f"c{column}: 'VARCHAR'" for column in range(len(self.names)))
        room = len(piece.data) + 1024
        dialect = (
            f"{file}, auto_detect = false, header = false, columns = {{{columns}}}, {quoting}, "
            f"delim = {literal(self._delimiter)}, new_line = '\\n', parallel = false, "
            f"max_line_size = {room}, buffer_size = {room}"
        )
        try:
            batches = run(f"read_csv({dialect})")
        except self._errors:
            rejects = self._rejects(piece, dialect, cursor)
            for position, kind, text in rejects:
                if text.strip(" \t\n"):  # A line of spaces is no more a row than an empty one.
                    raise self._broken_row(piece, position, kind) from None
            if not rejects:
                raise
            batches = run(f"read_csv({dialect}, ignore_errors = true)")
        # DuckDB drops a last record whose quote is still open, and says nothing.
        if quoting != _NO_QUOTES and (end := self._end_of_records(piece.data)) < len(piece.data):
            raise self._broken_row(piece, end, "UNQUOTED VALUE")
        return batches

    def _rejects(self, piece: Piece, dialect: str, cursor: Any) -> list[tuple[int, str, str]]:
        """The first rows that DuckDB cannot read: each one's position, fault and text."""
        # Enough to get past the lines of spaces, which are rejected once for each missing cell.
        most = len(_LINE_OF_SPACES.findall(piece.data)) * len(self.names) + 1
        with cursor.cursor() as own:
            rows = f"read_csv({dialect}, store_rejects = true, rejects_limit = {most})"
            own.execute(f"SELECT count(c0) FROM {rows}").fetchall()
            return own.execute(
                "SELECT line_byte_position, error_type, csv_line FROM reject_errors ORDER BY 1"
            ).fetchall()

    def _broken_row(self, piece: Piece, position: int, kind: str) -> ValueError:
        # DuckDB numbers records, which is not what an editor shows once a cell has a line break.
        # Its position may be that of the line ends before the row.
        start = len(piece.data) - len(piece.data[max(position - 1, 0) :].lstrip(b"\n"))
        line = piece.first_line + piece.data.count(b"\n", 0, start)
        reason = _FAULTS.get(kind, "this row cannot be read")
        return _BrokenRow(f"{self._source.name}, line {line}: {reason}. {self._describe_columns()}")


def _count_lines(data: bytes) -> int:
    return data.count(b"\n") + (data[-1:] not in (b"", b"\n"))
