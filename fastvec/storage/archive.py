"""The saved file's frame: a JSON description and named arrays, each under a checksum.

docs/saved-models.md gives the layout. What a file says is not trusted until it has been checked.
"""

import json
import os
import struct
import zlib
from collections.abc import Mapping
from math import prod
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.atomic import StrPath, atomic_write
from fastvec._runtime.threads import ThreadPool

Arrays = dict[str, NDArray[Any]]

VERSION = 1
_MAGIC = b"\x89fastvec"
_PREAMBLE = struct.Struct("<8sIIQ")  # Magic, version, the header's CRC-32, the header's size.
_DTYPES = {
    name: np.dtype(name).newbyteorder("<")
    for name in ("uint8", "uint16", "uint32", "uint64", "float32", "float64")
}
_LEAST_FOR_THREADS = 1 << 20


class UnreadableError(ValueError):
    """What is wrong with a file, in words that follow "Cannot load PATH:"."""


def damaged(fault: str) -> UnreadableError:
    return UnreadableError(f"it is damaged ({fault}).")


def require(condition: object, fault: str) -> None:
    if not condition:
        raise damaged(fault)


def field(record: Any, name: str, *types: type | None) -> Any:
    """An entry of a JSON object, which must have exactly one of these types."""
    require(type(record) is dict and name in record, f"{name!r} is missing")
    value = record[name]
    require((None if value is None else type(value)) in types, f"{name!r} has the wrong type")
    return value


def take(arrays: Arrays, name: str, kind: str, *shape: int | None) -> NDArray[Any]:
    """Remove and return an array with this `dtype.kind` and shape, in which None is any size."""
    require(name in arrays, f"{name!r} is missing")
    array = arrays.pop(name)
    require(array.dtype.kind == kind, f"{name!r} has the wrong type")
    fits = all(size in (None, given) for size, given in zip(shape, array.shape, strict=False))
    require(fits and array.ndim == len(shape), f"{name!r} has the wrong shape")
    return array


def write_archive(path: StrPath, description: Any, arrays: Arrays) -> None:
    stored = {
        name: np.ascontiguousarray(array, _DTYPES[array.dtype.name])
        for name, array in sorted(arrays.items())
    }
    listing = [
        {"name": name, "dtype": array.dtype.name, "shape": array.shape, "crc32": checksum}
        for (name, array), checksum in zip(stored.items(), _checksums(stored), strict=True)
    ]
    header = canonical_json({"arrays": listing, "model": description})
    with atomic_write(path) as (file,):
        file.write(_PREAMBLE.pack(_MAGIC, VERSION, zlib.crc32(header), len(header)) + header)
        for array in stored.values():
            file.write(array.data)


def read_archive(path: StrPath) -> tuple[Any, Arrays]:
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        header = _read_header(file, size)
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
    return field(header, "model", dict), native


def canonical_json(value: Any) -> bytes:
    # Written as escapes, two lone surrogates in a row would come back as one character.
    text = json.dumps(
        value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), sort_keys=True
    )
    return text.encode("utf-8", "surrogatepass")


def _read_header(file: BinaryIO, size: int) -> Any:
    preamble = file.read(_PREAMBLE.size)
    if not _MAGIC.startswith(preamble[: len(_MAGIC)]):
        hint = " It may be a pickle." if preamble.startswith(b"\x80") else ""
        raise UnreadableError(f"it is not a model saved by fastvec.{hint}")
    _require_size(len(preamble), _PREAMBLE.size)
    _, version, checksum, header_size = _PREAMBLE.unpack(preamble)
    if version > VERSION:
        raise UnreadableError(
            f"its format version is {version}, newer than the {VERSION} that this fastvec reads. "
            "Upgrade fastvec."
        )
    require(version > 0, "its format version is 0")
    _require_size(size, _PREAMBLE.size + header_size)
    header = file.read(header_size)
    require(zlib.crc32(header) == checksum, "the header fails its checksum")
    return json.loads(header.decode("utf-8", "surrogatepass"))


def _require_size(size: int, needed: int) -> None:
    if size < needed:
        raise UnreadableError(f"it is truncated, with {size:,} bytes of at least {needed:,}.")


def _dtype_and_shape(entry: Any) -> tuple[np.dtype[Any], list[int]]:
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
