"""Parses a pattern with the private modules of `re`, which no other file names."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any, Literal, NamedTuple

_ONE_CHARACTER = ("IN", "LITERAL", "NOT_LITERAL", "ANY", "CATEGORY")
UNBOUNDED = 1 << 32


class Node(NamedTuple):
    """One item of a pattern. "other" is anything that the scanner has no use for."""

    kind: Literal["character", "boundary", "group", "repeat", "other"]
    runs: re.Pattern[str] | None = None  # Of a character: finds runs of such characters.
    body: tuple["Node", ...] = ()  # Of the first capturing group, or of a greedy repeat.
    fewest: int = 1
    most: int = 1


def parse(pattern: str) -> list[Node]:
    """The pattern's items. It may raise anything if the private modules have changed."""
    parser, compiler = import_module("re._parser"), import_module("re._compiler")
    parsed = parser.parse(pattern)

    def convert(items: Iterable[tuple[Any, Any]]) -> Iterable[Node]:
        for code, value in items:
            if code.name in _ONE_CHARACTER:
                repeat = 1, parser.MAXREPEAT, parser.SubPattern(parsed.state, [(code, value)])
                runs = parser.SubPattern(parsed.state, [(parser.MAX_REPEAT, repeat)])
                yield Node("character", compiler.compile(runs))
            elif code.name == "AT" and value.name == "AT_BOUNDARY":
                yield Node("boundary")
            elif code.name == "SUBPATTERN" and value[:-1] == (1, 0, 0):
                yield Node("group", body=tuple(convert(value[-1])))
            elif code.name == "MAX_REPEAT":
                fewest, most, body = value
                most = UNBOUNDED if most == parser.MAXREPEAT else most
                yield Node("repeat", None, tuple(convert(body)), fewest, most)
            else:
                yield Node("other")

    return list(convert(parsed))
