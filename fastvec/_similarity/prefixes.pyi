from typing import final

import numpy as np
from numpy.typing import NDArray

from fastvec._similarity.rows import Members
from fastvec._similarity.searcher import Searcher

@final
class RarestFirst:
    def __init__(self, rarity: NDArray[np.int32]) -> None: ...

def list_prefixes(
    members: Members, start: int, stop: int, rarity: NDArray[np.int32], least: float
) -> tuple[NDArray[np.int32], NDArray[np.uint64]]: ...
def count_columns(columns: NDArray[np.int32], sizes: NDArray[np.int32]) -> None: ...

@final
class Prefixes:
    def __init__(
        self, members: Members, rarity: NDArray[np.int32], sizes: NDArray[np.int32]
    ) -> None: ...
    @property
    def block_count(self) -> int: ...
    def add(self, columns: NDArray[np.int32], postings: NDArray[np.uint64]) -> None: ...
    def make_blocks(self, start: int, stop: int) -> None: ...

@final
class PrefixSearcher(Searcher):
    def __init__(self, prefixes: Prefixes) -> None: ...
