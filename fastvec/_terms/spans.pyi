from typing_extensions import disjoint_base

@disjoint_base
class SpanSink: ...

@disjoint_base
class Numbering: ...
