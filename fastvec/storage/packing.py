"""Terms and their counts as a saved file's arrays, and the checks that let kernels trust them."""

from typing import Any

import numpy as np

from fastvec._runtime.arrays import narrowest
from fastvec._terms.counts import TermCounts
from fastvec._terms.table import TermTable, unpack
from fastvec.storage.archive import Arrays, field, require, take

_MOST_COUNTED = 2**62  # More can be added to this without overflow.


def pack_terms(terms: TermTable, arrays: Arrays, name: str) -> None:
    text, lengths = terms.pack()
    arrays[f"{name}.text"] = np.frombuffer(text, np.uint8)
    arrays[f"{name}.lengths"] = narrowest(lengths)


def unpack_terms(arrays: Arrays, name: str) -> TermTable:
    """Index the result: that is what refuses a term that comes twice."""
    text = take(arrays, f"{name}.text", "u", None)
    lengths = take(arrays, f"{name}.lengths", "u", None)
    require(text.itemsize == 1 and lengths.itemsize <= 4, f"{name!r} has the wrong type")
    require(lengths.sum(dtype=np.uint64) == len(text), "the terms' lengths do not add up")
    require(text.max(initial=0) < 0x80 or _is_utf8(text, lengths), "a term is not UTF-8")
    return unpack(text.data, lengths)


def pack_counts(counts: TermCounts, arrays: Arrays, name: str) -> dict[str, int]:
    arrays[f"{name}.counts"] = narrowest(counts.view())
    return {"documents": counts.documents, "length": counts.length}


def unpack_counts(terms: TermTable, totals: Any, arrays: Arrays, name: str) -> TermCounts:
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


def _is_utf8(text: Any, lengths: Any) -> bool:
    """Each term is valid if the whole is, and none starts in the middle of a character."""
    try:
        str(text.data, "utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return False
    starts = np.cumsum(lengths, dtype=np.int64)
    return not (text[starts[starts < len(text)]] >> 6 == 0b10).any()
