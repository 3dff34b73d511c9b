from fastvec._runtime.arrays import Ids
from fastvec._terms.counts import TermCounts
from fastvec._terms.spans import Numbering, SpanSink

class Rows:
    documents: int
    entries: int
    def renumber(self, columns: Ids) -> None: ...

class RowCollector(SpanSink):
    counts: TermCounts
    def __init__(
        self, numbering: Numbering, counts: TermCounts | None = None, keeps_rows: bool = True
    ) -> None: ...
    def finish(self) -> Rows: ...
