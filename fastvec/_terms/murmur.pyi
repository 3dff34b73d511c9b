from typing import final

import numpy as np
from numpy.typing import NDArray

from fastvec._terms.spans import Numbering

def hash_all(tokens: list[str | bytes], seed: int) -> NDArray[np.int32]: ...
def hash_packed(data: bytes, lengths: NDArray[np.uint32]) -> NDArray[np.uint32]: ...

@final
class Hasher(Numbering):
    def __init__(self, columns: int, *, signs: bool) -> None: ...
