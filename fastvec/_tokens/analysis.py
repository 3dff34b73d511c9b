"""A plan for turning documents into terms, and the pipelines of kernels that carry it out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from fastvec._documents.text import Chunk
from fastvec._runtime.arrays import Ids
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.row_counts import RowCollector
from fastvec._terms.spans import SpanSink
from fastvec._terms.table import Lookup, TermTable
from fastvec._tokens.character_table import CharacterTable
from fastvec._tokens.chunks import LARGEST_CHUNK, make_chunks
from fastvec._tokens.chunks import SMALLEST_CHUNK as SMALLEST_CHUNK
from fastvec._tokens.ngrams import CharacterNgrams, PaddedCharacterNgrams, WordNgrams
from fastvec._tokens.pages import Reader
from fastvec._tokens.scanner import Scanner
from fastvec._tokens.stop_words import StopFilter
from fastvec._tokens.token_lists import TokenChunk, TokenReader

Collector = RowCollector | IdCollector


class Stemmed(NamedTuple):
    """A chunk whose words have been cut and stemmed."""

    first: int
    size: int
    ids: Ids
    stems: TermTable  # By id.


@dataclass(frozen=True)
class Analysis:
    """Two are equal if their pipelines are, whatever Python steps come first."""

    characters: CharacterTable  # It has no shape if documents come as tokens.
    # From a document and its position to its text or tokens.
    prepare: Callable[[Any, int], Any] = field(compare=False)
    takes_str: bool = False  # Whether a string can skip `prepare`; likewise bytes, as UTF-8.
    takes_bytes: bool = False
    takes_rows: bool = True  # Whether a row of an array can be a document.
    stop_words: TermTable | None = None
    leaves_gaps: bool = False  # Whether a stop word keeps its position.
    stem: Callable[[list[str]], list[str]] | None = None
    unit: Literal["word", "char", "char_wb"] = "word"
    ngram_range: tuple[int, int] = (1, 1)

    def chunks(self, documents: Any) -> Iterator[Chunk]:
        return make_chunks(self, documents)

    def tasks(self, pool: ThreadPool, chunks: Iterable[Chunk]) -> Iterable[Chunk | Stemmed]:
        """What the pipelines take: the chunks, after any step that needs the calling thread."""
        return chunks if self.stem is None else self._stemmed(pool, chunks, self.stem)

    def pipeline(self, collector: Collector) -> Callable[[Any], Any]:
        """One thread's way from a task to what `collector` makes of its terms."""
        sink: SpanSink = collector
        if self.unit == "char_wb":
            sink = PaddedCharacterNgrams(*self.ngram_range, sink)
        elif self.unit == "word" and self.ngram_range != (1, 1):
            sink = WordNgrams(*self.ngram_range, sink)
        feed = self._reader(sink).feed if self.stem is None else _speller(sink)

        def run(task: Any) -> Any:
            feed(task)
            return collector.finish()

        return run

    def _reader(self, sink: SpanSink) -> Any:
        if self.stop_words is not None:
            sink = StopFilter(self.stop_words, sink, leaves_gaps=self.leaves_gaps)
        shape = self.characters.rules.shape
        if shape is None:
            return TokenReader(sink)
        if self.unit == "char":
            return Reader(
                self.characters, CharacterNgrams(self.characters, *self.ngram_range, sink)
            )
        return Reader(self.characters, Scanner(self.characters, shape, sink))

    def _stemmed(
        self, pool: ThreadPool, chunks: Iterable[Chunk], stem: Callable[[list[str]], list[str]]
    ) -> Iterator[Stemmed]:
        """Threads find each chunk's distinct words, and this one stems those that are new."""

        def find_words(chunk: Chunk) -> tuple[Chunk, Ids, TermTable]:
            found = TermTable()
            found.index(spare=min(chunk.size, LARGEST_CHUNK) // 32)
            collector = IdCollector(Lookup(found, add=True))
            self._reader(collector).feed(chunk)
            return chunk, collector.finish(), found

        words, stems = TermTable(), TermTable()
        for chunk, ids, found in pool.map(find_words, chunks):
            word_ids = words.add_terms(found)
            stems.extend(stem(words.strings(len(stems))))
            yield Stemmed(chunk.first, chunk.size, ids, stems.select(word_ids))


def _speller(sink: SpanSink) -> Callable[[Stemmed], None]:
    reader = TokenReader(sink)

    def feed(task: Stemmed) -> None:
        chunk = TokenChunk(task.first)
        chunk.spell(task.ids, task.stems)
        reader.feed(chunk)

    return feed
