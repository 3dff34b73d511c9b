from collections.abc import Iterable
from typing import final

from typing_extensions import disjoint_base

from fastvec._tokens.character_table import CharacterTable
from fastvec._tokens.rewriting import Rewriter

@disjoint_base
class Finder:
    def __init__(self, cues: bytes, beyond_ascii: bool = False) -> None: ...

@final
class Replacer(Rewriter):
    def __init__(self, characters: CharacterTable, finders: Iterable[Finder]) -> None: ...
