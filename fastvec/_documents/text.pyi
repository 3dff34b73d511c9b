from collections.abc import Callable, Iterator
from typing import Any

class Chunk:
    first: int
    documents: int
    size: int
    cost: int
    nbytes: int
    is_segment: bool
    continues: bool

class TextChunk(Chunk):
    def __init__(self, first: int) -> None: ...
    def gather(
        self,
        documents: Iterator[Any],
        budget: int,
        prepare: Callable[[Any, int], str],
        takes_str: bool,
        takes_bytes: bool,
    ) -> bool: ...
    def gather_block(self, block: Any, index: int, budget: int) -> int: ...
    def strings(self) -> list[str]: ...
