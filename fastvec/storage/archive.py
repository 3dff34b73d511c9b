"""The saved file's frame: a JSON description and named arrays, each under a checksum.

docs/saved-models.md gives the layout. What a file says is not trusted until it has been checked.
"""

import json
import os
import struct
import zlib
from collections.abc import Mapping
from math import prod
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._estimator.packing import (
    VERSION,
    Arrays,
    Record,
    UnreadableError,
    check_version,
    field,
    require,
)
from fastvec._runtime.atomic import StrPath, atomic_write
from fastvec._runtime.threads import ThreadPool

_MAGIC = b"\x89fastvec"
_PREAMBLE = struct.Struct("<8sIIQ")  # Magic, version, the header's CRC-32, the header's size.
_DTYPES = {
    name: np.dtype(name).newbyteorder("<")
    for name in ("uint8", "uint16", "uint32", "uint64", "float32", "float64")
}
_LEAST_FOR_THREADS = 1 << 20


class Archive(NamedTuple):
    description: Record
    arrays: Arrays
    version: int = VERSION


def write_archive(path: StrPath, archive: Archive) -> None:
    stored = {
        name: np.ascontiguousarray(array, _DTYPES[array.dtype.name])
        for name, array in sorted(archive.arrays.items())
    }
    listing = [
        {"name": name, "dtype": array.dtype.name, "shape": array.shape, "crc32": checksum}
        for (name, array), checksum in zip(stored.items(), _checksums(stored), strict=True)
    ]
    header = canonical_json({"arrays": listing, "model": archive.description})
    with atomic_write(path) as (file,):
        file.write(
            _PREAMBLE.pack(_MAGIC, archive.version, zlib.crc32(header), len(header)) + header
        )
        for array in stored.values():
            file.write(array.data)


def read_archive(path: StrPath) -> Archive:
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        version, header = _read_header(file, size)
        listing = field(header, "arrays", list)
        layout = {field(entry, "name", str): _dtype_and_shape(entry) for entry in listing}
        require(len(layout) == len(listing), "two arrays have one name")
        expected = file.tell() + sum(t.itemsize * prod(shape) for t, shape in layout.values())
        _require_size(size, expected)
        require(size == expected, f"{size - expected:,} bytes follow its end")
        arrays = {
            name: np.fromfile(file, dtype, prod(shape)).reshape(shape)
            for name, (dtype, shape) in layout.items()
        }
    for entry, checksum in zip(listing, _checksums(arrays), strict=True):
        require(field(entry, "crc32", int) == checksum, f"{entry['name']!r} fails its checksum")
    native = {name: array.astype(array.dtype.name, copy=False) for name, array in arrays.items()}
    return Archive(field(header, "model", dict), native, version)


def canonical_json(value: Any) -> bytes:
    # Written as escapes, two lone surrogates in a row would come back as one character.
    text = json.dumps(
        value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), sort_keys=True
    )
    return text.encode("utf-8", "surrogatepass")


def _read_header(file: BinaryIO, size: int) -> tuple[int, Record]:
    preamble = file.read(_PREAMBLE.size)
    if not _MAGIC.startswith(preamble[: len(_MAGIC)]):
        hint = " It may be a pickle." if preamble.startswith(b"\x80") else ""
        raise UnreadableError(f"it is not a model saved by fastvec.{hint}")
    _require_size(len(preamble), _PREAMBLE.size)
    _, version, checksum, header_size = _PREAMBLE.unpack(preamble)
    check_version(version)
    _require_size(size, _PREAMBLE.size + header_size)
    header = file.read(header_size)
    require(zlib.crc32(header) == checksum, "the header fails its checksum")
    return version, json.loads(header.decode("utf-8", "surrogatepass"))


def _require_size(size: int, needed: int) -> None:
    if size < needed:
        raise UnreadableError(f"it is truncated, with {size:,} bytes of at least {needed:,}.")


def _dtype_and_shape(entry: Record) -> tuple[np.dtype[Any], list[int]]:
    dtype, shape = field(entry, "dtype", str), field(entry, "shape", list)
    require(dtype in _DTYPES, "an array has an unknown type")
    sizes = all(type(size) is int and 0 <= size < 2**63 for size in shape)
    require(sizes and len(shape) in (1, 2), "an array has an impossible shape")
    return _DTYPES[dtype], shape


def _checksums(arrays: Mapping[str, NDArray[Any]]) -> list[int]:
    if sum(array.nbytes for array in arrays.values()) < _LEAST_FOR_THREADS:
        return [zlib.crc32(array.data) for array in arrays.values()]
    with ThreadPool() as pool:
        return list(pool.map(lambda array: zlib.crc32(array.data), arrays.values()))
