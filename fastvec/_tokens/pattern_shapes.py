"""Recognizes the token patterns that the scanner can run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from fastvec._tokens.patterns import JOINERS, read_default
from fastvec._tokens.re_private import UNBOUNDED, Node, parse

_BOUNDARY = Node("boundary")


@dataclass(frozen=True)
class Shape:
    r"""``\b? first (joiner* rest){m,n} \b?``, of single characters.

    Each pattern finds runs of its characters. Use only its whole matches, and not its groups.
    """

    first: re.Pattern[str]
    rest: re.Pattern[str]
    shortest: int = 1  # Characters in a token, joiners aside.
    longest: int = UNBOUNDED
    joiner: re.Pattern[str] | None = None
    word: re.Pattern[str] | None = None  # What \w means here, if there is a \b.
    starts_at_boundary: bool = False
    ends_at_boundary: bool = False


NOT_SPACE = Shape(re.compile(r"\S+"), re.compile(r"\S+"))


class _Repeat(NamedTuple):
    runs: re.Pattern[str]
    fewest: int
    most: int


@lru_cache(maxsize=64)
def recognize(pattern: str) -> Shape | None:
    """The shape whose tokens are those of ``re.findall(pattern, ...)``, if one is known."""
    if default := read_default(pattern):
        marks, any_length = default
        first, rest, joiner = map(re.compile, [r"\w+", rf"[\w{marks}]+", f"[{JOINERS}]+"])
        return Shape(first, rest, 2 - any_length, joiner=joiner)
    return _parsed_shape(pattern) if _parser_is_as_expected() else None


@cache
def _parser_is_as_expected() -> bool:
    shape = _parsed_shape(r"\b([ab]\S{2,5})")
    return shape is not None and (
        (shape.first.sub("-", "ab c"), shape.rest.sub("-", "ab c"), shape.shortest, shape.longest)
        == ("- c", "- -", 3, 6)
    )


def _parsed_shape(pattern: str) -> Shape | None:
    try:
        nodes = _without_group(parse(pattern))
    except Exception:  # `re` will run the pattern, and report a fault that is the pattern's own.
        return None
    starts, ends = nodes[:1] == [_BOUNDARY], nodes[1:][-1:] == [_BOUNDARY]
    nodes = nodes[starts : len(nodes) - ends]
    joiner = None
    if len(nodes) == 2 and nodes[0].runs and not (starts or ends) and _is_joined(nodes[1]):
        joiners, rest = nodes[1].body
        joiner, nodes[1] = joiners.body[0].runs, nodes[1]._replace(body=(rest,))
    repeats = _merged_repeats(nodes)
    if not repeats or len(repeats) > 2 or repeats[0].fewest == 0:
        return None
    if len(repeats) == 2 and repeats[0][1:] != (1, 1):
        return None
    return Shape(
        first=repeats[0].runs,
        rest=repeats[-1].runs,
        shortest=sum(repeat.fewest for repeat in repeats),
        longest=sum(repeat.most for repeat in repeats),
        joiner=joiner,
        word=re.compile(r"\w+", re.compile(pattern).flags & re.ASCII) if starts or ends else None,
        starts_at_boundary=starts,
        ends_at_boundary=ends,
    )


def _without_group(nodes: list[Node]) -> list[Node]:
    """The nodes without a group that captures all of the match, which changes nothing."""
    inner = [node for node in nodes if node != _BOUNDARY]
    if len(inner) == 1 and inner[0].kind == "group":
        place = nodes.index(inner[0])
        return [*nodes[:place], *inner[0].body, *nodes[place + 1 :]]
    return nodes


def _is_joined(node: Node) -> bool:
    """Whether it is ``(?:J*B)+`` or ``(?:J*B)*``, for single characters J and B."""
    if node.kind != "repeat" or node.fewest > 1 or node.most != UNBOUNDED or len(node.body) != 2:
        return False
    joiners = _as_repeat(node.body[0])
    return bool(joiners and joiners[1:] == (0, UNBOUNDED) and node.body[1].runs)


def _as_repeat(node: Node) -> _Repeat | None:
    character = node.body[0] if node.kind == "repeat" and len(node.body) == 1 else node
    return _Repeat(character.runs, node.fewest, node.most) if character.runs else None


def _merged_repeats(nodes: Sequence[Node]) -> list[_Repeat] | None:
    r"""The nodes as repeats of single characters, reading ``\w\w+`` as ``\w{2,}``."""
    repeats: list[_Repeat] = []
    for node in nodes:
        if (repeat := _as_repeat(node)) is None:
            return None
        if repeats and repeats[-1].runs == repeat.runs:
            _, fewest, most = repeats.pop()
            repeat = _Repeat(repeat.runs, fewest + repeat.fewest, most + repeat.most)
        repeats.append(repeat)
    return repeats
