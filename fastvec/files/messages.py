"""Wording that the readers' errors share."""

import shlex
from collections.abc import Sequence
from reprlib import Repr

_MOST_LISTED = 30
_short = Repr()
_short.maxstring = 50


def option(name: str, value: str | int) -> str:
    """An option as both the command and Python spell it."""
    typed = repr(value) if value == "'" or not str(value).isprintable() else shlex.quote(str(value))
    return f"--{name.replace('_', '-')} {typed} ({name}={value!r} in Python)"


def listing(names: Sequence[str]) -> str:
    """The first names, each shortened and with its control characters escaped."""
    shown = ", ".join(map(_short.repr, names[:_MOST_LISTED])) or "none"
    return shown + (f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else "")
