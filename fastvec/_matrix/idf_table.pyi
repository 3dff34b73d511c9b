import numpy as np
from numpy.typing import NDArray

def look_up(
    table: NDArray[np.floating], frequencies: NDArray[np.int64], weights: NDArray[np.floating]
) -> NDArray[np.int64]: ...
