import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.spans import Numbering

def hash_all(tokens: list[str | bytes], seed: int) -> NDArray[np.int32]: ...

class Hasher(Numbering):
    def __init__(self, columns: int, *, signs: bool) -> None: ...
