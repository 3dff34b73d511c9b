from typing import final

from fastvec._terms.spans import SpanSink
from fastvec._tokens.character_table import CharacterTable
from fastvec._tokens.pages import PageSink

@final
class Scanner(PageSink):
    def __init__(
        self, characters: CharacterTable, sink: SpanSink, marks_boundaries: bool
    ) -> None: ...
