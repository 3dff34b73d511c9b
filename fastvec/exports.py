"""The file formats of word2vec and GloVe."""

import os
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._matrix.decimals import LONGEST_NUMBER, format_rows
from fastvec._matrix.validation import checked_cooccurrence
from fastvec._runtime.atomic import StrPath, atomic_write
from fastvec._runtime.slices import even_slices, row_slices
from fastvec._runtime.threads import ThreadPool

# Readers of both formats end a word at white space or NUL, and UTF-8 has no lone surrogates.
_UNWRITABLE = re.compile(r"[\s\x00\ud800-\udfff]")
_NUMBERS_PER_TASK = 1 << 17

_GLOVE_RECORD = np.dtype([("focus", "<i4"), ("context", "<i4"), ("value", "<f8")])
_GLOVE_LONGEST_WORD = 1000  # MAX_STRING_LENGTH in its common.h, in bytes.
_GLOVE_RESERVED_WORD = b"<unk>"


def save_glove(
    matrix: Any, vectorizer: Any, vocabulary_path: StrPath, cooccurrence_path: StrPath
) -> None:
    """Write the two files that GloVe's ``vocab_count`` and ``cooccur`` would.

    Parameters
    ----------
    matrix : sparse matrix of shape (n_words, n_words)
        Co-occurrence counts. GloVe's own are ``weighting="harmonic", close_gaps=True``.
    vectorizer : CooccurrenceVectorizer
        The fitted vectorizer that made `matrix`.
    vocabulary_path : path
        Gets a ``word count`` line for each word, by falling count and then alphabetically.
    cooccurrence_path : path
        Gets a little-endian record of int32, int32 and float64 for each pair, in sorted order.
        A word's id is its line number in the vocabulary, from 1.
    """
    counts, words = checked_cooccurrence(matrix, vectorizer)
    if os.path.realpath(vocabulary_path) == os.path.realpath(cooccurrence_path):
        raise ValueError(f"GloVe needs two files, but both paths are {str(vocabulary_path)!r}.")
    encoded = _encode(words, "GloVe")
    for word, raw in zip(words, encoded, strict=True):
        if len(raw) > _GLOVE_LONGEST_WORD:
            raise _refusal(word, "GloVe", f"it is over {_GLOVE_LONGEST_WORD:,} bytes long")
        if raw == _GLOVE_RESERVED_WORD:
            raise _refusal(word, "GloVe", "GloVe keeps it for unknown words")
    occurrences = vectorizer.term_counts_
    alphabetical = np.argsort(words, kind="stable")
    order = alphabetical[np.argsort(-occurrences[alphabetical], kind="stable")]
    ids = np.empty(len(order), np.int32)
    ids[order] = np.arange(1, len(order) + 1)

    def records(rows: slice) -> NDArray[np.void]:
        block = counts[order[rows]]
        block.eliminate_zeros()  # GloVe takes the log of each value.
        block.indices[:] = ids[block.indices] - 1
        block.has_sorted_indices = False
        block.sort_indices()
        out = np.empty(block.nnz, _GLOVE_RECORD)
        out["focus"] = np.repeat(ids[order[rows]], np.diff(block.indptr))
        out["context"], out["value"] = block.indices + 1, block.data
        return out

    slices = row_slices(np.append(0, np.diff(counts.indptr)[order].cumsum()))
    with (
        atomic_write(vocabulary_path, cooccurrence_path) as (vocabulary, pairs),
        ThreadPool() as pool,
    ):
        vocabulary.writelines(b"%b %d\n" % (encoded[row], occurrences[row]) for row in order)
        pairs.writelines(block.data for block in pool.map(records, slices))


def write_word2vec(
    path: StrPath, words: Iterable[str], vectors: NDArray[np.floating], binary: bool
) -> None:
    """A line with the shape, then a line for each word: its UTF-8, a space and its vector."""
    encoded = _encode(words, "word2vec")
    floats = np.ascontiguousarray(vectors, dtype="<f4")
    if not np.isfinite(floats).all():
        raise ValueError("The vectors hold NaN or infinity.")

    def lines(rows: slice) -> bytes:
        numbers = _as_bytes(floats[rows]) if binary else _as_text(floats[rows])
        return b"".join([b"%b%b\n" % line for line in zip(encoded[rows], numbers, strict=True)])

    slices = even_slices(len(floats), _NUMBERS_PER_TASK // floats.shape[1] + 1)
    with atomic_write(path) as (file,), ThreadPool() as pool:
        file.write(b"%d %d\n" % floats.shape)
        file.writelines(pool.map(lines, slices))


def _as_bytes(rows: NDArray[np.float32]) -> list[bytes]:
    return [b" " + row.tobytes() for row in rows]


def _as_text(rows: NDArray[np.float32]) -> list[bytes]:
    text = np.empty((len(rows), rows.shape[1] * LONGEST_NUMBER), np.uint8)
    lengths = np.empty(len(rows), np.int64)
    format_rows(rows, text, lengths)
    return [line[:length].tobytes() for line, length in zip(text, lengths, strict=True)]


def _encode(words: Iterable[str], format_name: str) -> list[bytes]:
    encoded = []
    for word in words:
        if not word:
            raise _refusal(word, format_name, "it is empty")
        if found := _UNWRITABLE.search(word):
            raise _refusal(word, format_name, f"it has {found[0]!r} in it")
        encoded.append(word.encode())
    return encoded


def _refusal(word: str, format_name: str, reason: str) -> ValueError:
    shown = word if len(word) <= 80 else word[:80] + "..."
    return ValueError(f"{format_name}'s format cannot hold the term {shown!r}: {reason}.")
