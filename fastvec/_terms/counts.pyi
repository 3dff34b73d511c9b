from typing import final

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import Ids
from fastvec._terms.table import TermTable

@final
class TermCounts:
    documents: int
    length: int
    @property
    def terms(self) -> TermTable: ...
    def __init__(
        self,
        terms: TermTable,
        frequencies: NDArray[np.int64] | None = None,
        documents: int = 0,
        length: int = 0,
    ) -> None: ...
    def view(self) -> NDArray[np.int64]: ...
    def absorb(self, other: TermCounts, ids: Ids) -> None: ...
    def select(self, ids: Ids) -> TermCounts: ...
    def drop_unseen(self) -> None: ...
    def drop_uncounted(self) -> None: ...
    def clear(self) -> None: ...
