from typing import final

import numpy as np
from numpy.typing import NDArray

from fastvec._similarity.rows import Members
from fastvec._similarity.searcher import Searcher

@final
class Transpose:
    def __init__(self, members: Members, frequencies: NDArray[np.int32]) -> None: ...

@final
class Multiplier(Searcher):
    def __init__(self, transpose: Transpose) -> None: ...
