from typing import final

from fastvec._matrix.sections import Section
from fastvec._matrix.windows import SummedRows

@final
class WindowCounter:
    def __init__(self, width: int) -> None: ...
    def count(
        self, section: Section, first: int, stop: int, earlier: SummedRows | None, kept: bool
    ) -> SummedRows: ...
