"""Cuts JSON text into records, with Python's `json`."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from fastvec.files.text import Lines

_decode = json.JSONDecoder().raw_decode
_SPACE = re.compile(r"[ \t\n]*")


class Record(NamedTuple):
    line: int
    value: Any


def records_on_lines(lines: Lines, name: str) -> Iterator[Record]:
    """The record on each line that is not blank."""
    for number, line in zip(lines.numbers, io.BytesIO(lines.data), strict=True):
        if text := line.decode().strip():
            try:
                value, end = _decode(text)
                if end < len(text):
                    raise json.JSONDecodeError("Extra data", text, end)
            except (ValueError, RecursionError) as error:
                raise _invalid(name, number, "not one JSON record on a line", error) from None
            yield Record(number, value)


def records_across_lines(
    blocks: Iterable[Lines], name: str, *, is_array: bool
) -> Iterator[list[Record]]:
    """Each block's items of one array, or else values in a row. A block may end at any comma."""
    text, line, held = "", 1, 0
    expected = "[" if is_array else "value"
    for block in chain(blocks, [None]):
        if block is not None:
            text += block.data.decode()
            if len(text) < 2 * held:  # A long record is parsed few times.
                continue
        records, start, end = [], 0, 0
        try:
            while (end := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
                line, start = line + text.count("\n", start, end), end
                if is_array and text[start] == "]" and expected in ("value", ","):
                    expected, end = "no more", start + 1
                elif expected == "value":
                    value, end = _decode(text, start)
                    expected = "," if is_array else "value"
                    records.append(Record(line, value))
                elif text[start] == expected:
                    expected, end = "value", start + 1
                else:
                    raise json.JSONDecodeError(f"Expecting {expected}", text, start)
            if block is None and is_array and expected != "no more":
                raise json.JSONDecodeError("Expecting ]", text, end)
        except (ValueError, RecursionError) as error:
            position = getattr(error, "pos", start)
            if block is None or not (position == len(text) or "Unterminated" in str(error)):
                line += text.count("\n", start, position)
                fault = "not one JSON array" if is_array else "not JSON"
                raise _invalid(name, line, fault, error) from None
        line, text = line + text.count("\n", start, end), text[end:]
        held = len(text)
        yield records


def _invalid(name: str, line: int, fault: str, error: Exception) -> ValueError:
    if isinstance(error, json.JSONDecodeError):
        return ValueError(
            f"{name}, line {line}: {fault} ({error.msg}, at character {error.colno})."
        )
    return ValueError(f"{name}, line {line}: a record is nested too deeply, or a number too long.")
