from typing import final

import numpy as np
from numpy.typing import NDArray

from fastvec._similarity.rows import Members
from fastvec._similarity.searcher import Searcher

def scaled_members(members: Members) -> NDArray[np.float32]: ...

@final
class DenseSearcher(Searcher):
    def __init__(self, members: Members, scaled: NDArray[np.float32]) -> None: ...
