from typing import final

from typing_extensions import disjoint_base

from fastvec._tokens.character_table import CharacterTable

@disjoint_base
class Rewriter:
    def __call__(self, text: str) -> str: ...

@final
class Folder(Rewriter):
    def __init__(self, characters: CharacterTable, earlier: Rewriter | None = None) -> None: ...
