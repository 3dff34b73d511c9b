from fastvec._runtime.arrays import Ids
from fastvec._terms.counts import TermCounts
from fastvec._terms.spans import Numbering, SpanSink

class IdCollector(SpanSink):
    counts: TermCounts
    def __init__(
        self, numbering: Numbering, counts: TermCounts | None = None, keeps_ids: bool = True
    ) -> None: ...
    def finish(self, continues: bool = False) -> Ids: ...
