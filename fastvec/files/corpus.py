"""Joins files of any format into one run of documents."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from typing import Any

from fastvec._documents.blocks import BlockSource
from fastvec._documents.containers import iter_documents
from fastvec.files.delimited import DelimitedTable
from fastvec.files.json_lines import JsonTable
from fastvec.files.parquet import ParquetTable
from fastvec.files.sources import Source, read_each
from fastvec.files.table import Options, Table
from fastvec.files.text import BLOCK_BYTES, decode_whole, read_lines

_TABLES: dict[str, type[Table]] = {
    "csv": DelimitedTable,
    "jsonl": JsonTable,
    "parquet": ParquetTable,
}
FORMATS = ("lines", "whole", *_TABLES)
_EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}


class Corpus(BlockSource):
    """What `read_documents` returns. Each pass over it reads the files again."""

    def __init__(self, sources: Sequence[Source], options: Options) -> None:
        self.sources = sources
        self._options = options
        self._wants_table = (options.column, options.delimiter, options.header_line) != (None,) * 3

    def __repr__(self) -> str:
        others = f" and {len(self.sources) - 1:,} more" if len(self.sources) > 1 else ""
        return f"<documents of {self.sources[0].name if self.sources else 'no file'}{others}>"

    def __iter__(self) -> Iterator[str]:
        return iter_documents(self)

    def blocks(self) -> Iterator[Any]:
        for format, sources in groupby(self.sources, self.format_of):
            if format == "whole":
                yield from self._whole_files(sources)
                continue
            for source in sources:
                if format == "lines":
                    yield from read_lines(source, self._options.encoding, BLOCK_BYTES)
                else:
                    with self._open_table(source, format) as table:
                        yield from table.documents()

    def records(self, names: Sequence[str]) -> Iterator[list[str]]:
        """Batches of JSON objects, one for each document, with its values under `names`.

        Every document has a "file", and one that is a line of text has a "line".
        """
        for format, sources in groupby(self.sources, self.format_of):
            if format in _TABLES:
                for source in sources:
                    with self._open_table(source, format) as table:
                        yield from table.records(names, {"file": source.name})
                continue
            known = ("file", "line") if format == "lines" else ("file",)
            if unknown := [name for name in names if name not in known]:
                raise ValueError(
                    f"{next(sources).name} is not a table, so it has no column {unknown[0]!r} to "
                    f"keep, only {' and '.join(map(repr, known))}."
                )
            if format == "whole":
                yield [f'{{"file": {json.dumps(source.name)}}}' for source in sources]
            else:
                for source in sources:
                    yield from self._line_records(source, names)

    def format_of(self, source: Source) -> str:
        if self._options.format is not None:
            return self._options.format
        if source.in_folder and not self._wants_table:
            return "whole"
        if format := _EXTENSIONS.get(source.extension):
            return format
        return "csv" if self._wants_table else "lines"

    @contextmanager
    def _open_table(self, source: Source, format: str) -> Iterator[Table]:
        with ExitStack() as resources:
            yield _TABLES[format](source, self._options, resources)

    def _whole_files(self, sources: Iterator[Source]) -> Iterator[list[str]]:
        texts: list[str] = []
        size = 0
        for source, data in read_each(sources):
            texts.append(decode_whole(source, data, self._options.encoding))
            size += len(texts[-1])
            if size >= BLOCK_BYTES:
                yield texts
                texts, size = [], 0
        if texts:
            yield texts

    def _line_records(self, source: Source, names: Sequence[str]) -> Iterator[list[str]]:
        values = {"file": json.dumps(source.name).replace("%", "%%"), "line": "%(line)d"}
        template = "{" + ", ".join(f'"{name}": {values[name]}' for name in names) + "}"
        first = 1
        for block in read_lines(source, self._options.encoding):
            lines = range(first, first + len(block.starts))
            yield [template % {"line": line} for line in lines]
            first = lines.stop
