"""Decompresses a file through all its streams."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fastvec._runtime.extras import import_extra

_READ_BYTES = 1 << 16


class _Streams(io.RawIOBase):
    """A bzip2 or xz file. `bz2.open` and `lzma.open` stop silently at padding or a bad stream."""

    def __init__(self, file: io.BufferedReader, make_decompressor: Callable[[], Any]) -> None:
        self._file, self._make_decompressor = file, make_decompressor
        self._decompressor = make_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._decompressor.eof:
                packed = self._decompressor.unused_data
                while not (packed := packed.lstrip(b"\0")):
                    if not (packed := self._file.read(_READ_BYTES)):
                        return 0
                self._decompressor = self._make_decompressor()
            elif self._decompressor.needs_input and not (packed := self._file.read(_READ_BYTES)):
                raise EOFError("it ends within a stream")
            data = self._decompressor.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _open_zstandard(file: io.BufferedReader) -> Any:
    pyarrow = import_extra("pyarrow", extra="tables", purpose="Reading a .zst file")
    return pyarrow.CompressedInputStream(file, "zstd")


DECOMPRESSORS: dict[str, Callable[[io.BufferedReader], Any]] = {
    ".gz": gzip.open,
    ".bz2": lambda file: _Streams(file, bz2.BZ2Decompressor),
    ".xz": lambda file: _Streams(file, lzma.LZMADecompressor),
    ".zst": _open_zstandard,
}


@contextmanager
def decompressed(file: io.BufferedReader, extension: str, name: str) -> Iterator[io.BufferedReader]:
    """The content of `file`. Damage is a ValueError that gives its `name`."""
    try:
        if not file.peek(1):
            raise EOFError("it is empty")
        with io.BufferedReader(DECOMPRESSORS[extension](file)) as content:
            yield content
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        if getattr(error, "errno", None):  # The system's fault, such as a full disk.
            raise
        raise ValueError(f"{name} cannot be decompressed: {error}.") from error
