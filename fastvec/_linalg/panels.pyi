import numpy as np
from numpy.typing import NDArray

PANEL_WIDTH: int

def multiply_panel(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    values: NDArray[np.float32],
    panel: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None: ...
