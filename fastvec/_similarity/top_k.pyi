from typing import final

import numpy as np
from numpy.typing import NDArray

def rank_rows(
    values: NDArray[np.floating],
    indptr: NDArray[np.int64],
    out_indptr: NDArray[np.int64],
    out: NDArray[np.int64],
) -> None: ...
def write_cosines(
    vectors: NDArray[np.float32], unit: NDArray[np.float32], out: NDArray[np.float32]
) -> None: ...

@final
class Best: ...
