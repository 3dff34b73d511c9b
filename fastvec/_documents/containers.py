"""Opens whatever container the documents come in."""

import os
import sys
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import closing
from types import GeneratorType
from typing import Any, Literal

import numpy as np

from fastvec._documents.arrow import ArrowColumn, ArrowStrings
from fastvec._documents.blocks import BlockSource, Utf8Block
from fastvec._documents.text import ListReader, TextChunk

# Consecutive documents: Python objects, or text that the kernels read in place.
Block = Iterator[object] | ArrowStrings | Utf8Block
Blocks = Generator[Block, None, None]
# What the first step needs a document to be. Only the user's own code takes anything.
Takes = Literal["text", "tokens", "anything"]

_SLICE = 4096  # Documents made into Python objects at a time.


def open_documents(documents: Any, takes: Takes = "text") -> Blocks:
    """Check the container now, and read it later. Closing the result closes what it opened."""
    if type(documents) is list:
        return _one_block(ListReader(documents))
    if isinstance(documents, BlockSource) and takes != "anything":
        return _open_source(documents)
    if isinstance(documents, str | bytes | bytearray):
        raise ValueError(
            "Iterable over raw text documents expected, string object received. "
            "For one document, pass [document]."
        )
    if isinstance(documents, Mapping):
        raise ValueError(
            "Expected documents, but got a mapping. Pass its .values(), or the one entry that "
            "holds the documents."
        )
    documents = _sole_column(documents)
    if takes == "anything" and _is_series_or_array(documents):
        return _open_iterable(documents)  # The user's code gets what scikit-learn would give it.
    documents = _values(documents)
    if isinstance(documents, np.ndarray):
        return _open_array(documents, takes)
    if hasattr(documents, "__arrow_c_stream__") or hasattr(documents, "__arrow_c_array__"):
        return _open_arrow(documents, takes)
    return _open_iterable(documents)


def as_objects(blocks: Blocks) -> Generator[Any, None, None]:
    """The same documents one by one, for Python code. An Arrow null is None."""
    position = 0
    with closing(blocks):
        for block in blocks:
            if not isinstance(block, ArrowStrings | Utf8Block):
                for document in block:
                    position += 1
                    yield document
                continue
            index = 0
            while index < block_size(block):
                chunk = TextChunk(position)
                stop = fill_in_place(chunk, block, index, 64 * _SLICE)
                strings: list[str | None] = [*chunk.strings()]
                for null in block.nulls(index, stop) if isinstance(block, ArrowStrings) else ():
                    strings[null - index] = None
                yield from strings
                position, index = position + len(strings), stop


def iter_documents(documents: object) -> Generator[Any, None, None]:
    """The documents of any container as Python objects, with "" for a missing one."""
    with closing(as_objects(open_documents(documents))) as items:
        for item in items:
            yield "" if is_missing(item) else item


def block_size(block: ArrowStrings | Utf8Block) -> int:
    return len(block.starts) if isinstance(block, Utf8Block) else len(block)


def fill_in_place(
    chunk: TextChunk, block: ArrowStrings | Utf8Block, index: int, budget: int
) -> int:
    """Add the block's documents from `index` on, and return the index to go on from."""
    if isinstance(block, Utf8Block):
        return chunk.gather_block(block, index, budget)
    return block.fill(chunk, index, budget)


def count_documents(documents: object) -> int | None:
    """How many there are, if that is known without reading them."""
    if isinstance(documents, np.ndarray) and documents.ndim == 0:
        return count_documents(documents.item())
    return len(documents) if isinstance(documents, Sized) else None


def cheap_length(documents: object) -> int | None:
    """`count_documents`, but only of types that store their length.

    Another `len` may read a whole corpus, or run the query behind an Arrow stream.
    """
    if (
        isinstance(documents, list | tuple)
        or _is_series_or_array(documents)
        or _is_instance(documents, "pyarrow", "Array", "ChunkedArray")
    ):
        return count_documents(documents)
    return None


def is_in_memory(documents: object) -> bool:
    """Whether the container holds all its documents, so that reading ahead takes no memory."""
    return isinstance(documents, list | tuple) or (
        isinstance(documents, Sized) and hasattr(documents, "__array__")
    )


def is_missing(document: object) -> bool:
    if document is None or (isinstance(document, float | np.floating) and document != document):
        return True
    if isinstance(document, np.ndarray):
        return document is np.ma.masked
    pandas = sys.modules.get("pandas")
    return pandas is not None and (document is pandas.NA or document is pandas.NaT)


def _one_block(block: Block, *, close: bool = False) -> Blocks:
    try:
        yield block
    finally:
        if close and isinstance(block, GeneratorType):
            block.close()


def _open_iterable(documents: Any) -> Blocks:
    try:
        items = iter(documents)
    except TypeError:
        if isinstance(documents, Iterable):  # The error is the user's own.
            raise
        advice = ", such as read_documents(path)" if isinstance(documents, os.PathLike) else ""
        raise TypeError(
            f"Expected an iterable of documents{advice}, but got a {type(documents).__name__}."
        ) from None
    return _one_block(items, close=items is not documents)  # The user's own iterator stays open.


def _open_source(source: BlockSource) -> Blocks:
    blocks = source.blocks()
    try:
        for block in blocks:
            if isinstance(block, ArrowStrings | Utf8Block):
                yield block
            else:
                yield from open_documents(block)
    finally:
        if isinstance(blocks, GeneratorType):
            blocks.close()


def _is_instance(value: object, module: str, *names: str) -> bool:
    """`isinstance`, for a library that we must not import: if it is not loaded, it made nothing."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, n) for n in names))


def _is_series_or_array(column: object) -> bool:
    return (
        (isinstance(column, np.ndarray) and column.ndim > 0)
        or _is_instance(column, "pandas", "Series", "Index")
        or _is_instance(column, "pandas.api.extensions", "ExtensionArray")
        or _is_instance(column, "polars", "Series")
    )


def _sole_column(table: Any) -> Any:
    """A one-column table's column. What is not a table stays as it is."""
    if hasattr(table, "iloc") and table.ndim == 2:  # pandas, and those that copy it, such as Dask.
        _check_one_column(table.columns)
        return table.iloc[:, 0]
    if _is_instance(table, "polars", "DataFrame"):
        _check_one_column(table.columns)
        return table.to_series()
    if _is_instance(table, "pyarrow", "Table", "RecordBatch"):
        _check_one_column(table.column_names)
        return table.column(0)
    return table


def _values(column: Any) -> Any:
    """The array or list behind a column, where that is quicker to read."""
    if _is_instance(column, "pandas", "Series", "Index"):
        column = column.to_numpy() if column.dtype == object else column.array
    if _is_instance(column, "pandas.api.extensions", "ExtensionArray"):
        if getattr(column.dtype, "storage", "").startswith("pyarrow"):
            return column.__arrow_array__()
        return np.asarray(column, dtype=object)
    if _is_instance(column, "polars", "Series") and column.dtype == sys.modules["polars"].Object:
        return column.to_list()
    return column


def _check_one_column(names: Sequence[object]) -> None:
    if len(names) != 1:
        example = f", as in table[{names[0]!r}]" if len(names) else ""
        raise ValueError(
            f"Expected one column of documents, but got a table with {len(names)} columns: "
            f"{list(names[:20])}. Pass the column that holds the text{example}."
        )


def _open_array(array: np.ndarray, takes: Takes) -> Blocks:
    if array.ndim == 0:
        return open_documents(array.item(), takes)
    if array.dtype.names is not None and takes == "text":
        _check_one_column(array.dtype.names)
        array = array[array.dtype.names[0]]
    # With tokens, a row of one string is a document of one token.
    if array.shape[1:] == (1,) and (takes == "text" or not _holds_strings(array)):
        array = array[:, 0]
    if array.ndim > 1 and takes == "text":
        raise ValueError(
            f"Expected one column of documents, but got an array of shape {array.shape}. "
            "Pass the column that holds the text, as in array[:, 0]."
        )
    if array.ndim > 1 or array.dtype.kind not in "OSTU":
        return _one_block(iter(array))
    return (ListReader(array[i : i + _SLICE].tolist()) for i in range(0, len(array), _SLICE))


def _holds_strings(array: np.ndarray) -> bool:
    return array.size > 0 and isinstance(array.flat[0], str)


def _open_arrow(exporter: Any, takes: Takes) -> Blocks:
    column = ArrowColumn(exporter)
    to_list = getattr(exporter, "to_pylist", None) or getattr(exporter, "to_list", None)
    # A column of structs looks like a table, but the user's code may know what to do with one.
    if column.column_names is not None and takes == "anything" and to_list:
        return _one_block(ListReader(to_list()))
    if column.column_names is not None:
        _check_one_column(column.column_names)
    if column.holds_text:
        return (strings for strings in column)
    if to_list:
        return _one_block(ListReader(to_list()))
    raise TypeError(f"Expected Arrow strings, but this {type(exporter).__name__} holds none.")
