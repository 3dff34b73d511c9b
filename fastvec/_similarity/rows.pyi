from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Rows:
    def __init__(
        self,
        data: NDArray[np.floating],
        indices: NDArray[np.int32] | None,
        indptr: NDArray[np.int64],
        width: int,
    ) -> None: ...
    @property
    def arrays(
        self,
    ) -> tuple[NDArray[np.floating], NDArray[np.int32] | None, NDArray[np.int64]]: ...
    @property
    def height(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def is_single(self) -> bool: ...
    def write_norms(
        self, start: int, stop: int, wanted: NDArray[np.uint8] | None, norms: NDArray[np.float64]
    ) -> None: ...

@final
class Members:
    def __init__(
        self, rows: Rows, which: NDArray[np.int32], norms: NDArray[np.float64], cosine: bool
    ) -> None: ...
    @property
    def rows(self) -> Rows: ...
    @property
    def count(self) -> int: ...
    @property
    def entries(self) -> int: ...
    @property
    def cosine(self) -> bool: ...
    @property
    def shrink(self) -> float: ...
    def frequencies(self) -> NDArray[np.int32]: ...
