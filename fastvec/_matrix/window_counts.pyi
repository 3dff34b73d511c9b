from typing import TypeVar, final

import numpy as np
from numpy.typing import NDArray

from fastvec._matrix.sections import Section
from fastvec._matrix.window_matrix import SummedRows

_Item = TypeVar("_Item", bound=np.generic)

@final
class WindowCounter:
    def __init__(self, width: int) -> None: ...
    def count(
        self, section: Section, first: int, stop: int, earlier: SummedRows | None
    ) -> tuple[NDArray[np.int32 | np.float64], NDArray[np.int32], NDArray[np.int64]]: ...

def stored(array: NDArray[_Item]) -> NDArray[_Item]: ...
