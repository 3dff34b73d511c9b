"""The file formats of word2vec and GloVe."""

import bz2
import gzip
import lzma
import os
import re
from collections.abc import Callable, Iterable
from itertools import chain
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastvec._matrix.decimals import LONGEST_NUMBER, format_rows
from fastvec._matrix.validation import AnyMatrix, checked_cooccurrence
from fastvec._runtime.atomic import StrPath, atomic_write
from fastvec._runtime.extras import import_extra
from fastvec._runtime.slices import even_slices, row_slices
from fastvec._runtime.threads import ThreadPool
from fastvec.cooccurrence import CooccurrenceVectorizer

# Readers of both formats end a word at white space or NUL, and UTF-8 has no lone surrogates.
_UNWRITABLE = re.compile(r"[\s\x00\ud800-\udfff]")
_NUMBERS_PER_TASK = 1 << 17
_WORD2VEC_SHAPE = re.compile(rb"(\d+) ([1-9]\d*)\s*\n")

_GLOVE_RECORD = np.dtype([("focus", "<i4"), ("context", "<i4"), ("value", "<f8")])
_GLOVE_LONGEST_WORD = 1000  # MAX_STRING_LENGTH in its common.h, in bytes.
_GLOVE_RESERVED_WORD = b"<unk>"


def _zstandard(data: bytes) -> bytes:
    arrow = import_extra("pyarrow", extra="tables", purpose="Writing a .zst file")
    return arrow.compress(data, "zstd", asbytes=True)


# A file in each of these formats may be several streams in a row, so each task makes its own.
COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": lambda data: gzip.compress(data, 1, mtime=0),  # Higher levels gain little on numbers.
    ".bz2": bz2.compress,
    ".xz": lambda data: lzma.compress(data, preset=1),
    ".zst": _zstandard,
}


def save_glove(
    matrix: AnyMatrix,
    vectorizer: CooccurrenceVectorizer,
    vocabulary_path: StrPath,
    cooccurrence_path: StrPath,
) -> None:
    """Write the two files that GloVe's ``vocab_count`` and ``cooccur`` would.

    Both are replaced, or neither. A name that ends in ``.gz``, ``.bz2``, ``.xz`` or ``.zst`` gives
    a compressed file.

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

    Examples
    --------
    >>> from pathlib import Path
    >>> from fastvec import CooccurrenceVectorizer, save_glove
    >>> counter = CooccurrenceVectorizer(weighting="harmonic", close_gaps=True)
    >>> matrix = counter.fit_transform(["red fox met red hen"])
    >>> save_glove(matrix, counter, "vocab.txt", "cooccurrence.bin")
    >>> Path("vocab.txt").read_text().splitlines()
    ['red 2', 'fox 1', 'hen 1', 'met 1']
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

    def records(rows: slice) -> bytes:
        block = counts[order[rows]]
        block.eliminate_zeros()  # GloVe takes the log of each value.
        block.indices[:] = ids[block.indices] - 1
        block.has_sorted_indices = False
        block.sort_indices()
        out = np.empty(block.nnz, _GLOVE_RECORD)
        out["focus"] = np.repeat(ids[order[rows]], np.diff(block.indptr))
        out["context"], out["value"] = block.indices + 1, block.data
        return _as_named(cooccurrence_path, out.tobytes())

    slices = row_slices(np.append(0, np.diff(counts.indptr)[order].cumsum()))
    with (
        atomic_write(vocabulary_path, cooccurrence_path) as (vocabulary, pairs),
        ThreadPool() as pool,
    ):
        lines = b"".join(b"%b %d\n" % (encoded[row], occurrences[row]) for row in order)
        vocabulary.write(_as_named(vocabulary_path, lines))
        pairs.writelines(pool.map(records, slices))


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
        pairs = zip(encoded[rows], numbers, strict=True)
        return _as_named(path, b"".join([b"%b%b\n" % pair for pair in pairs]))

    slices = even_slices(len(floats), _NUMBERS_PER_TASK // floats.shape[1] + 1)
    with atomic_write(path) as (file,), ThreadPool() as pool:
        file.write(_as_named(path, b"%d %d\n" % floats.shape))
        file.writelines(pool.map(lines, slices))


def read_word2vec(file: BinaryIO, name: str) -> tuple[list[str], NDArray[np.float32]] | None:
    """The words and vectors of word2vec's text or binary format, or None for any other file."""
    if not (shape := _WORD2VEC_SHAPE.fullmatch(file.readline(64))):
        return None
    count, size = map(int, shape.groups())
    first = file.readline()
    try:
        is_text = re.fullmatch(rb"[^ ]+( [-+.0-9eE]+)+\s*", first) and len(first.split()) > size
        words, vectors = _read_text(first, file) if is_text else _read_binary(first, file, size)
        if vectors.shape != (count, size):
            raise ValueError(f"it has {len(words):,} words, and its first line says {count:,}")
        if not np.isfinite(vectors).all():
            raise ValueError("it holds NaN or infinity")
        return [word.decode() for word in words], vectors
    except ValueError as error:
        raise ValueError(f"{name} is a damaged word2vec file: {error}") from None


def _read_text(first: bytes, file: BinaryIO) -> tuple[list[bytes], NDArray[np.float32]]:
    words = []

    def numbers(line: bytes) -> bytes:
        word, _, rest = line.partition(b" ")
        words.append(word)
        return rest

    lines = filter(bytes.strip, chain([first], file))
    return words, np.loadtxt(map(numbers, lines), np.float32, ndmin=2)


def _read_binary(
    first: bytes, file: BinaryIO, size: int
) -> tuple[list[bytes], NDArray[np.float32]]:
    data, words, numbers, start = first + file.read(), [], bytearray(), 0
    while (space := data.find(b" ", start)) >= 0:
        words.append(data[start:space].lstrip(b"\n"))
        start = space + 1 + 4 * size
        numbers += data[space + 1 : start]
    if start > len(data):
        raise ValueError("it ends within a vector")
    return words, np.frombuffer(numbers, "<f4").reshape(len(words), size)


def _as_named(path: StrPath, data: bytes) -> bytes:
    """`data`, compressed if the file's name says so."""
    compress = COMPRESSORS.get(os.path.splitext(path)[1].lower())
    return compress(data) if compress else data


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
