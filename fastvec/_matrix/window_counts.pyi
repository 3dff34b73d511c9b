from typing import Any

from fastvec._runtime.arrays import SummedRows

class WindowCounter:
    def __init__(self, width: int) -> None: ...
    def count(
        self, index: Any, window: Any, first: int, stop: int, earlier: SummedRows | None
    ) -> SummedRows: ...
