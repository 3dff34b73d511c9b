from typing import final

import numpy as np
from numpy.typing import NDArray

from fastvec._similarity.rows import Members
from fastvec._similarity.searcher import Searcher

@final
class Postings:
    def __init__(self, members: Members, frequencies: NDArray[np.int32], most: int) -> None: ...
    def fill(self, first: int, stop: int) -> None: ...
    def measure(self, start: int, stop: int, norms: NDArray[np.float64]) -> None: ...
    def finish(self, norms: NDArray[np.float64]) -> None: ...

@final
class Accumulator(Searcher):
    def __init__(self, postings: Postings) -> None: ...
