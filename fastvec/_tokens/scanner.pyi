from typing import Any

from fastvec._terms.spans import SpanSink
from fastvec._tokens.character_table import CharacterTable
from fastvec._tokens.pages import PageSink

class Scanner(PageSink):
    def __init__(self, characters: CharacterTable, shape: Any, sink: SpanSink) -> None: ...
