from typing import final

import numpy as np
from numpy.typing import NDArray

from fastvec._similarity.rows import Members
from fastvec._similarity.searcher import Searcher

@final
class Postings:
    def __init__(
        self, members: Members, frequencies: NDArray[np.int32], is_common: NDArray[np.bool_]
    ) -> None: ...

@final
class Accumulator(Searcher):
    def __init__(self, postings: Postings) -> None: ...
