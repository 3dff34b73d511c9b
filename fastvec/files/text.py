"""Reads a file as checked text: line by line in blocks of UTF-8, or whole."""

import codecs
import io
from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from fastvec._documents.blocks import Utf8Block
from fastvec.files.lines import first_invalid_utf8, line_bounds
from fastvec.files.messages import option
from fastvec.files.sources import Source

BLOCK_BYTES = 1 << 21
_HEAD_BYTES = 512

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ANY_MARK = tuple(_MARKS)
# Told only that these are not UTF-8, a user would name a code page and get noise.
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Office file. Unpack it, or save it as CSV or text",
    b"\xd0\xcf\x11\xe0\xa1\xb1": "an Office file. Save it as CSV or text",
    b"%PDF-": "a PDF. Extract its text",
    b"\x1f\x8b\x08": "compressed by gzip. Unpack it, or end its name in .gz",
    b"\xfd7zXZ\0": "compressed by xz. Unpack it, or end its name in .xz",
    b"\x28\xb5\x2f\xfd": "compressed by Zstandard. Unpack it",
    b"PAR1\x15": f"a Parquet table. Give {option('format', 'parquet')}",
}
_ANY_SIGNATURE = tuple(_NOT_TEXT)
_CONTROLS = bytes(range(9))

# A decoder that works in pieces cannot say which line failed. This handler leaves a surrogate at
# the place, where the check of the UTF-8 then finds it.
_LEAVE_SURROGATE = "fastvec.leave_surrogate"
codecs.register_error(_LEAVE_SURROGATE, lambda error: ("\udfff", error.end))


def read_lines(
    source: Source, encoding: str | None, block_bytes: int = BLOCK_BYTES
) -> Iterator[Utf8Block]:
    """Yield blocks of whole lines. Their data, joined, is the file's text with its line ends."""
    with source.open() as file:
        codec = _choose_encoding(source, file.read(_HEAD_BYTES), encoding)
    lines_before = 0
    with source.open() as file:
        if codec == "utf-8-sig":
            file.read(len(codecs.BOM_UTF8))
        is_utf8 = codec in ("utf-8", "utf-8-sig")
        pieces = (
            _utf8_pieces(file, block_bytes)
            if is_utf8
            else _recoded_pieces(file, block_bytes, codec)
        )
        for data in pieces:
            block = Utf8Block(data, *line_bounds(data))
            if (fault := first_invalid_utf8(data)) is not None:
                line = lines_before + int(block.starts.searchsorted(fault, side="right"))
                raise _undecodable(source, line, codec)
            lines_before += len(block.starts)
            yield block


def decode_whole(source: Source, data: bytes, encoding: str | None) -> str:
    """The text of the file that holds `data`, with every line end as LF."""
    try:
        text = data.decode(_choose_encoding(source, data[:_HEAD_BYTES], encoding))
    except UnicodeDecodeError:
        for _ in read_lines(source, encoding):  # Raises the error that names the line.
            pass
        raise
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def with_lf(block: Utf8Block) -> bytes:
    """A block's data with every line end as LF."""
    data = cast(bytes, block.data)
    if b"\r" not in data:
        return data
    # Deleting a byte is five times as fast as replacing a pair.
    lone_ends = block.ends[np.append(block.starts[1:], len(data)) - block.ends == 1]
    if ord("\r") not in np.frombuffer(data, np.uint8)[lone_ends]:
        return data.replace(b"\r", b"")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _choose_encoding(source: Source, head: bytes, encoding: str | None) -> str:
    if head.startswith(_ANY_MARK):
        return next(codec for mark, codec in _MARKS.items() if head.startswith(mark))
    if head.startswith(_ANY_SIGNATURE):
        kind = next(kind for signature, kind in _NOT_TEXT.items() if head.startswith(signature))
        raise ValueError(f"{source.name} is not text, but {kind}.")
    if encoding in ("utf-16", "utf-32") and head:
        raise ValueError(
            f"{source.name} has no byte-order mark, so name the order too, as in "
            f"{option('encoding', encoding + '-le')}."
        )
    if encoding is not None:
        return encoding
    # Much UTF-16 is also valid UTF-8, and would be read as single letters.
    if b"\0" in head and len(head.translate(None, _CONTROLS)) < 0.75 * len(head) - 1:
        raise ValueError(
            f"{source.name} is not text, or is UTF-16 without a byte-order mark. If it is UTF-16, "
            f"give {option('encoding', 'utf-16-be' if head[0] in _CONTROLS else 'utf-16-le')}."
        )
    return "utf-8"


def _utf8_pieces(file: Any, block_bytes: int) -> Iterator[bytearray]:
    rest = bytearray()
    while True:
        # The size doubles while a line is unfinished, so a long one is copied few times.
        data = bytearray(max(block_bytes, 2 * len(rest)))
        data[: len(rest)] = rest
        size = len(rest) + file.readinto(memoryview(data)[len(rest) :])
        if size == len(rest):
            break
        # A CR in the last place may be half of a CRLF.
        cut = data.rfind(b"\n", 0, size) + 1 or data.rfind(b"\r", 0, size - 1) + 1
        rest = data[cut:size]
        del data[cut:]
        if data:
            yield data
    if rest:
        yield rest


def _recoded_pieces(file: Any, block_bytes: int, codec: str) -> Iterator[bytes]:
    with io.TextIOWrapper(file, codec, _LEAVE_SURROGATE, newline="") as decoded:
        while text := decoded.read(block_bytes) + decoded.readline():
            yield text.encode("utf-8", "surrogatepass")


def _undecodable(source: Source, line: int, codec: str) -> ValueError:
    where = f"{source.name}, line {line}"
    if codec != "utf-8":
        return ValueError(
            f"{where}: not valid {codec}. The file is damaged, or in another encoding."
        )
    return ValueError(
        f"{where}: not UTF-8 text. If all the input is in a legacy code page, name it; for "
        f"Western European text from Windows that is {option('encoding', 'cp1252')}."
    )
