from enum import IntEnum
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fastvec._terms.row_counts import Rows

class Tf(IntEnum):
    COUNT = 0
    BINARY = 1
    LOGARITHMIC = 2
    FREQUENCY = 3
    SATURATING = 4

@final
class Weighting:
    @property
    def width(self) -> int: ...
    @property
    def idf(self) -> NDArray[Any] | None: ...
    def __init__(
        self,
        width: int,
        tf: Tf = ...,
        idf: NDArray[Any] | None = None,
        norm: int = 0,
        base: float = 0,
        slope: float = 0,
    ) -> None: ...
    def write(
        self,
        rows: Rows,
        arrays: tuple[NDArray[Any], ...],
        first_row: int,
        first_entry: int,
        columns: NDArray[np.uint32] | None = None,
    ) -> None: ...
    def weigh_range(
        self, row: Rows, values: NDArray[np.float64], indices: NDArray[np.integer]
    ) -> None: ...
    def divisor(self, values: NDArray[np.float64]) -> float: ...
