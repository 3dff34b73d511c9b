from fastvec._runtime.arrays import Ids
from fastvec._terms.row_counts import RowCollector
from fastvec._terms.spans import SpanSink
from fastvec._terms.table import TermTable

def count_ngrams(words: Ids, shortest: int, longest: int) -> int: ...
def feed_ngrams(
    collector: RowCollector, first: int, streams: list[Ids], shortest: int, columns: Ids
) -> None: ...
def feed_words(sink: SpanSink, first: int, words: Ids, table: TermTable) -> None: ...
