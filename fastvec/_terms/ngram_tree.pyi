from enum import IntEnum
from typing import final

from fastvec._runtime.arrays import Ids
from fastvec._terms.counts import TermCounts
from fastvec._terms.pairs import Pairs
from fastvec._terms.table import TermTable

class Fitness(IntEnum):
    UNFIT = 0
    UNORDERED = 1
    FIT = 2

@final
class NgramTree:
    @property
    def result(self) -> TermCounts: ...
    @property
    def columns(self) -> Ids: ...
    def __init__(
        self, words: TermCounts, levels: list[Pairs], shortest: int, limits: tuple[int, int, int]
    ) -> None: ...
    def measure(self, first: int, stop: int) -> tuple[int, int, int]: ...
    def allocate(self, terms: int, arena_size: int, length: int) -> None: ...
    def write(self, first: int, stop: int, column: int, arena_place: int) -> None: ...

def fitness(words: TermTable, start: int, stop: int) -> Fitness: ...
