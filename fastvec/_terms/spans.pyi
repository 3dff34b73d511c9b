from typing import final

from typing_extensions import disjoint_base

@disjoint_base
class SpanSink: ...

@disjoint_base
class Numbering: ...

@final
class SpanCounter(SpanSink):
    @property
    def count(self) -> int: ...
