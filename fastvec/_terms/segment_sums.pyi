from typing import final

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import Ids
from fastvec._terms.id_sink import IdSink
from fastvec._terms.row_counts import Rows
from fastvec._terms.spans import Numbering
from fastvec._terms.tally import Tally

@final
class Sums:
    @property
    def entries(self) -> int: ...
    @staticmethod
    def of(row: Rows) -> Sums: ...

@final
class SegmentCollector(IdSink):
    def __init__(self, numbering: Numbering) -> None: ...
    def begin(self, overlaps: bool) -> None: ...
    def add_ids(self, ids: Ids, columns: Ids) -> None: ...
    def finish(self) -> tuple[Sums, int]: ...

@final
class Join:
    def __init__(self, sums: list[Sums], length: int) -> None: ...
    def edges(self) -> NDArray[np.int64]: ...
    def row(self, first: int, stop: int, tally: Tally | None = None) -> Rows: ...
