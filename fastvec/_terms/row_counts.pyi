from typing import final

from fastvec._runtime.arrays import Ids
from fastvec._terms.counts import TermCounts
from fastvec._terms.id_sink import IdSink
from fastvec._terms.spans import Numbering
from fastvec._terms.tally import Tally

@final
class Rows:
    @property
    def documents(self) -> int: ...
    @property
    def entries(self) -> int: ...
    def add_to(self, total: TermCounts) -> None: ...
    def renumber(self, columns: Ids) -> None: ...

@final
class RowCollector(IdSink):
    def __init__(
        self, numbering: Numbering, tally: Tally | None = None, keeps_rows: bool = True
    ) -> None: ...
    def finish(self) -> Rows: ...
