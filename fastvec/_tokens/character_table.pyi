from enum import IntEnum
from typing import Any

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

class CharacterTable:
    rules: Any
    def __init__(self, rules: Any) -> None: ...
