"""Wording that the readers' errors share."""

from collections.abc import Sequence
from reprlib import Repr

_MOST_LISTED = 30
_short = Repr()
_short.maxstring = 50


def option(name: str, value: str | int) -> str:
    """An option as both the command and Python spell it."""
    return f"--{name.replace('_', '-')} {value} ({name}={value!r} in Python)"


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(map(_short.repr, names[:_MOST_LISTED])) or "none"
    return shown + (f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else "")
