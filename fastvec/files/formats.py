"""Decides the format of each file."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from itertools import groupby
from operator import attrgetter

from fastvec.files.messages import option
from fastvec.files.options import TABLE_FORMATS, Options
from fastvec.files.sources import Pipe, Source
from fastvec.files.text import read_text

_EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_JSON_OBJECT = re.compile(rb'\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*+"\s*:')


def choose_formats(sources: Sequence[Source], options: Options) -> dict[Source, str]:
    """The format of each source. A marker among tables has none."""
    formats: dict[Source, str] = {}
    for folder, group in groupby(sources, attrgetter("folder")):
        files = list(group)
        if options.format not in (None, *TABLE_FORMATS):
            formats |= dict.fromkeys(files, options.format)
        elif options.format or options.wants_table or (folder and _are_tables(files, folder)):
            formats |= {file: _format(file, options) for file in files if not file.is_marker}
        elif folder is None:
            formats |= {file: _format(file, options) for file in files}
        else:
            formats |= dict.fromkeys(files, "whole")
    return formats


def _are_tables(files: list[Source], folder: str) -> bool:
    """Whether a folder is one of tables. A few small ones among documents are documents too."""
    tables = [file for file in files if file.extension in _EXTENSIONS]
    if not tables:
        return False
    others = [file for file in files if file.extension not in _EXTENSIONS and not file.is_marker]
    if others and _size(tables) > _size(others):
        pattern = os.path.join(
            folder, "**", "*" + tables[0].extension + "*" * tables[0].is_compressed
        )
        raise ValueError(
            f"{folder} holds tables, such as {tables[0].name}, and other files, such as "
            f"{others[0].name}. For the tables' rows, name them with a pattern such as "
            f"'{pattern}'. For a document from each file, give {option('format', 'whole')}."
        )
    return not others


def _size(files: list[Source]) -> int:
    return sum(os.path.getsize(file.path) for file in files)


def _format(source: Source, options: Options) -> str:
    if format := options.format or _EXTENSIONS.get(source.extension):
        return format
    if options.wants_table or isinstance(source, Pipe):
        with closing(read_text(source, options)) as text:
            if (lines := next(text, None)) and _JSON_OBJECT.match(lines.data):
                return "jsonl"
    return "csv" if options.wants_table else "lines"
