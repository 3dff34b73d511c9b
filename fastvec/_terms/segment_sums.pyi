from typing import final

from fastvec._terms.row_counts import Rows

@final
class SegmentSums:
    def add(self, rows: Rows) -> bool: ...
    def row(self) -> Rows: ...
