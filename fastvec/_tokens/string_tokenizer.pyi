from collections.abc import Callable
from typing import final

from fastvec._terms.spans import SpanSink
from fastvec._tokens.analysis import Feed

@final
class StringTokenizer:
    def __init__(
        self,
        feeder: Callable[[SpanSink], Feed],
        otherwise: Callable[[str], list[str]],
        recipe: tuple[object, ...] | None = None,
    ) -> None: ...
    def __call__(self, string: str) -> list[str]: ...

@final
class TokenList(SpanSink): ...
