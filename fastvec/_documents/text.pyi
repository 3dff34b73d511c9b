from collections.abc import Callable, Iterator
from typing import Self, final

from typing_extensions import disjoint_base

from fastvec._documents.blocks import Utf8Block

@final
class ListReader:
    def __new__(cls, items: list[object]) -> Self: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> object: ...

@disjoint_base
class Chunk:
    first: int
    documents: int
    size: int
    cost: int
    nbytes: int
    is_segment: bool
    continues: bool

@final
class TextChunk(Chunk):
    def __new__(cls, first: int) -> Self: ...
    def gather(
        self,
        documents: Iterator[object],
        budget: int,
        prepare: Callable[[object, int], object],
        takes_str: bool,
        takes_bytes: bool,
    ) -> bool: ...
    def gather_block(self, block: Utf8Block, index: int, budget: int) -> int: ...
    def strings(self) -> list[str]: ...
    def last_length(self) -> int: ...
    def copy_last(self, *ranges: tuple[int, int]) -> TextChunk: ...
    def check_uncut(self) -> None: ...
    def find(self, wanted: str, start: int, stop: int) -> int: ...
    def without_last(self) -> TextChunk: ...
