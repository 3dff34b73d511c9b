"""What every table format shares: a DuckDB connection, the choice of columns, and reading them."""

import glob
import os
import tempfile
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from fastvec._documents.arrow import ArrowColumn, ArrowStrings
from fastvec._runtime.config import thread_count
from fastvec._runtime.extras import import_extra
from fastvec.files.messages import listing, option
from fastvec.files.sources import Source

SAMPLE_ROWS = 2048
_MOST_COLUMNS_JUDGED = 200

# Runs a query on a connection, and gives its rows in batches.
Reader = Callable[[Any, str], Iterable[Any]]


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
        duckdb = import_extra("duckdb", extra="tables", purpose=f"Reading the table {source.name}")
        self._source, self._options = source, options
        self._errors = (duckdb.Error, OSError)  # An Arrow stream fails with the second.
        settings = {
            "threads": self._duckdb_threads(),
            "arrow_large_buffer_size": True,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
            "temp_directory": "",
        }
        self._folder = resources.enter_context(tempfile.TemporaryDirectory(prefix="fastvec-"))
        self._connection = resources.enter_context(duckdb.connect(config=settings))
        self._connection.execute("SET enable_progress_bar = false")
        self._open()

    def _duckdb_threads(self) -> int:
        return thread_count()

    @abstractmethod
    def _open(self) -> None:
        """Set `names`."""

    @abstractmethod
    def _select(self, columns: str, read: Reader) -> Iterator[Any]:
        """Batches of `columns`, which is SQL, for every row in order."""

    @abstractmethod
    def _sample(self, columns: str) -> list[tuple[Any, ...]]:
        """The same for some of the first rows."""

    @abstractmethod
    def _text(self, column: int) -> str:
        """SQL for a column as text."""

    def _value(self, column: int) -> str:
        """SQL for a column in the type that the file gives it."""
        return self._text(column)

    def _is_text(self, column: int) -> str:
        """SQL for whether a cell is text, or null if it is empty."""
        return is_prose(self._text(column))

    def _unreadable(self, error: Exception) -> ValueError:
        reason = str(getattr(error, "strerror", error)).strip().partition("\n")[0]
        return ValueError(f"{self._source.name} cannot be read: {reason}")

    def documents(self) -> Iterator[ArrowStrings]:
        if self.names:
            yield from self._select(self._text(self._text_column()), _as_arrow)

    def records(self, names: Sequence[str], constants: dict[str, str]) -> Iterator[list[str]]:
        """Each row's values under `names`, as JSON. `constants` stand in for absent columns."""
        if not self.names:
            return
        pairs = []
        for name in names:
            is_constant = name in constants and not self._matches(name)
            value = literal(constants[name]) if is_constant else self._value(self._find(name))
            pairs.append(f"{literal(name)}, {value}")
        for rows in self._select(f"json_object({', '.join(pairs)})", as_tuples):
            yield [record for (record,) in rows]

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
        rows = self._sample(", ".join(map(self._is_text, range(len(self.names)))))
        verdicts = [{row[column] for row in rows} - {None} for column in range(len(self.names))]
        # A column with no value so far may yet be text, unless it has no name either.
        return [
            i for i, found in enumerate(verdicts) if True in found or (self.names[i] and not found)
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


def file_arguments(path: str) -> str:
    """SQL that names a file. Unguarded, "a[1].csv" is a pattern and a folder "id=1" a column."""
    return f"{literal(glob.escape(os.fsencode(path).decode()))}, hive_partitioning = false"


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


def as_tuples(connection: Any, query: str) -> Iterator[list[tuple[Any, ...]]]:
    result = connection.execute(query)
    while rows := result.fetchmany(SAMPLE_ROWS):
        yield rows


def _as_arrow(connection: Any, query: str) -> ArrowColumn:
    # Read here and not by the engine, so that an error far into a file can still name its line.
    return ArrowColumn(connection.sql(query))
