"""Writes a matrix as .npz, .npy or .mtx, a batch of rows at a time.

Each format starts with the matrix's size, which is known last. So a header of fixed length is
written first, and filled in at the end. Each writer is a context that gives the function to call
with every batch, of which there must be at least one.
"""

import io
import os
import struct
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import IO, BinaryIO, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from fastvec._runtime.atomic import scratch_file

Batch: TypeAlias = sp.csr_matrix | NDArray[np.floating]
Write = Callable[[Batch], None]

_HEADER_BYTES = 128
_COPY_BYTES = 1 << 20  # Small enough to be still in the cache when written, after its checksum.
_CRC_POLYNOMIAL = 0xEDB88320  # Bit 31 is the constant term.


@contextmanager
def _npz(file: BinaryIO) -> Iterator[Write]:
    """What `scipy.sparse.save_npz` writes, uncompressed and with no time stamp.

    A ZIP file has one array after another, so the two smaller ones wait in scratch files.
    """
    with (
        scratch_file(file) as columns,
        scratch_file(file) as ends,
        zipfile.ZipFile(file, "w") as archive,
    ):
        rows = entries = width = 0
        ends.write(np.zeros(1, np.int64).data)

        def write(batch: sp.csr_matrix) -> None:
            nonlocal rows, entries, width
            data.append(batch.data)
            columns.write(batch.indices.astype(np.int32, copy=False).data)
            ends.write((batch.indptr[1:].astype(np.int64) + entries).data)
            rows, entries, width = rows + batch.shape[0], entries + batch.nnz, batch.shape[1]

        with _member(archive, file, "data") as data:
            yield write
        for name, scratch, dtype in (("indices", columns, np.int32), ("indptr", ends, np.int64)):
            scratch.seek(0)
            with _member(archive, file, name) as array:
                array.append(np.empty(0, dtype))
                while content := scratch.read(16 * _COPY_BYTES):
                    array.append(np.frombuffer(content, dtype))
        for name, value in (("format", np.array(b"csr")), ("shape", np.array([rows, width]))):
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.lib.format.write_array(member, value)


@contextmanager
def _npy(file: BinaryIO) -> Iterator[Write]:
    array = _GrowingArray(file, file)
    yield array.append
    _overwrite(file, 0, array.header())


class _GrowingArray:
    """An array in NumPy's format that starts with a blank header. `out` is `file` or part of it."""

    def __init__(self, file: BinaryIO, out: IO[bytes]) -> None:
        self._file, self._out = file, out
        self._length = self.nbytes = 0
        out.write(bytes(_HEADER_BYTES))

    def append(self, rows: NDArray[np.generic]) -> None:
        self._dtype, self._row_shape = rows.dtype, rows.shape[1:]
        self._length, self.nbytes = self._length + len(rows), self.nbytes + rows.nbytes
        content = rows.ravel().view(np.uint8).data
        for start in range(0, len(content), _COPY_BYTES):
            self._out.write(content[start : start + _COPY_BYTES])
        if sys.platform == "linux":  # The disk starts now, and not at the final `fsync`.
            os.posix_fadvise(self._file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def header(self) -> bytes:
        shape = (self._length, *self._row_shape)
        text = repr({"descr": self._dtype.str, "fortran_order": False, "shape": shape})
        start = np.lib.format.magic(1, 0) + struct.pack("<H", _HEADER_BYTES - 10)
        return (start + text.encode()).ljust(_HEADER_BYTES - 1) + b"\n"


@contextmanager
def _member(archive: zipfile.ZipFile, file: BinaryIO, name: str) -> Iterator[_GrowingArray]:
    """An array in a ZIP file, whose checksum is corrected when its header is filled in."""
    info = zipfile.ZipInfo(f"{name}.npy")
    with archive.open(info, "w", force_zip64=True) as member:
        yield (array := _GrowingArray(file, member))
    change = zlib.crc32(array.header()) ^ zlib.crc32(bytes(_HEADER_BYTES))
    info.CRC ^= _crc_change_after(change, array.nbytes)
    _overwrite(file, info.header_offset, info.FileHeader(zip64=True) + array.header())


def _crc_change_after(change: int, length: int) -> int:
    """What a change in a CRC-32 has become `length` bytes on: itself times x ** (8 * length)."""
    power = 1 << (31 - 8)
    while length:
        if length & 1:
            change = _crc_product(change, power)
        power, length = _crc_product(power, power), length >> 1
    return change


def _crc_product(a: int, b: int) -> int:
    product = 0
    for bit in range(31, -1, -1):
        product ^= b * (a >> bit & 1)
        b = b >> 1 ^ _CRC_POLYNOMIAL * (b & 1)
    return product


@contextmanager
def _matrix_market(file: BinaryIO) -> Iterator[Write]:
    """Sparse batches give the coordinate format. Dense ones give the array format."""
    from scipy.io import mmwrite  # A twentieth of a second that the other formats need not pay.

    banner, rows, entries, width = b"", 0, 0, 0
    dense: list[tuple[int, int]] = []  # Where each batch's transpose starts in `scratch`; its rows.

    def lines(matrix: sp.coo_array | NDArray[np.floating]) -> memoryview:
        nonlocal banner
        mmwrite(text := io.BytesIO(), matrix, symmetry="general")
        text.seek(0)
        first = text.readline()
        banner = banner if entries else first  # A batch with no entry is always called real.
        while text.readline().startswith(b"%"):  # The line that ends this has the size.
            pass
        return text.getbuffer()[text.tell() :]

    def write(batch: Batch) -> None:
        nonlocal rows, entries, width
        first, rows, width = rows, rows + batch.shape[0], batch.shape[1]
        if isinstance(batch, np.ndarray):
            dense.append((scratch.tell(), len(batch)))
            scratch.write(batch.T.astype(np.float32).tobytes())
            return
        row = np.repeat(np.arange(first, rows), np.diff(batch.indptr))
        file.write(lines(sp.coo_array((batch.data, (row, batch.indices)), (rows, width))))
        entries += batch.nnz

    file.write(bytes(_HEADER_BYTES))
    with scratch_file(file) as scratch:
        yield write
        for column in range(width if dense else 0):  # The array format goes column by column.
            for start, count in dense:
                scratch.seek(start + 4 * count * column)
                file.write(lines(np.frombuffer(scratch.read(4 * count), np.float32)[:, None]))
    size = b"\n%d %d%b\n" % (rows, width, b"" if dense else b" %d" % entries)
    _overwrite(file, 0, (banner + b"%").ljust(_HEADER_BYTES - len(size)) + size)


def _overwrite(file: BinaryIO, position: int, content: bytes) -> None:
    file.seek(position)
    file.write(content)
    file.seek(0, os.SEEK_END)


MATRIX_WRITERS: dict[str, Callable[[BinaryIO], AbstractContextManager[Write]]] = {
    ".npz": _npz,
    ".npy": _npy,
    ".mtx": _matrix_market,
}
