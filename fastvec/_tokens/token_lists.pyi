from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fastvec._documents.text import Chunk
from fastvec._runtime.arrays import Ids
from fastvec._terms.spans import SpanSink
from fastvec._terms.table import TermTable
from fastvec._tokens.character_table import CharacterTable

class TokenChunk(Chunk):
    def __init__(self, first: int) -> None: ...
    def gather(
        self,
        documents: Iterator[Any],
        budget: int,
        prepare: Callable[[Any, int], Iterable[str]],
        characters: CharacterTable,
    ) -> bool: ...
    def spell(self, ids: Ids, terms: TermTable) -> None: ...

class TokenReader:
    def __init__(self, sink: SpanSink) -> None: ...
    def feed(self, chunk: TokenChunk) -> None: ...
