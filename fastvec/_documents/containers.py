"""Opens whatever container the documents come in."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import chain
from typing import Any

import numpy as np

from fastvec._documents.arrow import ArrowColumn, ArrowStrings
from fastvec._documents.blocks import BlockSource, Utf8Block
from fastvec._documents.sequences import ArrayReader, ListReader
from fastvec._documents.text import TextChunk

# A stretch of documents: Python objects, or text that the kernels read in place.
Part = Iterator[Any] | ArrowStrings | Utf8Block

_SLICE = 4096  # Documents made into Python objects at a time.


def open_documents(documents: Any, *, rows_are_documents: bool = False) -> Iterable[Part]:
    """Check the container now, and read it later."""
    if type(documents) is list:
        return (ListReader(documents),)
    if isinstance(documents, BlockSource):
        return chain.from_iterable(map(_open_block, documents.blocks()))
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
    if isinstance(documents, np.ndarray):
        return _open_array(documents, rows_are_documents)
    if hasattr(documents, "__arrow_c_stream__") or hasattr(documents, "__arrow_c_array__"):
        return _open_arrow(documents)
    try:
        return (iter(documents),)
    except TypeError:
        if isinstance(documents, Iterable):  # The error is the user's own.
            raise
        advice = ", such as read_documents(path)" if isinstance(documents, os.PathLike) else ""
        raise TypeError(
            f"Expected an iterable of documents{advice}, but got a {type(documents).__name__}."
        ) from None


def as_objects(parts: Iterable[Part]) -> Iterator[Any]:
    """The same documents one by one, for Python code. An Arrow null is None."""
    position = 0
    for part in parts:
        if not isinstance(part, ArrowStrings | Utf8Block):
            for document in part:
                position += 1
                yield document
            continue
        index = 0
        while index < part_size(part):
            chunk = TextChunk(position)
            stop = fill_in_place(chunk, part, index, 64 * _SLICE)
            strings: list[Any] = chunk.strings()
            for null in part.nulls(index, stop) if isinstance(part, ArrowStrings) else ():
                strings[null - index] = None
            yield from strings
            position, index = position + len(strings), stop


def iter_documents(documents: Any) -> Iterator[Any]:
    """The documents of any container as Python objects, with "" for a missing one."""
    return ("" if is_missing(item) else item for item in as_objects(open_documents(documents)))


def part_size(part: ArrowStrings | Utf8Block) -> int:
    return len(part.starts) if isinstance(part, Utf8Block) else len(part)


def fill_in_place(chunk: TextChunk, part: ArrowStrings | Utf8Block, index: int, budget: int) -> int:
    if isinstance(part, Utf8Block):
        return chunk.gather_block(part, index, budget)
    return part.fill(chunk, index, budget)


def count_documents(documents: Any) -> int | None:
    """How many there are, if that is known without reading them."""
    return len(documents) if isinstance(documents, Sized) else None


def is_missing(document: Any) -> bool:
    if document is None or (isinstance(document, float | np.floating) and document != document):
        return True
    pandas = sys.modules.get("pandas")
    return pandas is not None and (document is pandas.NA or document is pandas.NaT)


def _open_block(block: Any) -> Iterable[Part]:
    return (block,) if isinstance(block, ArrowStrings | Utf8Block) else open_documents(block)


def _is_instance(value: Any, module: str, *names: str) -> bool:
    """`isinstance`, for a library that we must not import: if it is not loaded, it made nothing."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, n) for n in names))


def _sole_column(table: Any) -> Any:
    """A one-column table's column, and for pandas the array that holds it."""
    if hasattr(table, "iloc") and table.ndim == 2:  # pandas, and those that copy it, such as Dask.
        _check_one_column(table.columns)
        table = table.iloc[:, 0]
    elif _is_instance(table, "polars", "DataFrame"):
        _check_one_column(table.columns)
        table = table.to_series()
    elif _is_instance(table, "pyarrow", "Table", "RecordBatch"):
        _check_one_column(table.column_names)
        table = table.column(0)
    if _is_instance(table, "pandas", "Series", "Index"):
        table = table.to_numpy() if table.dtype == object else table.array
    if _is_instance(table, "pandas.api.extensions", "ExtensionArray"):
        if getattr(table.dtype, "storage", "").startswith("pyarrow"):
            return table.__arrow_array__()
        return np.asarray(table, dtype=object)
    if _is_instance(table, "polars", "Series") and table.dtype == sys.modules["polars"].Object:
        return table.to_list()
    return table


def _check_one_column(names: Any) -> None:
    if len(names) != 1:
        example = f", as in table[{names[0]!r}]" if len(names) else ""
        raise ValueError(
            f"Expected one column of documents, but got a table with {len(names)} columns: "
            f"{list(names[:20])}. Pass the column that holds the text{example}."
        )


def _open_array(array: np.ndarray, rows_are_documents: bool) -> Iterable[Part]:
    if array.ndim == 0:
        return open_documents(array.item())
    if array.dtype.names is not None and not rows_are_documents:
        _check_one_column(array.dtype.names)
        array = array[array.dtype.names[0]]
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim > 1 and not rows_are_documents:
        raise ValueError(
            f"Expected one column of documents, but got an array of shape {array.shape}. "
            "Pass the column that holds the text, as in array[:, 0]."
        )
    if array.ndim > 1 or array.dtype.kind not in "OSTU":
        return (iter(array),)
    if array.dtype == object and type(array) is np.ndarray and array.flags.aligned:
        return (ArrayReader(array),)
    return (iter(array[i : i + _SLICE].tolist()) for i in range(0, len(array), _SLICE))


def _open_arrow(exporter: Any) -> Iterable[Part]:
    column = ArrowColumn(exporter)
    if column.column_names is not None:
        _check_one_column(column.column_names)
    if column.holds_text:
        return column
    for method in ("to_pylist", "to_list"):
        if hasattr(exporter, method):
            return (iter(getattr(exporter, method)()),)
    raise TypeError(f"Expected Arrow strings, but this {type(exporter).__name__} holds none.")
