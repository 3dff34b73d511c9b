from typing import final

from fastvec._terms.spans import SpanSink
from fastvec._tokens.character_table import CharacterTable
from fastvec._tokens.pages import PageSink

@final
class WordNgrams(SpanSink):
    def __init__(self, shortest: int, longest: int, sink: SpanSink) -> None: ...

@final
class PaddedCharacterNgrams(SpanSink):
    def __init__(self, shortest: int, longest: int, sink: SpanSink) -> None: ...

@final
class CharacterNgrams(PageSink):
    def __init__(
        self, characters: CharacterTable, shortest: int, longest: int, sink: SpanSink
    ) -> None: ...
