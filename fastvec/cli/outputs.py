"""The files of one run: named and checked before its work starts, and replaced together."""

import json
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from fastvec._runtime.atomic import atomic_write
from fastvec._runtime.slices import even_slices
from fastvec.cli.inputs import Documents
from fastvec.cli.parameters import UsageError
from fastvec.cli.tables import TABLE_WRITERS, Column, Table, import_arrow, printed, row_count
from fastvec.cli.terminal import many, printable, show

_TERMS_PER_WRITE, _ROWS_PER_WRITE = 1 << 16, 1 << 15


def format_of(path: str | None, formats: Iterable[str]) -> str | None:
    """The ending of the output's name, which must be one of `formats`."""
    if path is None:
        return None
    *others, last = formats
    for ending in (*others, last):
        if path.lower().endswith(ending):
            if ending == ".parquet":
                import_arrow("pyarrow.parquet")  # Say that it is missing before the long work.
            return ending
    listed = [ending for ending in (*others, last) if ending.count(".") == 1]
    raise UsageError(f"The output's name must end in {', '.join(listed[:-1])} or {listed[-1]}.")


def beside(output: str | None, ending: str, is_written: bool) -> str | None:
    """The name of a file that goes with the output, if it is to be written."""
    if output is None:
        return None
    path = os.path.splitext(output)[0] + ending
    if not is_written and os.path.exists(path):
        warnings.warn(f"{path} is from another run, and will not match this result.", stacklevel=1)
    return path if is_written else None


@contextmanager
def open_outputs(
    options: Namespace, inputs: Iterable[Documents], *paths: str | None
) -> Iterator[dict[str, BinaryIO]]:
    """A file for each path that is not None. All take their names when the block succeeds."""
    named = [path for path in paths if path is not None]
    others = (vars(options).get(name) for name in ("model", "stop_words", "vocabulary", "phrases"))
    read = [source.origin for documents in inputs for source in documents.sources]
    _refuse_clashes(named, [*read, *map(os.path.realpath, filter(None, others))])
    with atomic_write(*named) as files:
        yield dict(zip(named, files, strict=True))


def wrote(paths: Iterable[str], size: str = "") -> str:
    """The sentence that names the files written, with the size of the first."""
    first, *others = map(printable, paths)
    return f"Wrote {', '.join([f'{first} ({size})' if size else first, *others])}."


def closing_lines(
    options: Namespace, paths: Collection[str], shape: tuple[int, ...], format: str
) -> list[str]:
    """What a command that makes a matrix says last. `format` is one that it could be saved in."""
    if options.output is not None:
        return [wrote(paths, "{:,} x {:,}".format(*shape))]
    written = [wrote(paths)] if paths else []
    return ["", " ".join([*written, f"Add -o out{format} to save the matrix."])]


def write_terms(file: BinaryIO, terms: Sequence[str]) -> None:
    """A JSON list, with a term on each line."""
    file.write(b"[")
    for run in even_slices(len(terms), _TERMS_PER_WRITE):
        text = json.dumps(list(terms[run]), separators=(",\n", ":"))[1:-1]
        file.write(b",\n" * bool(run.start) + text.encode())
    file.write(b"]\n")


class TableOutput:
    """Where a command's table goes: to the file that ``-o`` names, or to the terminal."""

    def __init__(self, options: Namespace) -> None:
        self._options, self._format = options, format_of(options.output, TABLE_WRITERS)
        self.is_file, self.is_typed = self._format is not None, self._format == ".parquet"

    @contextmanager
    def opened(self, *inputs: Documents) -> Iterator[None]:
        """The block calls `deliver`. Nothing is printed until the file has its name."""
        with open_outputs(self._options, inputs, self._options.output) as self._files:
            yield
        show(self._lines)

    def deliver(self, table: Table, *heading: str) -> None:
        if self._format is None:
            gap = [""] * bool(heading)
            self._lines: Iterable[str] = [*heading, *gap, *printed(table)]
            return
        path = self._options.output
        with TABLE_WRITERS[self._format](self._files[path]) as write:
            # Each row has its own copy of its texts, and an Arrow array ends at 2 GB.
            for start in range(0, max(row_count(table), 1), _ROWS_PER_WRITE):
                rows = slice(start, start + _ROWS_PER_WRITE)
                write({name: Column(c.numbers[rows], c.cells) for name, c in table.items()})
        self._lines = [*heading, wrote([path], many(row_count(table), "row"))]


def _refuse_clashes(outputs: Sequence[str], inputs: Sequence[str]) -> None:
    """`inputs` are full names with no link in them, or "-"."""
    full = {os.path.normcase(os.path.realpath(path)): path for path in outputs}
    if len(full) < len(outputs):
        raise UsageError(f"{outputs[-1]} is named for two outputs.")
    existing = {name: path for name, path in full.items() if os.path.exists(path)}
    numbered = {number: path for path in outputs if (number := _file_number(path))}
    for path in inputs if existing else ():
        if output := existing.get(os.path.normcase(path)) or numbered.get(_file_number(path)):
            raise UsageError(f"{output} is an input, and will not be written over.")


def _file_number(path: str) -> tuple[int, ...]:
    """What tells a file under any of its names. Some network drives give every file a 0."""
    try:
        status = os.stat(sys.stdin.fileno() if path == "-" else path)
    except OSError:
        return ()
    return (status.st_dev, status.st_ino) if status.st_ino else ()
