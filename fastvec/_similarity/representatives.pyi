import numpy as np
from numpy.typing import NDArray

def settle(
    queries: NDArray[np.int32],
    counts: NDArray[np.int32],
    others: NDArray[np.int32],
    k: int,
    representatives: NDArray[np.int64],
    standing: NDArray[np.uint8],
) -> tuple[int, int]: ...
