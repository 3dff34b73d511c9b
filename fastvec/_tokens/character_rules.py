"""Tells the kernels what each character folds to, and what it is to the token pattern."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from fastvec._tokens import unspaced
from fastvec._tokens.character_table import CharacterClass, CharacterTable, Trait
from fastvec._tokens.composition import halves
from fastvec._tokens.folding import Folding
from fastvec._tokens.pattern_shapes import Shape

_FIRST_MARK = "\u0300"
# Han, Hangul syllables, and planes that are empty or private: none has a case or is a mark.
_HANGUL = range(0xAC00, 0xD780)
_LARGE_SCRIPTS = range(0x3400, 0xA000), _HANGUL, range(0x20000, 0xE0000), range(0xF0000, 0x110000)


class Description(NamedTuple):
    """What consecutive code points become."""

    folded: str
    classes: bytes  # Of each character of `folded`.
    lengths: bytes  # For each code point: how many characters it has in `folded`,
    traits: bytes  # how it depends on its neighbours,
    orders: bytes  # and the combining class that it ends on.


@dataclass(frozen=True)
class Rules:
    """All that a character table depends on."""

    fold: Folding
    shape: Shape | None = None
    split_unspaced: bool = False
    boundaries: str = ""

    @cached_property
    def verbatim(self) -> CharacterTable:
        """The table for text that Python has folded already."""
        return character_table_for(replace(self, fold=Folding()))

    def describe(self, codes: range) -> Description:
        text = "".join(map(chr, codes))
        large = any(codes[0] in script for script in _LARGE_SCRIPTS)
        if large and self.fold(text) == text:
            folded, lengths = text, b"\1" * len(text)
        else:
            each = list(map(self.fold, text))
            folded, lengths = "".join(each), bytes(map(len, each))
        if large:  # Hangul syllables compose with a final consonant.
            traits = bytes([Trait.FIRST_HALF * (codes[0] in _HANGUL)]) * len(text)
            orders = bytes(len(text))
        else:
            traits, orders = map(bytes, zip(*map(self._traits, text), strict=True))
        return Description(folded, self.classes(folded), lengths, traits, orders)

    def classes(self, text: str) -> bytes:
        """The class of each character of folded text."""
        bits = 0  # A byte for each character, the first lowest.
        for runs, bit in self._matchers:
            found = bytearray(len(text))
            for run in runs.finditer(text):
                found[run.start() : run.end()] = bit * len(run[0])
            bits |= int.from_bytes(found, "little")
        has_word = self.shape is not None and self.shape.word is not None
        classes = bytearray(bits.to_bytes(len(text), "little").translate(_completion(has_word)))
        if not set(self.boundaries).isdisjoint(text):
            for place, character in enumerate(text):
                if character in self.boundaries:
                    classes[place] = CharacterClass.ODD
        return bytes(classes)

    @cached_property
    def _matchers(self) -> list[tuple[re.Pattern[str], bytes]]:
        if self.shape is None:
            return []
        matchers = [
            (self.shape.first, CharacterClass.FIRST),
            (self.shape.rest, CharacterClass.REST),
            (self.shape.joiner, CharacterClass.JOINER),
            (self.shape.word, CharacterClass.WORD),
        ]
        if self.split_unspaced:
            matchers.append((re.compile(f"(?:{unspaced.LETTER})+"), CharacterClass.UNSPACED))
            matchers.append((re.compile(f"{unspaced.MARK}+"), CharacterClass.MARK))
        return [(runs, bytes([bit])) for runs, bit in matchers if runs is not None]

    def _traits(self, character: str) -> tuple[int, int]:
        traits, order = self._normalization(character) if self.fold.normalizes else (0, 0)
        return (traits | _case_traits(character) if self.fold.lowercase else traits), order

    def _normalization(self, character: str) -> tuple[int, int]:
        """The character's traits under normalization, and the combining class that it ends on."""
        cased = character.lower() if self.fold.lowercase else character
        split = unicodedata.normalize(self.fold.decomposition, cased)
        order = unicodedata.combining(split[-1])
        if character < _FIRST_MARK:
            return Trait.FIRST_HALF, order  # Assuming so saves listing the pairs for Latin text.
        # Normalization can also make a capital sigma, whose small form depends on its neighbours.
        if self.fold.lowercase and "Σ" in split:
            return Trait.UNSTABLE, order
        firsts, seconds = halves()
        traits = Trait.SECOND_HALF * (split[0] in seconds) | Trait.FIRST_HALF * (
            not firsts.isdisjoint(split)
        )
        if unicodedata.combining(split[0]):
            traits |= Trait.REORDERS if len(split) == 1 else Trait.UNSTABLE
        elif self.fold.strip_accents and not self.fold(character):  # Its neighbours would meet.
            traits |= Trait.UNSTABLE
        return traits, order


@lru_cache(maxsize=16)
def character_table_for(rules: Rules) -> CharacterTable:
    return CharacterTable(rules)


@lru_cache
def _completion(has_word: bool) -> bytes:
    """A table for `bytes.translate` that adds MEMBER and ODD to a class."""
    plain = int(CharacterClass.FIRST | CharacterClass.REST | CharacterClass.WORD * has_word)
    member, odd = int(CharacterClass.MEMBER), int(CharacterClass.ODD)
    return bytes(bits and bits | member | odd * (bits != plain) for bits in range(256))


def _case_traits(character: str) -> int:
    """Whether it is cased or case-ignorable, which `str.lower` shows in its choice of sigma."""
    if f"{character}Σ".lower()[-1] == "ς":
        return Trait.CASED
    return Trait.CASE_IGNORABLE if f"a{character}Σ".lower()[-1] == "ς" else 0
