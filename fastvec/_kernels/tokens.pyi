from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fastvec._kernels.alphabet import Alphabet
from fastvec._kernels.arrays import Ids
from fastvec._kernels.spans import SpanSink
from fastvec._kernels.table import TermTable
from fastvec._kernels.text import Chunk

class TokenChunk(Chunk):
    def __init__(self, first: int) -> None: ...
    def gather(
        self,
        documents: Iterator[Any],
        budget: int,
        prepare: Callable[[Any, int], Iterable[str]],
        alphabet: Alphabet,
    ) -> bool: ...
    def spell(self, ids: Ids, terms: TermTable) -> None: ...

class TokenReader:
    def __init__(self, sink: SpanSink) -> None: ...
    def feed(self, chunk: TokenChunk) -> None: ...
