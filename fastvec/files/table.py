"""What every table format shares: a DuckDB connection, the choice of columns, and reading them."""

import glob
import os
import tempfile
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar

from fastvec._engine.config import thread_count
from fastvec._engine.extras import require
from fastvec.files.messages import listing, option
from fastvec.files.sources import Source
from fastvec.files.text import plain_line_end, read_with_lf

MAX_RECORD_BYTES = 1 << 25
TOO_LONG = f"longer than the limit of {MAX_RECORD_BYTES >> 20} MB"
SAMPLE_ROWS = 2048
_MOST_COLUMNS_JUDGED = 200

Batch = TypeVar("Batch", bound=Sized)


class Options(NamedTuple):
    column: str | None
    encoding: str | None
    format: str | None
    delimiter: str | None
    header_line: int | None


class Table(ABC):
    """An open table. What it holds is released with `resources`."""

    #: Empty for a file with nothing in it.
    names: list[str]

    def __init__(self, source: Source, options: Options, resources: ExitStack) -> None:
        duckdb = require("duckdb", extra="tables", purpose=f"Reading the table {source.name}")
        self._source, self._options, self._resources = source, options, resources
        self._duckdb_error = duckdb.Error
        settings = {
            "threads": thread_count(),
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
            "temp_directory": "",
        }
        self._connection = resources.enter_context(duckdb.connect(config=settings))
        self._connection.execute("SET enable_progress_bar = false")
        self._open()

    @abstractmethod
    def _open(self) -> None:
        """Check the file and set `names`."""

    @abstractmethod
    def _rows(self) -> str:
        """SQL for the rows."""

    @abstractmethod
    def _text(self, column: int) -> str:
        """SQL for a column as text."""

    def _value(self, column: int) -> str:
        """SQL for a column in the type that the file gives it."""
        return self._text(column)

    def _is_text(self, column: int) -> str:
        """SQL for whether a cell is text, or null if it is empty."""
        return is_prose(self._text(column))

    def _recover(self, error: Exception, rows_read: int) -> None:
        """Raise an error that says where reading failed, or return if it can now go on."""
        reason = str(error).strip().partition("\n")[0]
        raise ValueError(f"{self._source.name} cannot be read: {reason}") from error

    def documents(self) -> Iterator[list[str]]:
        if self.names:
            for rows in self._select(self._text(self._text_column()), _as_tuples):
                yield [text or "" for (text,) in rows]

    def records(self, names: Sequence[str], constants: dict[str, str]) -> Iterator[list[str]]:
        """Each row's values under `names`, as JSON. `constants` stand in for absent columns."""
        if not self.names:
            return
        pairs = []
        for name in names:
            is_constant = name in constants and not self._matches(name)
            value = literal(constants[name]) if is_constant else self._value(self._find(name))
            pairs.append(f"{literal(name)}, {value}")
        for rows in self._select(f"json_object({', '.join(pairs)})", _as_tuples):
            yield [record for (record,) in rows]

    def _select(
        self, columns: str, read: Callable[[Any, str], Iterable[Batch]], clause: str = ""
    ) -> Iterator[Batch]:
        rows_read = 0
        while True:
            # An OFFSET, even of zero, can make DuckDB read on one thread.
            resume = f"OFFSET {rows_read}" if rows_read else ""
            query = f"SELECT {columns} FROM (FROM {self._rows()} {clause}) {resume}"
            try:
                for batch in read(self._connection, query):
                    rows_read += len(batch)
                    yield batch
                return
            except self._duckdb_error as error:
                self._recover(error, rows_read)

    def _fetch(self, columns: str, clause: str = "") -> list[tuple[Any, ...]]:
        return [row for batch in self._select(columns, _as_tuples, clause) for row in batch]

    def _sample(self, columns: str) -> list[tuple[Any, ...]]:
        return self._fetch(columns, f"LIMIT {SAMPLE_ROWS}")

    def _text_column(self) -> int:
        if self._options.column is not None:
            return self._find(self._options.column)
        candidates = self._text_columns() if len(self.names) > 1 else [0]
        if len(candidates) != 1:
            example = self.names[candidates[0]] if candidates else ""
            raise ValueError(
                f"{self._source.name}: name the column that holds the text, as in "
                f"{option('column', example or self.names[-1])}. {self._describe_columns()}"
            )
        return candidates[0]

    def _text_columns(self) -> list[int]:
        """The columns whose first rows do not show them to be numbers, dates or truth values."""
        if len(self.names) > _MOST_COLUMNS_JUDGED:
            return []
        (verdicts,) = self._sample(
            ", ".join(f"bool_or({self._is_text(i)})" for i in range(len(self.names)))
        )
        return [
            column
            for column, verdict in enumerate(verdicts)
            if verdict or (verdict is None and self.names[column])  # None: no value so far.
        ]

    def _matches(self, name: str) -> list[int]:
        exact = [column for column, known in enumerate(self.names) if known == name]
        return exact or [i for i, known in enumerate(self.names) if folded(known) == folded(name)]

    def _find(self, name: str) -> int:
        matches = self._matches(name)
        if len(matches) != 1:
            raise ValueError(
                f"{self._source.name} has {'more than one' if matches else 'no'} column {name!r}. "
                f"{self._describe_columns()}"
            )
        return matches[0]

    def _describe_columns(self) -> str:
        return f"The columns are {listing(self.names)}."

    def _copy(self, pieces: Iterable[bytes | bytearray]) -> Source:
        """A temporary file of `pieces`."""
        folder = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="fastvec-"))
        self._resources.callback(self._connection.close)  # Windows cannot remove an open file.
        with open(os.path.join(folder, "table"), "wb") as copy:
            copy.writelines(pieces)
        return Source(copy.name, copy.name)

    def _plain_text(self) -> tuple[Source, bool]:
        """The checked text as DuckDB needs it, in UTF-8 with one kind of line end, and if CRLF."""
        source, encoding = self._source, self._options.encoding
        if is_readable_in_place(source) and (line_end := plain_line_end(source, encoding)):
            return source, line_end == "\r\n"
        return self._copy(read_with_lf(source, encoding)), False


def is_readable_in_place(source: Source) -> bool:
    path = os.fsencode(source.path)  # DuckDB takes only paths that are UTF-8.
    return not source.is_compressed and path.decode(errors="ignore").encode() == path


def file_arguments(source: Source) -> str:
    """SQL that names a file. Unguarded, "a[1].csv" is a pattern and a folder "id=1" a column."""
    return f"{literal(glob.escape(os.fsencode(source.path).decode()))}, hive_partitioning = false"


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def is_prose(text: str) -> str:
    """SQL for whether `text` is no number, date or truth value, or null if it is empty."""
    number = f"TRY_CAST(replace({text}, ',', '.') AS DOUBLE)"
    return (
        f"CASE WHEN trim({text}) != '' THEN {number} IS NULL "
        f"AND TRY_CAST({text} AS TIMESTAMP) IS NULL AND lower({text}) NOT IN ('true', 'false') END"
    )


def _as_tuples(connection: Any, query: str) -> Iterator[list[tuple[Any, ...]]]:
    result = connection.execute(query)
    while rows := result.fetchmany(SAMPLE_ROWS):
        yield rows
