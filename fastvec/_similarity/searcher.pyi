from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fastvec._similarity.rows import Members, Rows

@final
class Request:
    def __init__(
        self,
        queries: Rows,
        k: int,
        floor: float,
        ranges: NDArray[np.int32] | None = None,
        allowed: NDArray[np.bool_] | None = None,
        next_copy: NDArray[np.int32] | None = None,
    ) -> None: ...
    @property
    def queries(self) -> Rows: ...
    @property
    def k(self) -> int: ...
    @property
    def floor(self) -> float: ...
    @property
    def ranges(self) -> NDArray[np.int32] | None: ...

@disjoint_base
class Searcher:
    def __init__(self, members: Members) -> None: ...
    @property
    def work(self) -> int: ...
    def search(
        self, request: Request, queries: NDArray[np.int32]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.floating]]: ...
