"""The pairs of characters that Unicode normalization joins, as the running Python has them."""

from functools import cache
from unicodedata import decomposition, is_normalized, normalize

import numpy as np

_BLOCK = 64
# The code points that may stand for a pair. Han, and planes 2 and up, have none.
_PAIRED = (0xC0, 0x3400), (0xA000, 0xAC00), (0xFB00, 0x20000)


@cache
def composing_pairs() -> dict[str, str]:
    """From two characters to the one that means the same. Hangul has a formula instead."""
    text = "".join(str(np.arange(*ends, dtype="<u4").data, "utf-32-le") for ends in _PAIRED)
    blocks = (text[start : start + _BLOCK] for start in range(0, len(text), _BLOCK))
    halves_of = {}
    for character in "".join(block for block in blocks if not is_normalized("NFD", block)):
        if not is_normalized("NFD", character) and is_normalized("NFC", character):
            first, second = decomposition(character).split()
            halves_of[character] = chr(int(first, 16)), chr(int(second, 16))
    pairs = {first + second: character for character, (first, second) in halves_of.items()}
    # Vietnamese is also typed with its two marks in the other order.
    for character, (first, second) in halves_of.items():
        if first in halves_of and halves_of[first][0] not in halves_of:
            letter, mark = halves_of[first]
            pair = pairs.get(letter + second, "") + mark
            if normalize("NFC", pair) == character:
                pairs[pair] = character
    return pairs


@cache
def halves() -> tuple[frozenset[str], frozenset[str]]:
    """The first and the second characters of all pairs that compose."""
    joined = "".join(composing_pairs())
    # Hangul's initial consonants and vowels come first; its vowels and final consonants second.
    return (
        frozenset([*joined[::2], *map(chr, range(0x1100, 0x1176))]),
        frozenset([*joined[1::2], *map(chr, range(0x1161, 0x11C3))]),
    )
