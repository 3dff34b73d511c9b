from typing_extensions import disjoint_base

from fastvec._terms.spans import Numbering, SpanSink

@disjoint_base
class IdSink(SpanSink):
    def __init__(self, numbering: Numbering) -> None: ...
