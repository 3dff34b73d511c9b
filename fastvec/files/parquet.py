"""Parquet."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from fastvec.files.messages import option
from fastvec.files.sources import naming_temporary_folder
from fastvec.files.table import Cells, Rows, Table, as_list, nested_cells
from fastvec.files.text import BLOCK_BYTES

_MOST_ROWS = 1 << 13  # A value that many rows share is stored once, so sizes on disk mislead.


class ParquetTable(Table):
    def _open(self) -> None:
        if self._source.is_found and not os.path.getsize(self._source.path):
            return
        enter = self._resources.enter_context
        file: IO[bytes] = enter(open(self._source.path, "rb"))  # noqa: SIM115
        # A name such as "a.parquet.gz" often means no more than that the pages are compressed.
        if self._source.is_compressed and file.read(4) != b"PAR1":
            file = enter(tempfile.TemporaryFile())  # noqa: SIM115
            with naming_temporary_folder(), self._source.open() as content:
                shutil.copyfileobj(content, file)
        with self._naming_the_file():
            # These settings keep a page in memory, and not a row group.
            self._file = self._import("pyarrow.parquet").ParquetFile(
                file, buffer_size=BLOCK_BYTES // 2, pre_buffer=False
            )
        self._types: list[Any] = []
        self._add_fields(self._file.schema_arrow)

    def read(self, columns: Sequence[int], *, as_text: bool, others: bool) -> Iterator[Rows]:
        wanted = set(columns)
        for column, kind in enumerate(self._types):
            if as_text and column in wanted and self._arrow.types.is_nested(kind):
                raise ValueError(
                    f"{self._source.name}: the column {self.names[column]!r} holds {kind}, not "
                    f"text. {self._describe_columns()}"
                )
            has_strings = any(word in str(kind) for word in ("string", "binary", "null"))
            if others and has_strings and not self._arrow.types.is_struct(kind):
                wanted.add(column)
        for batch in self._batches([self.names[column] for column in wanted]):
            with self._naming_the_file():  # Two columns may have one name.
                rows = {column: nested_cells(batch, self._paths[column]) for column in wanted}
            if as_text:
                rows |= {column: self._as_text(rows[column], column) for column in columns}
            yield rows

    def _batches(self, names: list[str]) -> Iterator[Any]:
        with self._naming_the_file():
            for group in range(self._file.num_row_groups):
                sizes = self._file.metadata.row_group(group)
                rows = min(
                    sizes.num_rows * BLOCK_BYTES // max(sizes.total_byte_size, 1), _MOST_ROWS
                )
                yield from self._file.iter_batches(rows + 1, [group], names, use_threads=False)

    def _as_text(self, cells: Cells, column: int) -> Cells:
        """Cells as checked strings. Older writers store them as plain bytes."""
        string = self._arrow.string()
        try:
            texts = cells if cells.type == string else cells.cast(string)
            texts.validate(full=True)
        except self._arrow.ArrowException as error:
            if errors := self._options.errors:
                raw = as_list(cells.cast(self._arrow.binary()))
                return self._arrow.array([(b or b"").decode(errors=errors) for b in raw], string)
            raise ValueError(
                f"{self._source.name}: the column {self.names[column]!r} is not UTF-8 text. To put "
                f"a mark in place of each bad byte, give {option('errors', 'replace')}."
            ) from error
        return texts

    def _add_fields(self, fields: Any, *parents: str) -> None:
        for field in fields:
            self._add_column(*parents, field.name)
            self._types.append(field.type)
            if self._arrow.types.is_struct(field.type):
                self._add_fields(field.type, *parents, field.name)

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except (self._arrow.ArrowException, KeyError, OSError) as error:
            raise ValueError(f"{self._source.name} cannot be read: {error}") from None
