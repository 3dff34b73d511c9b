"""Reads a file as checked text: in blocks of lines or of paragraphs, or whole."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._documents.blocks import Utf8Block
from fastvec.files.lines import (
    blank_lines,
    count_lines,
    first_invalid_utf8,
    line_bounds,
    unify_line_ends,
)
from fastvec.files.messages import option
from fastvec.files.options import Options
from fastvec.files.sources import Source

BLOCK_BYTES = 1 << 21
_FIRST_BLOCK_BYTES = 1 << 16  # A small file does not pay for a large buffer.
_SIGNATURE_BYTES = 512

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
    rb"PK\x03\x04": "a zip archive or an Office file. Unpack it, or save it as CSV or text",
    rb".{257}ustar(?:\x0000|  \0)": "a tar archive. Unpack it, and name the folder",
    rb"7z\xbc\xaf|Rar!\x1a": "an archive. Unpack it, and name the folder",
    rb"\xd0\xcf\x11\xe0\xa1\xb1": "an Office file. Save it as CSV or text",
    rb"%PDF-": "a PDF. Extract its text",
    rb"\x1f\x8b\x08": "compressed by gzip. Unpack it, or end its name in .gz",
    rb"BZh\d1AY&SY": "compressed by bzip2. Unpack it, or end its name in .bz2",
    rb"\xfd7zXZ\0": "compressed by xz. Unpack it, or end its name in .xz",
    rb"\x28\xb5\x2f\xfd": "compressed by Zstandard. Unpack it, or end its name in .zst",
    rb"PAR1\x15": f"a Parquet table. Give {option('format', 'parquet')}",
}
_SIGNATURE = re.compile(b"|".join(b"(%b)" % signature for signature in _NOT_TEXT), re.DOTALL)
_CONTROLS = bytes(range(9))

# A streaming decoder cannot say which line failed. This handler leaves what becomes the byte 0xFF
# at the place, where the check of the UTF-8 then finds it.
_MARK_FAULT = "fastvec.mark_fault"
codecs.register_error(_MARK_FAULT, lambda error: ("\udcff", error.end))

# Documents, with the line that each starts on.
NumberedBlocks = Generator[tuple[Utf8Block, NDArray[np.int64]], None, None]


class Lines(NamedTuple):
    """Whole lines of valid UTF-8, each ended by LF, and their numbers in the file."""

    data: bytearray
    numbers: range

    @property
    def nbytes(self) -> int:
        return len(self.data)

    def bounds(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return line_bounds(self.data, len(self.numbers))


def read_text(source: Source, options: Options) -> Generator[Lines, None, None]:
    """A file's text in blocks, whatever its compression, encoding and line ends."""
    with source.open() as file:
        head = file.peek(_SIGNATURE_BYTES)
        codec, line, is_ascii = _choose_encoding(source, head, options.encoding), 1, True
        # UTF-8 needs no decoding, but bytes are read by lines only where those end with LF.
        is_raw = codec.startswith("utf-8") and (b"\n" in head or b"\r" not in head)
        if is_raw and codec == "utf-8-sig":
            file.read(len(codecs.BOM_UTF8))
        for data in _raw_blocks(file) if is_raw else _recoded_blocks(file, codec, options.errors):
            unify_line_ends(data)
            if not data.endswith(b"\n"):
                data += b"\n"
            if (fault := first_invalid_utf8(data)) is not None:
                if options.errors is None:
                    where = f"{source.name}, line {line + count_lines(data[:fault])}"
                    raise ValueError(f"{where}: {_diagnose(codec, data, fault, is_ascii)}")
                data = bytearray(data.decode(errors=options.errors), "utf-8")
            numbers = range(line, line + count_lines(data))
            line, is_ascii = numbers.stop, is_ascii and data.isascii()
            yield Lines(data, numbers)


def read_lines(source: Source, options: Options) -> NumberedBlocks:
    """A document for each line."""
    with closing(read_text(source, options)) as text:
        for lines in text:
            yield (
                Utf8Block(lines.data, *lines.bounds()),
                np.arange(lines.numbers.start, lines.numbers.stop),
            )


def read_paragraphs(source: Source, options: Options) -> NumberedBlocks:
    """A document for each run of lines that are not blank."""
    held, line, open_bytes = bytearray(), 1, 0
    with closing(read_text(source, options)) as text:
        for lines in text:
            held += lines.data
            if len(held) < 2 * open_bytes:  # A long paragraph is searched few times.
                continue
            (_, starts, ends), numbers = _paragraphs(held, line)
            if len(numbers):  # The last one may go on in the next block.
                yield Utf8Block(held, starts[:-1], ends[:-1]), numbers[:-1]
                held, line = held[starts[-1] :], numbers[-1]
            open_bytes = len(held)
    yield _paragraphs(held, line)


def decode_whole(source: Source, data: bytes, options: Options) -> str:
    """The text of the file that holds `data`, with every line end as LF."""
    codec = _choose_encoding(source, data, options.encoding)
    try:
        text = data.decode(codec, options.errors or "strict")
    except UnicodeDecodeError:
        for _ in read_text(source, options):  # Raises the error that names the line.
            pass
        raise
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _paragraphs(data: bytearray, first_line: int) -> tuple[Utf8Block, NDArray[np.int64]]:
    starts, ends = line_bounds(data, count_lines(data))
    changes = np.flatnonzero(np.diff(blank_lines(data, starts, ends), prepend=True, append=True))
    first, last = changes[::2], changes[1::2] - 1
    return Utf8Block(data, starts[first], ends[last]), first + first_line


def _choose_encoding(source: Source, data: bytes, encoding: str | None) -> str:
    head = data[:_SIGNATURE_BYTES]
    if head.startswith(_ANY_MARK):
        return next(codec for mark, codec in _MARKS.items() if head.startswith(mark))
    if (match := _SIGNATURE.match(head)) and match.lastindex:
        kind = list(_NOT_TEXT.values())[match.lastindex - 1]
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


def _raw_blocks(file: io.BufferedReader) -> Iterator[bytearray]:
    size = min(_FIRST_BLOCK_BYTES, BLOCK_BYTES)
    while file.peek(1):
        data = bytearray(size + size // 64)  # The spare room lets the last line end in place.
        count = file.readinto(memoryview(data)[:size])
        data[count:], size = file.readline(), BLOCK_BYTES
        yield data


def _recoded_blocks(file: io.BufferedReader, codec: str, errors: str | None) -> Iterator[bytearray]:
    with io.TextIOWrapper(file, codec, errors or _MARK_FAULT, newline="") as decoded:
        while text := decoded.read(BLOCK_BYTES) + decoded.readline():
            yield bytearray(text, "utf-8", "surrogateescape")


def _diagnose(codec: str, data: bytearray, fault: int, was_ascii: bool) -> str:
    """Why `data` is invalid at `fault`. A code page is wrong for text that is UTF-8 elsewhere."""
    remedy = f"To put a mark in place of each bad byte, give {option('errors', 'replace')}."
    if codec != "utf-8":
        return f"not valid {codec}. The file is damaged, or in another encoding. {remedy}"
    if not (was_ascii and data[:fault].isascii()):
        return f"not UTF-8, though the text before it is. {remedy}"
    text = data.decode(errors="replace")
    if len(text) - len(text.encode("ascii", "ignore")) >= 2 * text.count("\ufffd"):
        return f"not UTF-8, though the text after it is. {remedy}"
    return (
        "not UTF-8 text. If all the input is in a legacy code page, name it; for Western European "
        f"text from Windows that is {option('encoding', 'cp1252')}."
    )
