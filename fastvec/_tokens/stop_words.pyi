from typing import final

from fastvec._terms.spans import SpanSink
from fastvec._terms.table import TermTable

@final
class StopFilter(SpanSink):
    def __init__(self, stop_words: TermTable, sink: SpanSink, *, leaves_gaps: bool) -> None: ...
