"""Time each kernel on one thread, on every vector path that this processor has.

A kernel that needs another in front of it is named with it: "fold+scan" less "fold" is the scan.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

import fastvec
from bench import runner, timing
from bench.runner import Experiment, Row, Trial
from fastvec._estimator.text import analysis_of
from fastvec._matrix.csr import allocate
from fastvec._matrix.fitting import count_all
from fastvec._matrix.weights import Tf, Weighting
from fastvec._matrix.windows import count_windows
from fastvec._runtime import simd
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.murmur import Hasher
from fastvec._terms.pruning import sort_terms
from fastvec._terms.row_counts import RowCollector
from fastvec._terms.spans import Numbering, SpanSink
from fastvec._terms.table import Lookup
from fastvec._terms.tally import SharedCounts, Tally
from fastvec._tokens.ngrams import PaddedCharacterNgrams, WordNgrams
from fastvec._tokens.pages import PageSink, Reader
from fastvec._tokens.scanner import Scanner
from fastvec._tokens.token_lists import TokenChunk, TokenReader
from fastvec.cooccurrence import window_rule

Call = Callable[[], Any]


class Stages:
    """A corpus as each kernel takes it."""

    def __init__(self, documents: list[str]) -> None:
        analysis = analysis_of(fastvec.CountVectorizer())
        self.characters = analysis.characters
        self.texts = list(analysis.chunks(documents))
        self.counts = count_all(ThreadPool(), analysis, documents)
        self.terms = self.counts.terms
        run = analysis.pipeline(IdCollector(Lookup(self.terms, add=False)))
        self.ids = [run(chunk) for chunk in self.texts]

    @cached_property
    def tokens(self) -> list[TokenChunk]:
        cut = fastvec.CountVectorizer().build_analyzer()
        analysis = analysis_of(fastvec.CountVectorizer(analyzer="tokens"))
        documents = (cut(text) for chunk in self.texts for text in chunk.strings())
        return list(analysis.chunks(documents))

    def read(self, sink: PageSink) -> Call:
        reader = Reader(self.characters, sink)
        return lambda: [reader.feed(chunk) for chunk in self.texts]

    def replay(self, sink: Any, finish: Call = tuple) -> Call:
        reader, chunks = TokenReader(sink), self.tokens
        return lambda: [(reader.feed(chunk), finish())[1] for chunk in chunks]

    def number(self, numbering: Numbering) -> Call:
        return self.replay(IdCollector(numbering, keeps_ids=False))

    def count_rows(self) -> Call:
        collector = RowCollector(Lookup(self.terms, add=False))
        return self.replay(collector, collector.finish)

    def write_rows(self) -> Call:
        chunks = self.count_rows()()
        weighting = Weighting(len(self.terms), Tf.COUNT, np.ones(len(self.terms)), norm=2)
        rows, entries = max(c.documents for c in chunks), max(c.entries for c in chunks)
        arrays = allocate(rows, entries, np.float64)
        return lambda: [weighting.write(chunk, arrays, 0, 0) for chunk in chunks]

    def count_windows(self) -> Call:
        rule = window_rule(fastvec.CooccurrenceVectorizer())
        return lambda: count_windows(ThreadPool(), iter(self.ids), rule, len(self.terms))


KERNELS: dict[str, Callable[[Stages], Call]] = {
    "fold": lambda s: s.read(PageSink()),
    "fold+scan": lambda s: s.read(Scanner(s.characters, SpanSink(), False)),
    "word-1-2-grams": lambda s: s.replay(WordNgrams(1, 2, SpanSink())),
    "char-wb-3-5-grams": lambda s: s.replay(PaddedCharacterNgrams(3, 5, SpanSink())),
    "murmur3": lambda s: s.number(Hasher(1 << 20, signs=True)),
    "table-add": lambda s: lambda: s.number(Tally(SharedCounts()))(),
    "table-find": lambda s: s.number(Lookup(s.terms, add=False)),
    "table-find+rows": Stages.count_rows,
    "sort-terms": lambda s: partial(sort_terms, ThreadPool(), s.counts),
    "sort-and-weigh-rows": Stages.write_rows,
    "windows": Stages.count_windows,
}


def measure(kernel: Callable[[Stages], Call], trial: Trial) -> Iterator[Row]:
    stages, row = Stages(trial.documents), Row()
    with fastvec.config_context(num_threads=1):
        call = kernel(stages)
        for path in simd.path_names():  # The last is the default, so it is left in use.
            simd.use_path(path)
            seconds, _ = timing.median(call, trial.runs)
            row[f"{path} ms"] = 1e3 * seconds
    yield row | {"ns a token": 1e9 * seconds / max(stages.counts.length, 1)}


if __name__ == "__main__":
    experiments = [Experiment(n, "dictionary", partial(measure, k)) for n, k in KERNELS.items()]
    sys.exit(runner.main(__doc__, {"kernels": experiments}))
