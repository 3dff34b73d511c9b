from typing import final

from fastvec._tokens.character_table import CharacterTable

class Rewriter:
    def __call__(self, text: str) -> str: ...

@final
class Folder(Rewriter):
    def __init__(self, characters: CharacterTable, earlier: Rewriter | None = None) -> None: ...
