"""The pairs of characters that Unicode normalization joins, as the running Python has them."""

from functools import cache
from unicodedata import decomposition, is_normalized, normalize

import numpy as np

_BLOCK = 64


@cache
def composing_pairs() -> dict[str, str]:
    """From two characters to the one that means the same. Hangul has a formula instead."""
    codes = np.r_[0xC0:0xAC00, 0xF900:0x20000]  # Planes 2 and up have no such pairs.
    text = codes.astype("<u4").tobytes().decode("utf-32-le")
    blocks = (text[start : start + _BLOCK] for start in range(0, len(text), _BLOCK))
    pairs = {}
    for character in "".join(block for block in blocks if not is_normalized("NFD", block)):
        split = decomposition(character).split()
        if len(split) == 2 and split[0][0] != "<" and is_normalized("NFC", character):
            pairs[chr(int(split[0], 16)) + chr(int(split[1], 16))] = character
    # Vietnamese is also typed with its two marks in the other order.
    for usual, character in list(pairs.items()):
        if len(split_first := normalize("NFD", usual[0])) == 2:
            pair = normalize("NFC", split_first[0] + usual[1]) + split_first[1]
            if len(pair) == 2 and normalize("NFC", pair) == character:
                pairs[pair] = character
    return pairs


@cache
def halves() -> tuple[frozenset[str], frozenset[str]]:
    """The first and the second characters of all pairs that compose."""
    pairs = composing_pairs()
    # Hangul's initial consonants and vowels come first; its vowels and final consonants second.
    return (
        frozenset([*(pair[0] for pair in pairs), *map(chr, range(0x1100, 0x1176))]),
        frozenset([*(pair[1] for pair in pairs), *map(chr, range(0x1161, 0x11C3))]),
    )
