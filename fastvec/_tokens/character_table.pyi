from enum import IntEnum
from typing import final

from fastvec._tokens.character_rules import Rules

class CharacterClass(IntEnum):
    MEMBER = 128
    ODD = 64
    FIRST = 32
    REST = 16
    WORD = 8
    JOINER = 4
    UNSPACED = 2
    MARK = 1

class Trait(IntEnum):
    CASED = 1
    CASE_IGNORABLE = 2
    REORDERS = 4
    UNSTABLE = 8
    FIRST_HALF = 16
    SECOND_HALF = 32

@final
class CharacterTable:
    @property
    def rules(self) -> Rules: ...
    def __init__(self, rules: Rules) -> None: ...
