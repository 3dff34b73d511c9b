"""What every table format shares: finding the columns, and making documents of their cells."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

from fastvec._runtime.extras import import_extra
from fastvec._runtime.threads import ThreadPool
from fastvec.files.messages import listing, option
from fastvec.files.options import Options
from fastvec.files.sources import Source
from fastvec.files.text import Lines, read_text

#: A column's cells in some rows: a pyarrow array, or a list of Python values.
Cells: TypeAlias = Any
#: The same rows of several columns, by their positions in `Table.names`.
Rows: TypeAlias = dict[int, Cells]
#: The keys that lead to a nested field.
Path: TypeAlias = tuple[str, ...]

Block = TypeVar("Block")
Parsed = TypeVar("Parsed")

SAMPLE_ROWS, HEAD_BYTES = 100, 1 << 16
#: What a column of documents is usually called.
TEXT_NAMES = {
    *("abstract", "answer", "article", "body", "caption", "comment", "content", "description"),
    *("doc", "document", "feedback", "message", "note", "paragraph", "passage", "post", "prompt"),
    *("query", "question", "response", "review", "sentence", "summary", "text", "tweet"),
}

_LETTER = re.compile(rb"[A-Za-z\x80-\xff]")
# A number, a date, a truth value or a mark for a missing one.
_VALUE = re.compile(
    r"[^a-z\x80-\U0010ffff]*|\s*(?:[-+]?(?:[\d.,]+e[-+]?\d+|inf|infinity)|true|false|nan?|n/a|null"
    r"|\d+-\d+-\d+[t ][-+\d:. ]+(?:z|utc)?)\s*",
    re.IGNORECASE | re.ASCII,
)


class Table(ABC):
    """An open table. Its files and threads are released with `resources`."""

    def __init__(self, source: Source, options: Options, resources: ExitStack) -> None:
        self._source, self._options, self._resources = source, options, resources
        self._arrow = self._import("pyarrow")
        self.names: list[str] = []  # Empty for a file with nothing in it.
        self._paths: list[Path] = []
        self._open()

    @abstractmethod
    def _open(self) -> None:
        """Add the columns."""

    @abstractmethod
    def read(self, columns: Sequence[int], *, as_text: bool, others: bool) -> Iterator[Rows]:
        """The cells of `columns` in every row: as pyarrow strings, or in the file's types.

        With `others`, the other columns that hold strings come too, maybe without missing cells.
        """

    def _sample(self) -> Rows:
        """The first cells of each column that may hold strings, if the table has rows."""
        batches = self.read([0], as_text=False, others=True)
        return next((rows for rows in batches if len(rows[0])), {})

    def documents(self) -> Iterator[Cells]:
        """Blocks of documents, as pyarrow strings."""
        if not self.names:
            return
        is_guessed = not self._options.columns
        columns = [self._guess()] if is_guessed else list(map(self.find, self._options.columns))
        for rows in self.read(columns, as_text=True, others=is_guessed):
            for other in rows.keys() - columns:
                if self._is_rival(rows[other], columns[0]):
                    raise self._unclear({i: max(_text_sizes(rows[i]), default=0) for i in rows})
            texts = [rows[i].fill_null("") if rows[i].null_count else rows[i] for i in columns]
            if len(texts) > 1:
                line_break = self._arrow.scalar("\n", texts[0].type)
                texts = [
                    self._import("pyarrow.compute").binary_join_element_wise(*texts, line_break)
                ]
            yield texts[0]

    def matches(self, name: str) -> list[int]:
        """The columns of exactly this name or, failing that, of one that reads the same."""
        exact = [column for column, known in enumerate(self.names) if known == name]
        found = exact or [i for i, known in enumerate(self.names) if folded(known) == folded(name)]
        return [i for i in found if len(self._paths[i]) == 1] or found  # A key may hold a dot.

    def find(self, name: str) -> int:
        """The one column of this name."""
        matches = self.matches(name)
        if len(matches) != 1:
            raise ValueError(
                f"{self._source.name} has {'more than one' if matches else 'no'} column {name!r}. "
                f"{self._describe_columns()}"
            )
        return matches[0]

    def _add_column(self, *path: str) -> None:
        self._paths.append(path)
        self.names.append(".".join(path) if path else "text")

    def _guess(self) -> int:
        """The only column that may hold the text. `documents` checks that in the later rows."""
        sample = {i: as_list(cells[:SAMPLE_ROWS]) for i, cells in self._sample().items()}
        sizes = {i: sum(_text_sizes(cells)) for i, cells in sample.items()}
        names = {i: folded(self.names[i]) for i in sample}
        empty = [i for i in sample if names[i] and all(cell in (None, "") for cell in sample[i])]
        candidates = {i for i in sample if sizes[i] or names[i] == "text"}
        candidates |= {i for i in empty if names[i] in TEXT_NAMES or not candidates}
        if len(candidates) != 1 and len(self.names) > 1 and sample:
            raise self._unclear(sizes)
        return max(candidates, default=0)

    def _is_rival(self, cells: Cells, chosen: int) -> bool:
        """Whether another column's `cells` may be the text. Lists are no rivals of "text"."""
        is_rival = is_text if folded(self.names[chosen]) == "text" else _holds_text
        if not isinstance(cells, list):
            kind, types = cells.type, self._arrow.types
            if types.is_primitive(kind) or (types.is_nested(kind) and is_rival is is_text):
                return False
            if types.is_string(kind):
                buffers = [chunk.buffers()[2] for chunk in getattr(cells, "chunks", [cells])]
                if not any(_LETTER.search(buffer or b"") for buffer in buffers):
                    return False
        return any(map(is_rival, as_list(cells)))

    def _unclear(self, sizes: dict[int, int]) -> ValueError:
        best = self.names[max(sizes, key=lambda i: (bool(self.names[i]), sizes[i]))]
        return ValueError(
            f"{self._source.name}: name the column that holds the text, as in "
            f"{option('column', best)}. {self._describe_columns()}"
        )

    def _describe_columns(self) -> str:
        return f"The columns are {listing(self.names)}."

    def _import(self, module: str) -> ModuleType:
        return import_extra(module, extra="tables", purpose=f"Reading {self._source.name}")


class TextTable(Table):
    """A table that is parsed from blocks of text, on several threads."""

    def _read_head(self, size: int = HEAD_BYTES) -> str:
        """The first blocks of text, up to the one that reaches `size` bytes."""
        head = bytearray()
        with closing(read_text(self._source, self._options)) as text:
            while len(head) < size and (lines := next(text, None)):
                head += lines.data
        return head.decode()

    def _text(self) -> Iterator[Lines]:
        return self._resources.enter_context(closing(read_text(self._source, self._options)))

    def _map(self, parse: Callable[[Block], Parsed], blocks: Iterable[Block]) -> Iterator[Parsed]:
        blocks = iter(blocks)
        yield from map(parse, islice(blocks, 1))  # Alone, as it may be all that is wanted.
        for second in blocks:
            pool = self._resources.enter_context(ThreadPool())
            yield from pool.map(parse, chain([second], blocks))


def as_list(cells: Cells) -> list[Any]:
    return cells if isinstance(cells, list) else cells.to_pylist()


def nested_cells(table: Any, path: Path) -> Cells:
    """A field of a pyarrow table. It is null where an object around it is."""
    cells = table.column(path[0])
    for key in path[1:]:
        cells = cells.flatten()[cells.type.get_field_index(key)]
    return cells


def folded(name: str) -> str:
    """A name as it is compared with the one that a user types."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def is_text(cell: object) -> bool:
    """Whether a cell is a string, and no number, date or truth value."""
    return isinstance(cell, str) and not _VALUE.fullmatch(cell)


def _text_sizes(cells: Cells) -> Iterator[int]:
    return map(len, filter(is_text, as_list(cells)))


def _holds_text(value: object) -> bool:
    if isinstance(value, list | tuple | dict):
        return any(map(_holds_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bytes) or is_text(value)
