"""The plain form of a model, in a saved file or a pickle: a JSON record and named arrays.

What is read back is checked here, so that the kernels can trust it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import narrowest
from fastvec._terms.counts import TermCounts
from fastvec._terms.table import TermTable, unpack

VERSION = 2  # Of the format, which docs/saved-models.md describes.

Record = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

_MOST_COUNTED = 2**62  # More can be added to this without overflow.


class UnreadableError(ValueError):
    """What is wrong with a file, in words that follow "Cannot load ...:"."""


def damaged(fault: str) -> UnreadableError:
    return UnreadableError(f"it is damaged ({fault}).")


def require(condition: object, fault: str) -> None:
    if not condition:
        raise damaged(fault)


def field(record: Record, name: str, *types: type | None) -> Any:
    """An entry of a JSON object, which must have exactly one of these types."""
    if type(record) is not dict or name not in record:
        raise damaged(f"{name!r} is missing")
    if (None if (value := record[name]) is None else type(value)) not in types:
        raise damaged(f"{name!r} has the wrong type")
    return value


def take(arrays: Arrays, name: str, kind: str, *shape: int | None) -> NDArray[Any]:
    """Remove and return an array with this `dtype.kind` and shape, in which None is any size."""
    if (array := arrays.pop(name, None)) is None:
        raise damaged(f"{name!r} is missing")
    if array.dtype.kind != kind:
        raise damaged(f"{name!r} has the wrong type")
    sizes = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or [size for size, given in sizes if size not in (None, given)]:
        raise damaged(f"{name!r} has the wrong shape")
    return array


def check_version(version: int) -> None:
    if version > VERSION:
        raise UnreadableError(
            f"its format version is {version}, newer than the {VERSION} that this fastvec reads. "
            "Upgrade fastvec."
        )
    require(version > 0, "its format version is 0")


def pack_terms(terms: TermTable, arrays: Arrays, name: str) -> None:
    text, lengths = terms.pack()
    arrays[f"{name}.text"] = np.frombuffer(text, np.uint8)
    arrays[f"{name}.lengths"] = narrowest(lengths)


def unpack_terms(arrays: Arrays, name: str) -> TermTable:
    """The terms that `pack_terms` stored. Indexing them refuses a term that comes twice."""
    text = take(arrays, f"{name}.text", "u", None)
    lengths = take(arrays, f"{name}.lengths", "u", None)
    require(text.itemsize == 1 and lengths.itemsize <= 4, f"{name!r} has the wrong type")
    require(lengths.sum(dtype=np.uint64) == len(text), "the terms' lengths do not add up")
    require(text.tobytes().isascii() or _is_utf8(text, lengths), "a term is not UTF-8")
    return unpack(text.data, lengths)


def pack_counts(counts: TermCounts, arrays: Arrays, name: str) -> dict[str, int]:
    arrays[f"{name}.counts"] = narrowest(counts.view())
    return {"documents": counts.documents, "length": counts.length}


def unpack_counts(terms: TermTable, totals: Record, arrays: Arrays, name: str) -> TermCounts:
    documents, length = field(totals, "documents", int), field(totals, "length", int)
    require(0 <= documents <= _MOST_COUNTED and 0 <= length <= _MOST_COUNTED, "a total is wrong")
    frequencies = take(arrays, f"{name}.counts", "u", len(terms), 2)
    in_documents, occurrences = frequencies.T
    require(
        int(in_documents.max(initial=0)) <= documents
        and int(occurrences.max(initial=0)) <= length
        and (in_documents <= occurrences).all(),
        "the counts contradict each other",
    )
    return TermCounts(terms, frequencies, documents, length)


def _is_utf8(text: NDArray[np.uint8], lengths: NDArray[np.unsignedinteger[Any]]) -> bool:
    """Each term is valid if the whole is, and none starts in the middle of a character."""
    try:
        str(text.data, "utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return False
    starts = np.cumsum(lengths, dtype=np.int64)
    return not (text[starts[starts < len(text)]] >> 6 == 0b10).any()
