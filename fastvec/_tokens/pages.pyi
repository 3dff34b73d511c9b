from typing import final

from typing_extensions import disjoint_base

from fastvec._documents.text import TextChunk
from fastvec._tokens.character_table import CharacterTable
from fastvec._tokens.rewriting import Rewriter

@disjoint_base
class PageSink: ...

@final
class Reader:
    def __init__(
        self, characters: CharacterTable, sink: PageSink, rewriter: Rewriter | None = None
    ) -> None: ...
    def feed(self, chunk: TextChunk) -> None: ...
