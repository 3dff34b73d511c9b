from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class PairRatios:
    def __init__(
        self,
        indptr: NDArray[np.int64],
        indices: NDArray[np.int32],
        counts: NDArray[np.float64],
        row_factors: NDArray[np.float64],
        column_factors: NDArray[np.float64],
        min_count: float,
    ) -> None: ...
    def count_kept(self, first_row: int, end_row: int, sizes: NDArray[np.int64]) -> None: ...
    def write_logs(
        self,
        first_row: int,
        end_row: int,
        indptr: NDArray[np.int64],
        indices: NDArray[np.int32],
        logs: NDArray[np.floating],
    ) -> None: ...
