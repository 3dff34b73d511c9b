"""Names for the arrays that kernels take and give."""

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.uint32]
Block = NDArray[np.int32]  # See positions.pyx.
SummedRows = tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]
