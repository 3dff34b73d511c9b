from typing import final

from fastvec._runtime.arrays import Ids
from fastvec._terms.id_sink import IdSink
from fastvec._terms.spans import Numbering
from fastvec._terms.tally import Tally

@final
class IdCollector(IdSink):
    def __init__(
        self, numbering: Numbering, tally: Tally | None = None, keeps_ids: bool = True
    ) -> None: ...
    def finish(self, continues: bool = False) -> Ids: ...
