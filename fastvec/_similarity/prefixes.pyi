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
) -> tuple[bytes, bytes]: ...

@final
class Prefixes:
    def __init__(
        self, members: Members, rarity: NDArray[np.int32], lists: list[tuple[bytes, bytes]]
    ) -> None: ...

@final
class PrefixSearcher(Searcher):
    def __init__(self, prefixes: Prefixes) -> None: ...
