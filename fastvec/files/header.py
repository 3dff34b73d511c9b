"""Finds the header of a delimited table, which settles its delimiter and where its rows start.

DuckDB's sniffer is not asked, because it drops rows to make a dialect fit: it takes "#1" for a
comment, "'tis" for an opening quote, and everything above a broken last row for a title.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from fastvec.files.table import Options, folded

_DELIMITERS = ",\t;|"
_RECORDS_SEARCHED = 100
# Up to three words that start with a letter and do not end like a sentence, or nothing.
_NAME = re.compile(r"(?:[^\W\d][^\s:=]*(?: [^\s:=]+){0,2}(?<![.!?]))?")


class Record(NamedTuple):
    """A record near the top of the file, as one delimiter cuts it."""

    cells: list[str]
    delimiter: str
    line: int
    next_line: int
    is_spaced: bool  # As in prose, a space follows each delimiter.

    @property
    def width(self) -> int:
        return len(self.cells)

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def names(self, column: str | None) -> bool:
        return column is not None and folded(column) in map(folded, self.cells)

    @property
    def is_lone_name(self) -> bool:
        """One word in lower case, as a title is not."""
        return self.width == 1 and self.cells[0].islower() and self.cells[0].isidentifier()

    @property
    def holds_names(self) -> bool:
        return all(map(_NAME.fullmatch, self.cells))


def find_header(head: str, options: Options, *, prefer_tab: bool) -> Record | None:
    """The header in `head`, the file's start, or the first record if there is said to be none."""
    ranked = []
    for delimiter in options.delimiter or _DELIMITERS:
        records = [record for record in _records(head, delimiter) if record.filled]
        if header := _header_among(records, options):
            rank = (
                options.header_line != 0 and header.names(options.column),
                header.width > 1,
                prefer_tab and delimiter == "\t",
                _agreement(header, records),
                -header.line,
                header.width,
            )
            ranked.append((rank, header))
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def is_doubtful(header: Record, head: str) -> bool:
    """Whether `header` may as well be data, or the title above a table of one column."""
    if header.width > 1 or not header.holds_names:
        return not header.holds_names
    if header.is_lone_name:
        return False
    words = header.cells[0].split()
    below = (r for r in _records(head, header.delimiter) if r.filled and r.line > header.line)
    return any(
        _are_titles([header], other)
        and other.holds_names
        and len(other.cells[0].split()) <= len(words)
        for other in islice(below, 1)
        if other.width == 1
    )


def _header_among(records: list[Record], options: Options) -> Record | None:
    if options.header_line:
        return next((record for record in records if record.line == options.header_line), None)
    if options.header_line == 0 or not records:
        return next(iter(records), None)
    possible = [record for i, record in enumerate(records) if _are_titles(records[:i], record)]
    first, column = records[0], options.column
    if first.width == 1 and (first.names(column) if column else first.is_lone_name):
        # Under the name of a single column, "Good, cheap" is a document and not a second header.
        possible = [record for record in possible if not record.is_spaced]
    if named := [record for record in possible if record.names(options.column)]:
        return max(named, key=lambda record: record.width)
    # Spreadsheets pad a title to the table's width, but fill only its first cell.
    wide = (record for record in possible if any(record.cells[1:]))
    if first.holds_names:
        wide = (record for record in wide if record.holds_names or not record.is_spaced)
    return next((record for record in wide if _agreement(record, records) >= 0.5), first)


def _are_titles(above: list[Record], header: Record) -> bool:
    if above and header.width == 1:
        return header.line > above[-1].next_line  # A blank line sets them apart.
    return all(title.filled < header.filled for title in above)


def _agreement(header: Record, records: list[Record]) -> float:
    """The share of the records below `header` that are as wide."""
    below = [record.width for record in records if record.line > header.line]
    return below.count(header.width) / max(len(below), 1)


def _records(head: str, delimiter: str) -> Iterator[Record]:
    reader = csv.reader(io.StringIO(head), delimiter=delimiter, skipinitialspace=True)
    lines, line = head.split("\n"), 1
    with suppress(csv.Error):  # A cell past the module's size limit ends the search.
        for cells in islice(reader, _RECORDS_SEARCHED):
            is_spaced = 0 < len(cells) - 1 <= lines[line - 1].count(f"{delimiter} ")
            stripped = [cell.strip() for cell in cells]
            yield Record(stripped, delimiter, line, reader.line_num + 1, is_spaced)
            line = reader.line_num + 1
