"""CSV and TSV."""

from typing import NamedTuple

from fastvec.files.header import find_header
from fastvec.files.messages import listing, option
from fastvec.files.quotes import unclosed_quote
from fastvec.files.table import MAX_RECORD_BYTES, TOO_LONG, Table, file_arguments, literal
from fastvec.files.text import read_lines

_DOUBLED_QUOTES = """quote = '"', escape = '"'"""
_BACKSLASHED_QUOTES = """quote = '"', escape = '\\'"""
_NO_QUOTES = "quote = '', escape = ''"

# In a table of one column, a comma is part of the text.
_NO_DELIMITER = "\x1f"
_HEAD_BYTES = 100_000
_MOST_REJECTS = 10_000

_FAULTS = {
    "MISSING COLUMNS": "this row has too few cells",
    # DuckDB says this too of a row that is over twice the limit.
    "TOO MANY COLUMNS": f"this row has too many cells, or is {TOO_LONG}",
    "UNQUOTED VALUE": "a cell starts with a double quote but does not end with one",
    "LINE SIZE OVER MAXIMUM": f"this row is {TOO_LONG}, or a quote in it never closes",
}


class _Fault(NamedTuple):
    kind: str
    position: int  # Of the row's first byte, counted from 1.


class DelimitedTable(Table):
    def _open(self) -> None:
        name, options = self._source.name, self._options
        self._plain, self._has_crlf = self._plain_text()
        with self._plain.open() as file:
            head = file.read(_HEAD_BYTES).decode(errors="ignore")  # It may end within a character.
        header = find_header(head, options, prefer_tab=self._source.extension == ".tsv")
        if header is None:
            if head.strip():
                raise ValueError(f"{name} has no header on line {options.header_line or 1}.")
            self.names = []
            return
        if options.header_line is None and options.column is None and header.reads_like_data():
            raise ValueError(
                f"{name}, line {header.line}: cannot tell whether {listing(header.cells)} is a "
                f"header. If it is, name the column of text with --column (column= in Python). "
                f"If the table has none, give {option('header_line', 0)}."
            )
        self._header = header
        if options.header_line == 0:
            self.names, self._skip = [str(i + 1) for i in range(header.width)], 0
        else:
            self.names, self._skip = header.cells, header.records_above + 1
        self._delimiter = header.delimiter if header.width > 1 else _NO_DELIMITER
        self._quoting = _DOUBLED_QUOTES
        self._skips_blank_rows = False
        if self._delimiter == "\t" and self._quotes_are_text():
            self._quoting = _NO_QUOTES
        elif fault := self._unclosed_quote(self._quoting):
            self._recover(self._broken_row(fault), 0)

    def _quotes_are_text(self) -> bool:
        """Much TSV is never quoted. Read as if it were, a stray quote would swallow rows."""
        if not any(b'"' in block.data for block in read_lines(self._plain, "utf-8")):
            return False
        lines = self._survey(_NO_QUOTES)
        return isinstance(lines, int) and self._survey(_DOUBLED_QUOTES) != lines

    def _rows(self) -> str:
        careful = ", ignore_errors = true" if self._skips_blank_rows else ""
        return f"read_csv({self._dialect(self._quoting)}{careful})"

    def _dialect(self, quoting: str) -> str:
        columns = ", ".join(f"c{column}: 'VARCHAR'" for column in range(len(self.names)))
        return (
            f"{file_arguments(self._plain)}, compression = 'none', auto_detect = false, "
            f"header = false, skip = {self._skip}, columns = {{{columns}}}, {quoting}, "
            f"delim = {literal(self._delimiter)}, "
            f"max_line_size = {MAX_RECORD_BYTES}, buffer_size = {MAX_RECORD_BYTES}, "
            # In parallel DuckDB guesses where rows start, and a line break in a cell can fool it.
            f"parallel = false"
        )

    def _text(self, column: int) -> str:
        return f"replace(c{column}, chr(13), '')" if self._has_crlf else f"c{column}"

    def _describe_columns(self) -> str:
        if self._options.header_line is not None:
            return super()._describe_columns()
        return (
            f"The columns on line {self._header.line} are {listing(self.names)}. If that is not "
            f"the header, give its line, or 0 for none, as --header-line (header_line= in Python)."
        )

    def _recover(self, error: Exception, rows_read: int) -> None:
        if self._skips_blank_rows:
            return super()._recover(error, rows_read)
        fault = self._survey(self._quoting)
        if isinstance(fault, _Fault):
            # Spark and MySQL write \" for a quote. Rows already read would not have been undone.
            if rows_read or isinstance(self._survey(_BACKSLASHED_QUOTES), _Fault):
                raise self._broken_row(fault) from None
            self._quoting = _BACKSLASHED_QUOTES
        self._skips_blank_rows = True

    def _survey(self, quoting: str) -> int | _Fault:
        """The number of rows under `quoting`, or the first broken one. A line of spaces is none."""
        try:
            with self._connection.cursor() as cursor:
                scan = (
                    f"read_csv({self._dialect(quoting)}, "
                    f"store_rejects = true, rejects_limit = {_MOST_REJECTS})"
                )
                ((rows, _),) = cursor.execute(f"SELECT count(*), count(c0) FROM {scan}").fetchall()
                rejects = cursor.execute(
                    "SELECT error_type, line_byte_position, csv_line FROM reject_errors ORDER BY 2"
                ).fetchall()
        except self._duckdb_error as error:
            super()._recover(error, 0)
        for count, (kind, position, line) in enumerate(rejects, 1):
            if line.strip() or count == _MOST_REJECTS:
                return _Fault(kind, position)
        return self._unclosed_quote(quoting) or rows

    def _unclosed_quote(self, quoting: str) -> _Fault | None:
        if quoting == _NO_QUOTES:
            return None
        escapes = quoting == _BACKSLASHED_QUOTES
        position = unclosed_quote(self._plain.path, self._delimiter, backslash_escapes=escapes)
        return None if position is None else _Fault("UNQUOTED VALUE", position + 1)

    def _broken_row(self, fault: _Fault) -> ValueError:
        # DuckDB numbers records, which is not what an editor shows once a cell has a line break.
        line, position = 0, fault.position
        for data, starts, ends in read_lines(self._plain, "utf-8"):
            # The position may be that of the line ends before the row.
            later = ((ends >= position) & (ends > starts)).nonzero()[0]
            if len(later):
                line += later[0] + 1
                break
            line, position = line + len(starts), position - len(data)
        reason = _FAULTS.get(fault.kind, "this row cannot be read")
        return ValueError(f"{self._source.name}, line {line}: {reason}. {self._describe_columns()}")
