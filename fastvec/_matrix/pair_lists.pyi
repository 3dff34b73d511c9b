import numpy as np
from numpy.typing import NDArray

from fastvec._matrix.sections import Section, Text

def count_neighbours(
    text: Text,
    section: Section,
    first: int,
    stop: int,
    before: NDArray[np.int64],
    after: NDArray[np.int64],
) -> None: ...
def count_position_pairs(text: Text, section: Section, start: int, stop: int) -> int: ...
def list_pairs(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    counts: NDArray[np.float64],
    first: int,
    stop: int,
    min_count: float,
    unordered: bool,
) -> NDArray[np.int64]: ...
