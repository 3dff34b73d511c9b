from typing import final

from fastvec._tokens.character_table import CharacterTable

@final
class Normalizer:
    def __init__(self, characters: CharacterTable) -> None: ...
