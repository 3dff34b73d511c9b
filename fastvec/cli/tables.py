"""Tables of results: printed for a person, or written as CSV, JSON Lines or Parquet."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec import __version__
from fastvec._runtime.extras import import_extra
from fastvec._runtime.slices import even_slices
from fastvec.cli.terminal import line_cells, one_line, padded, printable, shortened, width

PARQUET_KEY = b"fastvec.version"  # In the metadata of every Parquet file that is written here.

_ROWS_PER_WRITE = 1 << 14
_ROWS_ON_A_TERMINAL = 100
_WIDEST_LINE, _WIDEST_COLUMN, _NARROWEST_COLUMN = 240, 60, 10
_GAP = "  "
# A spreadsheet runs a cell that starts like this, unless it is only a signed number.
_FORMULA = re.compile(r"(?![-+][0-9]+(\.[0-9]+)?\Z)([\t\r\n]|\s*[=+\-@＝＋－＠])")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Cells:
    """Values that rows refer to. Each is converted once, however many rows show it.

    They are a list of JSON's types or, for Parquet only, an Arrow array.
    """

    def __init__(self, values: Any) -> None:
        self.values = values

    @cached_property
    def json(self) -> NDArray[np.object_]:
        return np.fromiter(map(_to_json, self.values), object, len(self.values))

    @cached_property
    def csv(self) -> NDArray[np.object_]:
        return np.fromiter(map(_to_csv, self.values), object, len(self.values))

    @cached_property
    def arrow(self) -> Any:
        if not isinstance(self.values, list):
            return self.values
        arrow = import_arrow()
        try:
            return arrow.array(self.values, None if self.values else "string")
        except (arrow.ArrowException, OverflowError, UnicodeError):  # Such as mixed types.
            return arrow.array(
                [v if v is None else _utf8(as_text(v)) for v in self.values], "string"
            )


class Column(NamedTuple):
    """An array of numbers or, with `cells`, of positions in them.

    With `bounds`, row i is the list of those from ``bounds[i]`` to ``bounds[i + 1]``.
    """

    numbers: NDArray[Any]
    cells: Cells | None = None
    bounds: NDArray[np.integer] | None = None

    @classmethod
    def of(cls, values: Any, positions: NDArray[np.integer] | None = None) -> "Column":
        """The `values` at these positions, or all of them."""
        if positions is not None and isinstance(values, list) and len(positions) < len(values):
            values, positions = [values[position] for position in positions.tolist()], None
        return cls(np.arange(len(values)) if positions is None else positions, Cells(values))

    @property
    def size(self) -> int:
        return len(self.numbers) if self.bounds is None else len(self.bounds) - 1


Table = Mapping[str, Column]
Write = Callable[[Table], None]


def with_kept(table: Table, kept: Table, *, first: bool = False) -> Table:
    """`table` and the user's own columns. One whose name is taken gets "kept_" before it."""
    renamed: dict[str, Column] = {}
    for name, column in kept.items():
        free = name
        while free in table or free in renamed or (free != name and free in kept):
            free = f"kept_{free}"
        renamed[free] = column
    return {**renamed, **table} if first else {**table, **renamed}


def row_count(table: Table) -> int:
    return next(iter(table.values())).size


def import_arrow(module: str = "pyarrow") -> Any:
    return import_extra(module, extra="tables", purpose="Writing Parquet")


def printed(table: Table) -> Iterator[str]:
    """The table's lines, as wide as the terminal. A terminal gets only the first rows."""
    size = row_count(table)
    shown = min(size, _ROWS_ON_A_TERMINAL) if sys.stdout.isatty() else size
    texts = [[printable(name), *_for_people(column, shown)] for name, column in table.items()]
    is_number = [column.cells is None for column in table.values()]
    widths = [min(_WIDEST_COLUMN, max(map(width, cells))) for cells in texts]
    for _ in range(sum(widths) + len(_GAP) * (len(widths) - 1) - line_cells(_WIDEST_LINE)):
        widest = max(range(len(widths)), key=lambda index: widths[index] * (not is_number[index]))
        widths[widest] -= widths[widest] > _NARROWEST_COLUMN and not is_number[widest]
    for row in zip(*texts, strict=True):
        yield _GAP.join(
            text.rjust(cells) if number else padded(shortened(text, cells), cells)
            for text, cells, number in zip(row, widths, is_number, strict=True)
        ).rstrip()
    if shown < size:
        yield f"... and {size - shown:,} more. Add -o out.csv to save them all."


def _for_people(column: Column, count: int) -> list[str]:
    numbers = column.numbers[:count].tolist()
    if column.cells is not None:
        values = column.cells.values
        return [printable(one_line(as_text(values[position]))) for position in numbers]
    return list(map("{:.3f}".format if column.numbers.dtype.kind == "f" else str, numbers))


def as_text(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else _to_json(value)


def _to_csv(value: object) -> str:
    text = as_text(value)
    if isinstance(value, str) and _FORMULA.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _encoded(column: Column, rows: slice, form: str) -> Iterable[str]:
    """Some rows of a column, as "csv" or "json"."""
    if column.bounds is not None:
        bounds = column.bounds[rows.start : rows.stop + 1]
        items = list(_encoded(column._replace(bounds=None), slice(bounds[0], bounds[-1]), form))
        return [f"[{','.join(items[a:b])}]" for a, b in pairwise((bounds - bounds[0]).tolist())]
    if column.cells is not None:
        return getattr(column.cells, form)[column.numbers[rows]].tolist()
    return _to_json(column.numbers[rows].tolist())[1:-1].split(",")[: rows.stop - rows.start]


def _write_lines(file: BinaryIO, table: Table, form: str, template: str) -> None:
    for rows in even_slices(row_count(table), _ROWS_PER_WRITE):
        columns = [_encoded(column, rows, form) for column in table.values()]
        file.write(_utf8("".join(map(template.__mod__, zip(*columns, strict=True)))))


def _utf8(text: str) -> bytes:
    """A lone surrogate, as in the name of a file in another encoding, becomes JSON's escape."""
    return text.encode(errors="backslashreplace")


def _write_csv(file: BinaryIO, table: Table) -> None:
    if not file.tell():
        file.write(_utf8(",".join(map(_to_csv, table)) + "\n"))
    _write_lines(file, table, "csv", ",".join(["%s"] * len(table)) + "\n")


def write_json_lines(file: BinaryIO, table: Table) -> None:
    fields = [_to_json(name).replace("%", "%%") + ":%s" for name in table]
    _write_lines(file, table, "json", "{" + ",".join(fields) + "}\n")


@contextmanager
def _parquet(file: BinaryIO) -> Iterator[Write]:
    arrow, parquet = import_arrow(), import_arrow("pyarrow.parquet")
    writer = None

    def as_arrow(column: Column) -> Any:
        array = arrow.array(column.numbers)
        if column.cells is not None:
            array = column.cells.arrow.take(array)
        return array if column.bounds is None else arrow.ListArray.from_arrays(column.bounds, array)

    def write(table: Table) -> None:
        nonlocal writer
        batch = arrow.table({name: as_arrow(column) for name, column in table.items()})
        if writer is None:
            # Packing a vector's indices and weights would double the time, to save a tenth.
            packed = [
                name if column.bounds is None else f"{name}.list.element"
                for name, column in table.items()
                if column.bounds is None or (name != "indices" and column.numbers.dtype.kind != "f")
            ]
            writer = parquet.ParquetWriter(
                file,
                batch.schema.with_metadata({PARQUET_KEY: __version__}),
                compression=dict.fromkeys(packed, "snappy"),
                use_dictionary=packed,
                write_statistics=packed,
                write_batch_size=_ROWS_PER_WRITE,
            )
            stack.enter_context(writer)
        writer.write_table(batch)

    with ExitStack() as stack:
        yield write


# Each is a context that gives the function to call with every batch of rows.
TABLE_WRITERS: dict[str, Callable[[BinaryIO], AbstractContextManager[Write]]] = {
    ".csv": lambda file: nullcontext(partial(_write_csv, file)),
    ".jsonl": lambda file: nullcontext(partial(write_json_lines, file)),
    ".parquet": _parquet,
}
