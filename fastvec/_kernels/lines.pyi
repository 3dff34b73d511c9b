import numpy as np
from numpy.typing import NDArray

def line_bounds(data: bytes | bytearray) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
