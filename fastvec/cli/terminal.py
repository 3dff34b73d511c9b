"""Prints for a person: makes users' text safe for a terminal, and lines it up."""

import errno
import shutil
import sys
import unicodedata
from collections.abc import Iterable

# Persian and the Indic scripts spell words with these.
_JOINERS = "\u200c\u200d"


def show(lines: Iterable[str]) -> None:
    """Print lines on standard output. A closed pipe is a `BrokenPipeError` on every system."""
    try:
        sys.stdout.writelines(f"{line}\n" for line in lines)
        sys.stdout.flush()
    except OSError as error:
        if error.errno == errno.EINVAL:  # What Windows calls it.
            raise BrokenPipeError from error
        raise


def printable(text: str) -> str:
    """`text` with each character that a terminal could obey written as Python would escape it."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in text)


def line_cells(most: int) -> int:
    """How wide a line may be."""
    return max(40, min(shutil.get_terminal_size((most, 0)).columns, most))


def width(text: str) -> int:
    """The cells that `text` takes on a terminal."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def padded(text: str, cells: int) -> str:
    return text + " " * (cells - width(text))


def shortened(text: str, cells: int) -> str:
    """`text`, printable and at most `cells` wide."""
    text = printable(text[: 4 * cells])
    if width(text) <= cells:
        return text
    room = cells - len("...")
    for end, character in enumerate(text):
        if (room := room - _cells(character)) < 0:
            text = text[:end]
            break
    return text.rstrip() + "..."


def one_line(text: str) -> str:
    """The start of a document, with each run of white space as one space."""
    return " ".join(text[:1000].split())


def many(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
