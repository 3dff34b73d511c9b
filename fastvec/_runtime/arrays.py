"""The arrays that kernels take and give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.uint32]


def narrowest(counts: NDArray[Any]) -> NDArray[Any]:
    """A copy in the smallest unsigned type that holds them all."""
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))
