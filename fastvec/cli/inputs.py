"""The documents of a run, and the columns that are kept beside them."""

import os
import warnings
from argparse import Namespace
from collections.abc import Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import chain
from typing import Any, BinaryIO, Self

import numpy as np

from fastvec._documents.blocks import BlockSource, Utf8Block
from fastvec._documents.containers import iter_documents
from fastvec.cli.parameters import UsageError
from fastvec.cli.signatures import ROWS, TERMS, outputs_among
from fastvec.cli.tables import Column, as_text, import_arrow, write_json_lines
from fastvec.cli.terminal import many, printable
from fastvec.files import read_documents
from fastvec.files.sources import Pipe

Kept = dict[str, Any]  # Columns by name: lists or, for Parquet, Arrow arrays.

PLAIN_TEXT = {"lines", "paragraphs", "whole"}
_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 1 << 14, 1 << 23
_HELD_BYTES, _BYTES_PER_DOCUMENT = 1 << 26, 16
_SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS = 2000, 1 << 20


class Documents(BlockSource):
    """A corpus that counts its documents as they are read, without fastvec's own outputs."""

    def __init__(self, options: Namespace) -> None:
        if [*options.inputs, vars(options).get("other")].count("-") > 1:
            raise UsageError("Standard input (-) can be given only once.")
        found = read_documents(
            options.inputs,
            options.column,
            options.encoding,
            format=options.format,
            delimiter="\t" if options.delimiter == r"\t" else options.delimiter,
            header_line=options.header_line,
            quoting=options.quoting,
            quote=options.quote,
            errors=options.errors,
        )
        self._names = ", ".join(options.inputs)
        outputs = outputs_among([source for source in found.sources if source.is_found])
        self._corpus = found.without(source.origin for source in outputs) if outputs else found
        self.sources = self._corpus.sources
        own = _own_outputs(options)
        if others := [source.name for source in outputs if source.origin not in own]:
            warnings.warn(
                f"Left out {many(len(others), 'file')} in the form of fastvec's results or models, "
                f"such as {others[0]}. To read one, name it as an input.",
                stacklevel=1,
            )
        if not self.sources:
            raise ValueError(f"There is no file in {self._names}.")
        self.formats = set(map(self._corpus.format_of, self.sources))
        self._first_stamps = self._stamps()
        self._count: int | None = None
        self._empty = 0
        self._held: list[Any] | None = None
        self._room = 0

    def __iter__(self) -> Iterator[str]:
        return iter_documents(self)

    def hold_if_small(self) -> Self:
        """Keep a small corpus in memory, so that a second pass need not open or parse its files."""
        if sum(os.path.getsize(source.path) for source in self.sources[:100]) <= _HELD_BYTES:
            self._room = _HELD_BYTES
        return self

    def blocks(self) -> Iterator[Any]:
        if self._held is not None:
            yield from self._held
            return
        count = empty = size = 0
        held = []
        with closing(self._corpus.blocks()) as blocks:
            for block in blocks:
                lengths = _lengths(block)
                count, empty = count + len(lengths), empty + int(np.count_nonzero(lengths == 0))
                size += len(block.data) if isinstance(block, Utf8Block) else int(lengths.sum())
                size += _BYTES_PER_DOCUMENT * len(lengths)
                held.append(block)
                if size > self._room:
                    held.clear()
                yield block
        self._check_pass(count)
        self._empty, self._held = empty, held if size <= self._room else None

    def _check_pass(self, count: int) -> None:
        """A later pass must have read the same files as the first, or its rows would not match."""
        if self._count is not None and (count, self._stamps()) != (self._count, self._first_stamps):
            raise ValueError(f"{self._names} changed while it was being read.")
        self._count = count

    def _stamps(self) -> list[tuple[int, int]]:
        """Each file's size and time, unless each is one document, which no edit can displace."""
        sources = () if self.formats == {"whole"} else self.sources
        statuses = (os.stat(source.path) for source in sources if not isinstance(source, Pipe))
        return [(status.st_size, status.st_mtime_ns) for status in statuses]

    def require_any(self) -> None:
        if not self.sample:
            raise ValueError(f"There is no document in {self._names}.")

    @cached_property
    def sample(self) -> list[str]:
        """The first documents."""
        return next(in_batches(self._corpus, _SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS), [])

    def described(self, *sizes: str) -> str:
        """A line that says what was read, once it has been, and then `sizes`."""
        sources = self.sources
        origin = printable(sources[0].name) if len(sources) == 1 else many(len(sources), "file")
        read = f"{many(self._count or 0, 'document')} ({self._empty:,} empty)"
        return f"{origin}: {', '.join([read, *sizes])}"

    def to_keep(self, asked: Sequence[str] | None) -> list[str]:
        """The names of the kept columns. A folder's file names are kept without being asked for."""
        return list(dict.fromkeys(asked or ["file"] * ("whole" in self.formats)))

    def kept_batches(self, names: Sequence[str], *, typed: bool) -> Generator[Kept, None, None]:
        """The kept columns in batches, as Arrow arrays if `typed`. Plain text has a "text"."""
        has_text = "text" in names and self.formats <= PLAIN_TEXT
        asked = [name for name in names if name != "text" or not has_text] or ["file"]
        read: Any = self._corpus.arrow_columns if typed else self._corpus.columns
        texts, count = iter(self._corpus), 0
        with closing(read(asked)) as batches:
            for batch in batches:
                kept = dict(zip(asked, batch.columns if typed else batch.values(), strict=True))
                count += (size := len(kept[asked[0]]))
                if has_text:
                    text = [next(texts, "") for _ in range(size)]
                    kept["text"] = import_arrow().array(text, "large_string") if typed else text
                yield {name: kept[name] for name in names}
        self._check_pass(count)

    def kept(self, names: Sequence[str], *, typed: bool = False) -> Kept:
        """The kept columns of every document."""
        return joined(list(self.kept_batches(names, typed=typed)), names) if names else {}

    def write_kept(self, names: Sequence[str], file: BinaryIO) -> None:
        """Write the kept columns as JSON Lines, with an object for each document."""
        for kept in self.kept_batches(names, typed=False) if names else ():
            write_json_lines(file, {name: Column.of(values) for name, values in kept.items()})


def joined(batches: Sequence[Kept], names: Iterable[str]) -> Kept:
    """Batches of kept columns as one."""
    columns = {name: [batch[name] for batch in batches] for name in names}
    return {
        name: list(chain.from_iterable(runs))
        if not runs or isinstance(runs[0], list)
        else import_arrow().concat_arrays(runs)
        for name, runs in columns.items()
    }


def as_labels(values: Iterable[object]) -> list[Hashable]:
    """A column's values as text, so that "7", 7 and 7.0 are one group in any file."""
    return [as_text(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values]


def in_batches(
    documents: Iterable[str], most: int = _BATCH_DOCUMENTS, characters: int = _BATCH_CHARACTERS
) -> Iterator[list[str]]:
    """Lists of documents, each ended by their number or their length."""
    batch: list[str] = []
    size = 0
    for document in documents:
        batch.append(document)
        if (size := size + len(document)) >= characters or len(batch) == most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _own_outputs(options: Namespace) -> set[str]:
    """Every file that a run with these options may write, in full."""
    paths = [options.output, options.save_model]
    if options.output is not None:
        stem = os.path.splitext(options.output)[0]
        paths += [stem + TERMS, stem + ROWS]
    return set(map(os.path.realpath, filter(None, paths)))


def _lengths(block: Any) -> np.ndarray:
    if isinstance(block, Utf8Block):
        return block.ends - block.starts
    if isinstance(block, list):
        return np.array([len(document or "") for document in block])
    return import_arrow("pyarrow.compute").binary_length(block).fill_null(0).to_numpy()
