"""Joins files of any format into one run of documents."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from itertools import groupby, islice
from typing import Any

from fastvec._documents.blocks import BlockSource
from fastvec._documents.containers import iter_documents
from fastvec._runtime.extras import import_extra
from fastvec.files import text
from fastvec.files.delimited import DelimitedTable
from fastvec.files.formats import choose_formats
from fastvec.files.json_lines import JsonTable
from fastvec.files.kept import Kept, as_record_batch, common_schema, plain_values
from fastvec.files.messages import listing
from fastvec.files.options import Options
from fastvec.files.parquet import ParquetTable
from fastvec.files.sources import Source, read_each
from fastvec.files.table import Table

_TABLES: dict[str, type[Table]] = {
    "csv": DelimitedTable,
    "jsonl": JsonTable,
    "parquet": ParquetTable,
}
_TEXT_READERS = {"lines": text.read_lines, "paragraphs": text.read_paragraphs}
_FILES_KEPT_AT_ONCE = 4096


class Corpus(BlockSource):
    """What `read_documents` returns. Each pass over it reads the files again."""

    def __init__(self, sources: Sequence[Source], options: Options) -> None:
        self.sources = sources
        self._options = options

    def __repr__(self) -> str:
        others = f" and {len(self.sources) - 1:,} more" if len(self.sources) > 1 else ""
        return f"<documents of {self.sources[0].name if self.sources else 'no file'}{others}>"

    def __iter__(self) -> Iterator[str]:
        return iter_documents(self)

    def without(self, origins: Iterable[str]) -> "Corpus":
        """The same corpus, less the files of these origins that a folder or pattern brought in."""
        unwanted = set(origins)
        sources = [s for s in self.sources if not (s.is_found and s.origin in unwanted)]
        return Corpus(sources, self._options)

    def format_of(self, source: Source) -> str:
        """How one of `sources` is read: one of `FORMATS`. A marker counts as a table."""
        return self._formats.get(source, "csv")

    def blocks(self) -> Generator[Any, None, None]:
        for format, sources in groupby(self._formats, self.format_of):
            if format == "whole":
                yield from self._whole_files(sources)
            elif format in _TABLES:
                for source in sources:
                    with self._open_table(source) as table:
                        yield from table.documents()
            else:
                for source in sources:
                    with closing(_TEXT_READERS[format](source, self._options)) as blocks:
                        yield from (block for block, _ in blocks)

    def columns(self, names: Sequence[str]) -> Generator[dict[str, list[Any]], None, None]:
        """Batches of each document's values under `names`, as JSON can hold them.

        Besides a table's columns, a name may be a partition key, "file" or, in plain text, "line".
        """
        with closing(self._kept(names)) as batches:
            for batch in batches:
                yield {name: plain_values(cells) for name, cells in batch.items()}

    def arrow_columns(self, names: Sequence[str]) -> Generator[Any, None, None]:
        """The same values with their types, in one or more pyarrow record batches of one schema."""
        arrow = import_extra("pyarrow", extra="tables", purpose="Keeping the types of columns")
        with closing(self._kept(names, for_types=True)) as batches:
            schema = common_schema(arrow, names, batches)
        is_empty = True
        with closing(self._kept(names)) as batches:
            for batch in batches:
                is_empty = False
                yield as_record_batch(arrow, batch, schema)
        if is_empty:
            yield as_record_batch(arrow, {name: [] for name in names}, schema)

    @cached_property
    def _formats(self) -> dict[Source, str]:
        return choose_formats(self.sources, self._options)

    @contextmanager
    def _open_table(self, source: Source) -> Iterator[Table]:
        with ExitStack() as resources:
            yield _TABLES[self.format_of(source)](source, self._options, resources)

    def _whole_files(self, sources: Iterator[Source]) -> Iterator[list[str]]:
        texts: list[str] = []
        size = 0
        with closing(read_each(sources)) as contents:
            for source, data in contents:
                texts.append(text.decode_whole(source, data, self._options))
                size += len(texts[-1])
                if size >= text.BLOCK_BYTES:
                    yield texts
                    texts, size = [], 0
        if texts:
            yield texts

    def _kept(
        self, names: Sequence[str], *, for_types: bool = False
    ) -> Generator[Kept, None, None]:
        """Batches of kept cells. `for_types` leaves out those that can bring no new type."""
        for format, sources in groupby(self._formats, self.format_of):
            if format == "whole":
                while files := [_about(s, names) for s in islice(sources, _FILES_KEPT_AT_ONCE)]:
                    yield {name: [file[name] for file in files] for name in names}
                continue
            for source in sources:
                read = self._kept_of_table if format in _TABLES else self._kept_of_text
                with closing(read(source, names)) as batches:
                    yield from islice(batches, 1 if for_types and format != "jsonl" else None)

    def _kept_of_text(self, source: Source, names: Sequence[str]) -> Generator[Kept, None, None]:
        about = _about(source, names, "line")
        with closing(_TEXT_READERS[self.format_of(source)](source, self._options)) as blocks:
            for _, lines in blocks:
                yield {n: lines.tolist() if n == "line" else [about[n]] * len(lines) for n in names}

    def _kept_of_table(self, source: Source, names: Sequence[str]) -> Generator[Kept, None, None]:
        about = _about(source, ())
        with self._open_table(source) as table:
            if not table.names:
                return
            own = {n: table.find(n) for n in names if n not in about or table.matches(n)}
            columns = list(own.values()) or [0]  # Some column must give the number of rows.
            for rows in table.read(columns, as_text=False, others=False):
                count = len(rows[columns[0]])
                yield {n: rows[own[n]] if n in own else [about[n]] * count for n in names}


def _about(source: Source, names: Sequence[str], *others: str) -> dict[str, str | None]:
    """What all of a file's documents share. Each of `names` must be there, or among `others`."""
    about: dict[str, str | None] = {"file": source.name, **source.partition_keys}
    if unknown := [name for name in names if name not in about and name not in others]:
        raise ValueError(
            f"{source.name} is not a table, so it has no column {unknown[0]!r} to keep, only "
            f"{listing([*about, *others])}."
        )
    return about
