"""Writes a result, and the terms, rows and model that go with it."""

import json
import os
import sys
import warnings
import zipfile
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import IO, Any, BinaryIO

import numpy as np

import fastvec
from fastvec._runtime.atomic import atomic_write
from fastvec.cli.arguments import UsageError
from fastvec.files import Corpus

_WORD2VEC = (".vec", ".txt", ".bin")
# Small enough to be still in cache when it is written, after its checksum.
_PIECE_BYTES = 1 << 20
_FLUSH_BYTES = 1 << 24


class Outputs:
    """The files of one run, checked before its work starts."""

    def __init__(
        self,
        options: Namespace,
        corpus: Corpus,
        *,
        formats: Sequence[str],
        has_terms: bool,
        has_rows: bool,
        other_inputs: Iterable[str | None],
    ) -> None:
        self.formats, self._corpus, self._keep = formats, corpus, options.keep
        self.matrix: str | None = options.output
        self._model: str | None = options.save_model
        self._terms = self._rows = None
        if self._keep and not has_rows:
            raise UsageError("--keep is for documents, but this model's rows are words.")
        if self.matrix is not None:
            stem, extension = os.path.splitext(self.matrix)
            self._format = extension.lower()
            if self._format not in formats:
                raise UsageError(f"The output's name must end in {' or '.join(formats)}.")
            if has_rows and any(corpus.format_of(source) == "whole" for source in corpus.sources):
                self._keep = self._keep or ["file"]
            self._terms = _beside(f"{stem}.terms.json", has_terms and self._format not in _WORD2VEC)
            self._rows = _beside(f"{stem}.rows.jsonl", bool(self._keep))
        elif self._keep:
            raise UsageError("--keep writes beside the matrix, so it needs -o.")
        self.paths = [
            path for path in (self.matrix, self._terms, self._rows, self._model) if path is not None
        ]
        _refuse_clashes(self.paths, corpus, other_inputs)
        _check_writable(self.paths)

    def write(self, compute: Callable[[], Any], model: Any) -> Any:
        """Write every file, and return the matrix that `compute` makes."""
        is_word2vec = self.matrix is not None and self._format in _WORD2VEC
        paths = [
            path for path in (self.matrix, self._terms, self._rows) if path and not is_word2vec
        ]
        with atomic_write(*paths) as opened:
            files = dict(zip(paths, opened, strict=True))
            # The rows go first, so that a wrong column is found before the long work.
            records = self._write_rows(files[self._rows]) if self._rows else None
            matrix = compute()
            if records not in (None, matrix.shape[0]):
                raise ValueError("The input changed while it was being read.")
            if self.matrix in files:
                _WRITERS[self._format](files[self.matrix], matrix)
            if self._terms:
                _write_terms(files[self._terms], model)
            if is_word2vec:
                model.save_word2vec(self.matrix, binary=self._format == ".bin")
            if self._model is not None:
                fastvec.save(model, self._model)
        return matrix

    def _write_rows(self, file: BinaryIO) -> int:
        count = 0
        for records in self._corpus.records(self._keep):
            file.write("\n".join([*records, ""]).encode())
            count += len(records)
        return count


def _beside(path: str, is_written: bool) -> str | None:
    if not is_written and os.path.exists(path):
        warnings.warn(f"{path} is from another run, and will not match this result.", stacklevel=1)
    return path if is_written else None


def _refuse_clashes(paths: Sequence[str], corpus: Corpus, others: Iterable[str | None]) -> None:
    if len({os.path.normcase(os.path.realpath(path)) for path in paths}) < len(paths):
        raise UsageError(f"{paths[-1]} is named for two outputs.")
    existing = {_identity(path): path for path in paths if os.path.exists(path)}
    if existing:
        inputs: list[str | int] = [source.origin for source in corpus.sources]
        if "-" in inputs:
            with suppress(OSError):
                inputs.append(sys.stdin.fileno())
        for path in (*inputs, *filter(None, others)):
            if os.path.exists(path) and (output := existing.get(_identity(path))):
                raise UsageError(f"{output} is an input, and will not be written over.")


def _identity(path: str | int) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _check_writable(paths: Sequence[str]) -> None:
    class Abandon(Exception):
        pass

    with suppress(Abandon), atomic_write(*paths):
        raise Abandon


def _write_npz(file: BinaryIO, matrix: Any) -> None:
    """What `scipy.sparse.save_npz` writes, without its copy of every array or a time stamp."""
    arrays = {
        "indices": matrix.indices,
        "indptr": matrix.indptr,
        "format": np.array(b"csr"),
        "shape": np.array(matrix.shape),
        "data": matrix.data,
    }
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                _write_npy(file, array, member)


def _write_npy(file: BinaryIO, array: Any, member: IO[bytes] | None = None) -> None:
    """To `file`, or a member of it. On a full disk, `np.save` would not say what went wrong."""
    out, array = member or file, np.asarray(array, order="C")
    np.lib.format.write_array_header_1_0(out, np.lib.format.header_data_from_array_1_0(array))
    content = array.ravel().view(np.uint8).data
    for start in range(0, len(content), _PIECE_BYTES):
        out.write(content[start : start + _PIECE_BYTES])
        if start % _FLUSH_BYTES == 0:
            _start_flush(file)


def _start_flush(file: BinaryIO) -> None:
    """Have the disk work while we write, and hand back the memory that it has finished with."""
    if sys.platform == "linux":
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _write_matrix_market(file: BinaryIO, matrix: Any) -> None:
    from scipy.io import mmwrite  # A twentieth of a second that the other formats need not pay.

    mmwrite(file, matrix, symmetry="general")


def _write_terms(file: BinaryIO, model: Any) -> None:
    terms = model.words_ if hasattr(model, "words_") else model.get_feature_names_out()
    file.write(json.dumps(terms.tolist(), separators=(",\n", ":")).encode() + b"\n")


_WRITERS: dict[str, Callable[[BinaryIO, Any], None]] = {
    ".npz": _write_npz,
    ".mtx": _write_matrix_market,
    ".npy": _write_npy,
}
