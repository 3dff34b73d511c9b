"""Finds the header of a delimited table, which settles its delimiter and where its rows start."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from fastvec.files.messages import listing, option
from fastvec.files.options import Options
from fastvec.files.sources import Source
from fastvec.files.table import TEXT_NAMES, folded, is_text

_DELIMITERS = ",\t;|"
_RECORDS_SEARCHED = 100
_RECORDS_GLANCED_AT = 8
# Up to three words that start with a letter and do not end like a sentence, or nothing.
_NAME = re.compile(r"(?:[^\W\d][^\s:=]*(?: [^\s:=]+){0,2}(?<![.!?]))?")
_USUAL_NAMES = TEXT_NAMES | {"address", "company", "headline", "line", "name", "title", "word"}
_QUOTED = re.compile(r'"[^"]*"')
_SINGLE_QUOTED = re.compile(r"(?:^|[,;\t|])'[^']*+(?:''[^']*+)*+'(?:$|[,;\t|])", re.MULTILINE)


class Record(NamedTuple):
    """A record near the top of the file, as one delimiter cuts it."""

    cells: list[str]
    delimiter: str
    line: int
    next_line: int
    text: str

    @property
    def width(self) -> int:
        return len(self.cells)

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_spaced(self) -> bool:
        """Whether a space follows each delimiter, as in prose."""
        return 0 < self.width - 1 <= self.text.count(f"{self.delimiter} ")

    @property
    def holds_names(self) -> bool:
        return all(_NAME.fullmatch(cell) and (not cell or is_text(cell)) for cell in self.cells)

    @property
    def is_usual_name(self) -> bool:
        """Whether its one filled cell is like "Review Text", "reviewText" or "clean_text"."""
        name = folded(re.sub("(?<=[a-z])(?=[A-Z])", "_", "".join(self.cells)))
        words = name.split() if " " in name else name.split("_")[-1:]
        return self.filled == 1 and _USUAL_NAMES.issuperset(words)

    def names(self, columns: tuple[str, ...]) -> bool:
        return bool(columns) and folded(columns[0]) in map(folded, self.cells)

    def heads_one_column(self, columns: tuple[str, ...]) -> bool:
        return self.width == 1 and (self.names(columns) if columns else self.is_usual_name)


def find_header(head: str, source: Source, options: Options) -> Record | None:
    """The header in `head`, the file's start, or the first record if there is said to be none.

    A file with no record has none. Where the choice is not clear, the error names the option.
    """
    # For one column any delimiter will do, so the usual one is always tried.
    usual = "\t" if source.extension == ".tsv" else ","
    delimiters = options.delimiter or [usual, *(d for d in _DELIMITERS if d != usual and d in head)]
    if header := _plain_header(head, options):
        return header
    ranked = []
    for delimiter in delimiters:
        records = list(_records(head, delimiter, options, _RECORDS_SEARCHED))
        if header := _header_among(records, options):
            rank = (
                options.header_line != 0 and header.names(options.columns),
                header.width > 1 and delimiter in _QUOTED.sub("", header.text),
                delimiter == usual == "\t",
                _agreement(header, records),
                -header.line,
                header.width if options.header_line != 0 else -header.is_spaced,
            )
            ranked.append((rank, header, records[0]))
    if not ranked:
        if head.strip():
            raise ValueError(f"{source.name} has no header on line {options.header_line or 1}.")
        return None
    rank, header, first = max(ranked, key=lambda entry: entry[0])
    is_one_line = header.next_line == header.line + 1
    if not (is_one_line or any(_records(header.text, header.delimiter, options, 1, strict=True))):
        raise ValueError(
            f"{source.name}, line {header.line}: a cell starts with a quote but does not end with "
            f"one. If quotes are ordinary text in this file, give {option('quoting', 'none')}, and "
            f"if backslashes escape them, {option('quoting', 'backslash')}."
        )
    tied = [other.delimiter for other_rank, other, _ in ranked if other_rank == rank]
    if header.width > 1 and len(tied) > 1:
        raise ValueError(
            f"{source.name}: any of {listing(tied)} may stand between the cells. Name the one "
            f"that does, as in {option('delimiter', tied[-1])}."
        )
    if options.header_line is None and (doubt := _in_doubt(header, first, options.columns)):
        advice = "" if options.columns else "name the column with --column (column= in Python) or "
        raise ValueError(
            f"{source.name}, line {doubt.line}: cannot tell whether {listing(doubt.cells)} is the "
            f"header. If the table has none, give {option('header_line', 0)}. Otherwise {advice}"
            f"give the header's line, as in {option('header_line', doubt.line)}."
            f"{quote_advice(head, options)}"
        )
    return header if header.width > 1 else header._replace(delimiter=delimiters[0])


def is_too_short(head: str, options: Options) -> bool:
    """Whether `head` ends before the header's line, or within a first row that gives the width."""
    if options.header_line != 0 or options.quoting == "none":
        return head.count("\n") < (options.header_line or 0)
    quote = re.escape(options.quote or '"')
    closed = rf"[^{quote}\n]++|(?<=\w){quote}|{_quoted_cell(quote, escapes=True)}"
    return bool(re.match(rf"\s*+(?:{closed})*+{quote}", head))


def quote_advice(head: str, options: Options) -> str:
    """A sentence to end an error with, if the file seems to be quoted with apostrophes."""
    if options.quote is None and _SINGLE_QUOTED.search(head):
        return " If cells are enclosed in single quotes, give " + option("quote", "'") + "."
    return ""


def _plain_header(head: str, options: Options) -> Record | None:
    """The first line, if it is plainly the header. The search costs more than a small file."""
    line = head.partition("\n")[0]
    delimiters = [delimiter for delimiter in options.delimiter or _DELIMITERS if delimiter in line]
    if options.header_line is None and len(delimiters) == 1:
        records = list(_records(head, delimiters[0], options, _RECORDS_GLANCED_AT))
        if len({record.width for record in records}) == 1 and (first := records[0]).next_line == 2:
            is_named = not options.columns or first.names(options.columns)
            return first if is_named and first.filled > 1 and first.holds_names else None
    return None


def _in_doubt(header: Record, first: Record, columns: tuple[str, ...]) -> Record | None:
    """`header` if it may be data, or else the `first` record if it may be a header and no title."""
    if header is not first and first.heads_one_column(columns):
        is_title = header.line > first.next_line and not first.cells[0].islower()
        if not is_title:
            return first
    if not columns:
        # "reviews" is a name, where "Reviews" may be a title.
        is_usual = header.is_usual_name or header.text.strip().removesuffix("s") in _USUAL_NAMES
        return None if header.holds_names and (header.filled > 1 or is_usual) else header
    # A number may be meant as a position, unless the columns are named 0, 1, 2, as by pandas.
    numbers = [str(number) for number in range(header.width + 1)]
    names = [cell for cell in header.cells if cell]
    is_counted = names in (numbers[: len(names)], numbers[1 : len(names) + 1])
    return None if is_counted or set(columns).isdisjoint(numbers[1:]) else header


def _header_among(records: list[Record], options: Options) -> Record | None:
    if options.header_line:
        return next((record for record in records if record.line == options.header_line), None)
    if options.header_line == 0 or not records:
        return next(iter(records), None)
    possible = [record for i, record in enumerate(records) if _are_titles(records[:i], record)]
    first, columns = records[0], options.columns
    if first.heads_one_column(columns):
        # Under the name of a single column, "Good, cheap" is a document and not a second header.
        possible = [record for record in possible if not record.is_spaced]
    if named := [record for record in possible if record.names(columns)]:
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


def _records(
    head: str, delimiter: str, options: Options, most: int, *, strict: bool = False
) -> Iterator[Record]:
    """Those of the first records that are not empty."""
    if options.header_line == 0:
        head = _shortened(head, delimiter, options)
    text = io.StringIO(head)
    reader = csv.reader(
        text,
        delimiter=delimiter,
        quotechar=options.quote or '"',
        quoting=csv.QUOTE_NONE if options.quoting == "none" else csv.QUOTE_MINIMAL,
        escapechar="\\" if options.quoting == "backslash" else None,
        strict=strict,
        skipinitialspace=delimiter != " ",
    )
    line, start = 1, 0
    with suppress(csv.Error):  # A cell past the module's size limit ends the search.
        for cells in islice(reader, max(most, options.header_line or 0)):
            if any(stripped := [cell.strip() for cell in cells]):
                yield Record(
                    stripped, delimiter, line, reader.line_num + 1, head[start : text.tell()]
                )
            line, start = reader.line_num + 1, text.tell()


def _shortened(head: str, delimiter: str, options: Options) -> str:
    """`head` with a letter for each quoted or long cell, as `csv` limits the size of one."""
    quote, edge = re.escape(options.quote or '"'), re.escape(delimiter) + r"\n"
    gap = "" if delimiter == " " else " *"
    kinds = {None: [False, True], "standard": [False], "backslash": [True]}.get(options.quoting, [])
    cells = [f"{gap}{_quoted_cell(quote, escapes=escapes)}{gap}(?=[{edge}])" for escapes in kinds]
    long = rf"[^{edge}]{{999,}}(?<!\\)"
    return re.sub(rf"(?<![^{edge}])(?:{'|'.join([*cells, long])})", "x", head)


def _quoted_cell(quote: str, *, escapes: bool) -> str:
    """The pattern of a cell in quotes. With `escapes`, a quote may also follow a backslash."""
    inside = rf"[^{quote}\\]++|\\[\s\S]" if escapes else f"[^{quote}]++"
    return f"{quote}(?:{inside}|{quote}{quote})*+{quote}"
