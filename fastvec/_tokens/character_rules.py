"""Tells the kernels what each character folds to, and what it is to the token pattern."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

from fastvec._tokens import unspaced
from fastvec._tokens.character_table import CharacterClass, CharacterTable, Trait
from fastvec._tokens.folding import Folding
from fastvec._tokens.pattern_shapes import Shape

_MEMBER, _ODD = int(CharacterClass.MEMBER), int(CharacterClass.ODD)
_FIRST_MARK = "\u0300"


@dataclass(frozen=True)
class Rules:
    fold: Folding
    shape: Shape | None = None
    split_unspaced: bool = False

    @property
    def lowercase(self) -> bool:
        return self.fold.lowercase

    @property
    def normalizes(self) -> bool:
        return self.fold.normalizes

    @cached_property
    def verbatim(self) -> CharacterTable:
        """The characters for text that Python has folded already."""
        return character_table_for(replace(self, fold=Folding()))

    def describe(self, codes: range) -> list[tuple[bytes, bytes, int, int]]:
        characters = [chr(code) for code in codes]
        folded = [self.fold(character) for character in characters]
        all_classes = self.classes("".join(folded))
        described, start = [], 0
        for character, text in zip(characters, folded, strict=True):
            data = text.encode("utf-8", "surrogatepass")
            traits, order = self._normalization(character) if self.normalizes else (0, 0)
            if self.lowercase:
                traits |= _case_traits(character)
            described.append((data, all_classes[start : start + len(data)], traits, order))
            start += len(data)
        return described

    def classes(self, text: str) -> bytes:
        """The class of each byte of the text's UTF-8."""
        kinds = [0] * len(text)
        for matcher, bit in self._matchers:
            for match in matcher.finditer(text):
                kinds[match.start()] |= bit
        plain = int(CharacterClass.FIRST | CharacterClass.REST)
        if self.shape is not None and self.shape.word is not None:
            plain |= CharacterClass.WORD
        return b"".join(
            bytes([kind and kind | _MEMBER | (kind != plain) * _ODD])
            * len(character.encode("utf-8", "surrogatepass"))
            for character, kind in zip(text, kinds, strict=True)
        )

    @cached_property
    def _matchers(self) -> list[tuple[re.Pattern[str], int]]:
        if self.shape is None:
            return []
        matchers = [
            (self.shape.first, CharacterClass.FIRST),
            (self.shape.rest, CharacterClass.REST),
            (self.shape.joiner, CharacterClass.JOINER),
            (self.shape.word, CharacterClass.WORD),
        ]
        if self.split_unspaced:
            matchers.append((re.compile(unspaced.LETTER), CharacterClass.UNSPACED))
            matchers.append((re.compile(unspaced.MARK), CharacterClass.MARK))
        return [(matcher, int(bit)) for matcher, bit in matchers if matcher is not None]

    def _normalization(self, character: str) -> tuple[int, int]:
        """The character's traits under normalization, and the combining class that it ends on."""
        cased = character.lower() if self.lowercase else character
        parts = unicodedata.normalize(self.fold.decomposition, cased)
        order = unicodedata.combining(parts[-1])
        if character < _FIRST_MARK:
            return Trait.FIRST_HALF, order  # Assuming so saves listing the pairs for Latin text.
        # Normalization can also make a capital sigma, whose small form depends on its neighbours.
        if self.lowercase and "Σ" in parts:
            return Trait.UNSTABLE, order
        firsts, seconds = _halves()
        traits = Trait.SECOND_HALF * (parts[0] in seconds)
        traits |= Trait.FIRST_HALF * (not firsts.isdisjoint(parts))
        if unicodedata.combining(parts[0]):
            traits |= Trait.REORDERS if len(parts) == 1 else Trait.UNSTABLE
        elif not self.fold(character):  # Its neighbours would meet.
            traits |= Trait.UNSTABLE
        return traits, order


@lru_cache(maxsize=16)
def character_table_for(rules: Rules) -> CharacterTable:
    return CharacterTable(rules)


def _case_traits(character: str) -> int:
    """`unicodedata` has neither property, but `str.lower` shows both in its choice of sigma."""
    if f"{character}Σ".lower()[-1] == "ς":
        return Trait.CASED
    return Trait.CASE_IGNORABLE if f"a{character}Σ".lower()[-1] == "ς" else 0


@cache
def _halves() -> tuple[frozenset[str], frozenset[str]]:
    """The first and the second characters of the pairs that compose. Planes 2 and up have none."""
    splits = filter(None, map(unicodedata.decomposition, map(chr, range(0x20000))))
    pairs = [
        "".join(chr(int(c, 16)) for c in s.split()) for s in splits if s[0] != "<" and " " in s
    ]
    pairs = [pair for pair in pairs if len(unicodedata.normalize("NFC", pair)) == 1]
    # Hangul composes by formula: initial consonants, then vowels and final consonants.
    return (
        frozenset([*(pair[0] for pair in pairs), *map(chr, range(0x1100, 0x1176))]),
        frozenset([*(pair[1] for pair in pairs), *map(chr, range(0x1161, 0x11C3))]),
    )
