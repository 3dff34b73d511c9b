"""Makes users' text safe to print, and lines it up."""

import unicodedata

# Persian and the Indic scripts spell words with these.
_JOINERS = "\u200c\u200d"


def printable(text: str) -> str:
    """`text` with each character that a terminal could obey written as Python would escape it."""
    return "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in text)


def width(text: str) -> int:
    """The cells that `text` takes on a terminal."""
    return sum(map(_cells, text))


def padded(text: str, cells: int) -> str:
    return text + " " * (cells - width(text))


def shortened(text: str, cells: int) -> str:
    """`text`, printable and at most `cells` wide."""
    text = printable(text[: 4 * cells])
    if width(text) <= cells:
        return text
    while text and width(text) > cells - 3:
        text = text[:-1]
    return text.rstrip() + "..."


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
