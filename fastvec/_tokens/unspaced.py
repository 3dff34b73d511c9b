"""Scripts that are written without spaces between words."""

import re
from collections.abc import Callable
from functools import cache

from fastvec._tokens.patterns import MARKS

_BLOCKS = (
    "\u0e00-\u0eff"  # Thai, Lao
    "\u1000-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f"  # Burmese
    "\u1780-\u17ff"  # Khmer
    "\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f\U0001aff0-\U0001b16f"  # Kana
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
LETTER = rf"(?=[{_BLOCKS}])[^\W\d]"
MARK = f"[{MARKS}]"


def cut_unspaced(text: str, cut: Callable[[str], list[str]]) -> list[str]:
    """Overlapping pairs of letters from such scripts, and `cut`'s tokens from the text between."""
    runs, letters = _compiled()
    between, *rest = runs.split(text)
    tokens = cut(between)
    for run, between in zip(rest[::2], rest[1::2], strict=True):
        found = letters.findall(run)
        tokens += map(str.__add__, found, found[1:]) if len(found) > 1 else found
        tokens += cut(between)
    return tokens


@cache
def _compiled() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(f"((?:{LETTER}{MARK}*)+)"), re.compile(f"{LETTER}{MARK}*")
