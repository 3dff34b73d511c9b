"""A plan for turning documents into terms, and the pipelines of kernels that carry it out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from fastvec._documents.python_steps import PythonSteps
from fastvec._documents.text import Chunk
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.row_counts import RowCollector
from fastvec._terms.spans import SpanSink
from fastvec._terms.table import TermTable
from fastvec._tokens.character_table import CharacterClass, CharacterTable
from fastvec._tokens.chunks import Chunks, make_chunks
from fastvec._tokens.cleaning import Cleaning
from fastvec._tokens.ngrams import CharacterNgrams, PaddedCharacterNgrams, WordNgrams
from fastvec._tokens.pages import PageSink, Reader
from fastvec._tokens.phrase_joiner import PhraseJoiner, PhraseTable
from fastvec._tokens.phrases import Phrases
from fastvec._tokens.rewriting import Folder, Rewriter
from fastvec._tokens.scanner import Scanner
from fastvec._tokens.stemming import Stemmer
from fastvec._tokens.stems import StemCache, StemFilter
from fastvec._tokens.stop_words import StopFilter
from fastvec._tokens.token_lists import TokenReader

Collector = RowCollector | IdCollector
Feed = Callable[[Any], None]  # It takes a chunk, of the kind that the analysis makes.


@dataclass(frozen=True)
class Joining:
    """Phrases to join, and the tokens to drop where they are in no phrase."""

    phrases: Phrases
    table: PhraseTable  # Theirs, made before any thread needs it.
    stop_words: TermTable | None
    lone_letters: CharacterTable | None


@dataclass(frozen=True)
class Stemmed:
    """A chunk whose words are all in the cache. It has the chunk's attributes."""

    chunk: Chunk
    cache: StemCache

    def __getattr__(self, name: str) -> Any:
        return getattr(self.chunk, name)


@dataclass(frozen=True)
class Analysis:
    """Two are equal if their pipelines are, whatever Python steps come first."""

    characters: CharacterTable  # It has no shape if documents come as tokens.
    # From a document and its position to its text or tokens.
    prepare: PythonSteps = field(compare=False)
    takes_str: bool = False  # Whether a string can skip `prepare`; likewise bytes, as UTF-8.
    takes_bytes: bool = False
    # The steps of the kernels, in order. `characters` folds and cuts after the first two.
    cleaning: Cleaning | None = None
    first_folding: CharacterTable | None = None
    joining: Joining | None = None
    stop_words: TermTable | None = None
    leaves_gaps: bool = False  # Whether a stop word keeps its position.
    stem: Stemmer | None = None
    unit: Literal["word", "char", "char_wb"] = "word"
    ngram_range: tuple[int, int] = (1, 1)

    def chunks(self, documents: object) -> Chunks:
        return make_chunks(self, documents)

    def tasks(self, pool: ThreadPool, chunks: Iterable[Chunk]) -> Iterable[Chunk | Stemmed]:
        """What a pool's pipelines take: the chunks, after any step for the calling thread."""
        if self.stem is None or not self.stem.is_users:
            return chunks
        return self._stemmed(pool, chunks, self.stem)

    def pipeline(self, collector: Collector) -> Callable[[Any], Any]:
        """One thread's way from a task to what `collector` makes of its terms."""
        feed = self.feeder(collector)

        def run(task: Chunk | Stemmed) -> Any:
            feed(task)
            if isinstance(collector, IdCollector):
                return collector.finish(task.continues)
            return collector.finish()

        return run

    def feeder(self, sink: SpanSink) -> Feed:
        """A function that sends a task's terms to `sink`. A stream of ids gets boundaries too."""
        keeps_boundaries = isinstance(sink, IdCollector)
        if self.unit == "char_wb":
            sink = PaddedCharacterNgrams(*self.ngram_range, sink)
        elif self.unit == "word" and self.ngram_range != (1, 1):
            sink, keeps_boundaries = WordNgrams(*self.ngram_range, sink), True
        if (stemmer := self.stem) is None:
            return self._reader(sink, None, keeps_boundaries)
        stems = stemmer.filter(sink)
        feed = self._reader(sink, stems, keeps_boundaries)

        def feed_and_stem(task: Chunk | Stemmed) -> None:
            stems.use(task.cache if isinstance(task, Stemmed) else stemmer.cache())
            feed(task.chunk if isinstance(task, Stemmed) else task)
            stems.use(None)
            stemmer.trim()

        return feed_and_stem

    @cached_property
    def separators(self) -> str:
        """Characters before which a text may be cut in two, with no change to its tokens.

        A phrase may still reach across one.
        """
        rules = self.characters.rules
        if rules.shape is None or (self.cleaning is not None and "html" in self.cleaning.remove):
            return ""
        if self.unit == "char":
            return "" if self.cleaning else " \n"  # Cleaning can lengthen a run of spaces.

        def separates(character: str) -> bool:
            if self.first_folding is not None:
                character = self.first_folding.rules.fold(character)
            classes = rules.classes(rules.fold(character))
            return len(classes) == 1 and not classes[0] & CharacterClass.MEMBER

        return "".join(filter(separates, " \n\t。" if self.cleaning else " \n\t。!?"))

    def _reader(self, sink: SpanSink, stems: StemFilter | None, keeps_boundaries: bool) -> Feed:
        """The stages up to `sink`, which `stems` leads to as well."""
        if stems is not None and self.joining is None:
            sink = stems
        if self.stop_words is not None:
            sink = StopFilter(self.stop_words, sink, leaves_gaps=self.leaves_gaps)
        if self.joining is not None:
            sink = PhraseJoiner(
                self.joining.table,
                sink,
                stems=stems,
                stop_words=self.joining.stop_words,
                lone_letters=self.joining.lone_letters,
                leaves_gaps=self.leaves_gaps,
                keeps_boundaries=keeps_boundaries,
            )
            keeps_boundaries = True
        if self.characters.rules.shape is None:
            return TokenReader(sink).feed
        cutter: PageSink
        if self.unit == "char":
            cutter = CharacterNgrams(self.characters, *self.ngram_range, sink)
        else:
            cutter = Scanner(self.characters, sink, keeps_boundaries)
        rewriter: Rewriter | None = self.cleaning.rewriter() if self.cleaning else None
        if self.first_folding is not None:
            rewriter = Folder(self.first_folding, rewriter)
        return Reader(self.characters, cutter, rewriter).feed

    def _stemmed(
        self, pool: ThreadPool, chunks: Iterable[Chunk], stemmer: Stemmer
    ) -> Iterator[Stemmed]:
        """Threads find each chunk's new words, and this one gives them to the user's function."""
        cache = stemmer.cache()

        def find_new_words(chunk: Chunk) -> tuple[Chunk, list[str]]:
            words: list[str] = []
            stems = StemFilter(words.extend, SpanSink())
            stems.use(cache)
            self._reader(SpanSink(), stems, False)(chunk)
            return chunk, words

        for chunk, words in pool.map(find_new_words, chunks):
            stemmer.learn(words, cache)
            yield Stemmed(chunk, cache)
