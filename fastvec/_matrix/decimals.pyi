import numpy as np
from numpy.typing import NDArray

LONGEST_NUMBER: int

def format_rows(
    rows: NDArray[np.float32], lines: NDArray[np.uint8], lengths: NDArray[np.int64]
) -> None: ...
