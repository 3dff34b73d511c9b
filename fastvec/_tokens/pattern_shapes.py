"""Recognizes the token patterns that the scanner can run."""

import re
from dataclasses import dataclass
from functools import lru_cache
from re import _compiler, _constants, _parser  # type: ignore[attr-defined]
from typing import Any

_BOUNDARY = (_constants.AT, _constants.AT_BOUNDARY)
_ONE_CHARACTER = (_constants.IN, _constants.LITERAL, _constants.NOT_LITERAL, _constants.ANY)
_UNBOUNDED = _constants.MAXREPEAT

Node = tuple[Any, Any]
Repeat = tuple[Node, int, int]


@dataclass(frozen=True)
class Shape:
    r"""``\b? first (joiner* rest){m,n} \b?``. Each part matches one character, as `re` says."""

    first: re.Pattern[str]
    rest: re.Pattern[str]
    shortest: int  # Characters in a token, joiners aside.
    longest: int
    joiner: re.Pattern[str] | None = None
    word: re.Pattern[str] | None = None  # What \w means here, if there is a \b.
    starts_at_boundary: bool = False
    ends_at_boundary: bool = False


@lru_cache(maxsize=64)
def recognize(pattern: str) -> Shape | None:
    """The shape whose tokens are those of ``re.findall(pattern, ...)``, if there is one."""
    parsed = _parser.parse(pattern)
    nodes = _without_group(list(parsed))
    starts, ends = nodes[:1] == [_BOUNDARY], nodes[1:][-1:] == [_BOUNDARY]
    nodes = nodes[starts : len(nodes) - ends]

    def matcher(node: Node) -> re.Pattern[str]:
        return _compiler.compile(_parser.SubPattern(parsed.state, [node]))

    joiner = None
    if len(nodes) == 2 and not (starts or ends) and (joined := _as_joined(nodes[1])):
        joiner, nodes[1] = joined
    repeats = _merged_repeats(nodes)
    if not repeats or len(repeats) > 2 or repeats[0][1] == 0:
        return None
    if len(repeats) == 2 and repeats[0][1:] != (1, 1):
        return None
    if joiner and nodes[0][0] not in _ONE_CHARACTER:
        return None
    return Shape(
        first=matcher(repeats[0][0]),
        rest=matcher(repeats[-1][0]),
        shortest=sum(fewest for _, fewest, _ in repeats),
        longest=sum(most for _, _, most in repeats),
        joiner=matcher(joiner) if joiner else None,
        word=re.compile(r"\w", parsed.state.flags & re.ASCII) if starts or ends else None,
        starts_at_boundary=starts,
        ends_at_boundary=ends,
    )


def _without_group(nodes: list[Node]) -> list[Node]:
    """A group that captures all of the match changes nothing."""
    inner = [node for node in nodes if node != _BOUNDARY]
    if len(inner) == 1 and inner[0][0] is _constants.SUBPATTERN and inner[0][1][:3] == (1, 0, 0):
        place = nodes.index(inner[0])
        return [*nodes[:place], *inner[0][1][3], *nodes[place + 1 :]]
    return nodes


def _as_joined(node: Node) -> tuple[Node, Node] | None:
    """Read ``(?:J*B)+`` as the joiner J and ``B+``, and likewise with a star."""
    if node[0] is not _constants.MAX_REPEAT:
        return None
    fewest, most, body = node[1]
    if fewest > 1 or most != _UNBOUNDED or len(body) != 2 or body[1][0] not in _ONE_CHARACTER:
        return None
    joiners = _as_repeat(body[0])
    if joiners is None or joiners[1:] != (0, _UNBOUNDED):
        return None
    return joiners[0], (_constants.MAX_REPEAT, (fewest, most, [body[1]]))


def _as_repeat(node: Node) -> Repeat | None:
    if node[0] in _ONE_CHARACTER:
        return node, 1, 1
    if node[0] is _constants.MAX_REPEAT:
        fewest, most, body = node[1]
        if len(body) == 1 and body[0][0] in _ONE_CHARACTER:
            return body[0], fewest, most
    return None


def _merged_repeats(nodes: list[Node]) -> list[Repeat] | None:
    r"""Read ``\w\w+`` as ``\w{2,}``."""
    repeats: list[Repeat] = []
    for node in nodes:
        if (repeat := _as_repeat(node)) is None:
            return None
        if repeats and repeats[-1][0] == repeat[0]:
            _, fewest, most = repeats.pop()
            repeat = (repeat[0], fewest + repeat[1], most + repeat[2])
        repeats.append(repeat)
    return repeats
