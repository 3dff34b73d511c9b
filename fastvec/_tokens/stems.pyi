from collections.abc import Callable
from typing import final

from fastvec._terms.id_sink import IdSink
from fastvec._terms.spans import SpanSink

@final
class StemTable: ...

@final
class StemCache:
    def __init__(self) -> None: ...
    @property
    def is_full(self) -> bool: ...

@final
class StemIds:
    def __init__(self, collector: IdSink) -> None: ...

@final
class StemFilter(SpanSink):
    def __init__(
        self,
        stem: Callable[[list[str]], list[str] | None],
        sink: SpanSink,
        library: tuple[bytes, int, int, int, int] | None = None,
    ) -> None: ...
    def use(self, cache: StemCache | None) -> None: ...
