from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, final

from fastvec._documents.text import Chunk
from fastvec._terms.spans import SpanSink
from fastvec._tokens.character_table import CharacterTable

@final
class TokenChunk(Chunk):
    def __new__(cls, first: int) -> Self: ...
    def gather(
        self,
        documents: Iterator[Any],
        budget: int,
        prepare: Callable[[Any, int], Iterable[str]],
        characters: CharacterTable,
    ) -> bool: ...

@final
class TokenReader:
    def __init__(self, sink: SpanSink) -> None: ...
    def feed(self, chunk: TokenChunk) -> None: ...
