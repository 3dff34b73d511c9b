from collections.abc import Iterable
from typing import final

from fastvec._terms.counts import TermCounts
from fastvec._terms.spans import Numbering
from fastvec._terms.table import TermTable

@final
class SharedCounts:
    @property
    def distinct(self) -> int: ...
    def __init__(self, fixed: TermTable | None = None) -> None: ...
    def finish(self, tallies: Iterable[Tally]) -> TermCounts: ...

@final
class Tally(Numbering):
    def __init__(self, shared: SharedCounts) -> None: ...
    def flush(self) -> None: ...
