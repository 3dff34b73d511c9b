from typing import Never, final

from typing_extensions import disjoint_base

from fastvec._tokens.character_table import CharacterTable
from fastvec._tokens.removal import Finder

@disjoint_base
class WordFinder(Finder): ...

@final
class Urls(WordFinder):
    def __init__(self, words: CharacterTable) -> None: ...

@final
class Emails(WordFinder):
    def __init__(self, words: CharacterTable) -> None: ...

@final
class Mentions(WordFinder):
    def __init__(self, words: CharacterTable) -> None: ...

@final
class Numbers(WordFinder):
    def __init__(self, words: CharacterTable) -> None: ...

@final
class TurkishCapitals(Finder):
    def __init__(self, *args: Never, **kwargs: Never) -> None: ...
