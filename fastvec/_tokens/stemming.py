"""A `Tokenizer`'s stemmer, with the stems that it remembers."""

import ctypes
import os
from collections.abc import Callable
from functools import lru_cache, partial
from types import ModuleType
from weakref import WeakValueDictionary

from fastvec._runtime.extras import import_extra
from fastvec._terms.spans import SpanSink
from fastvec._tokens.character_rules import Rules, character_table_for
from fastvec._tokens.folding import Folding
from fastvec._tokens.stems import StemCache, StemFilter
from fastvec._tokens.token_lists import TokenChunk, TokenReader

_REMEMBERED_IN_PYTHON = 1 << 18


class Stemmer:
    """A function from words to their stems. Any number of threads may use it."""

    def __init__(self, stemmer: str | Callable[[str], str]) -> None:
        self.is_users = callable(stemmer)
        self._library = None
        if callable(stemmer):
            self._stem = partial(_stem_each, stemmer)
        else:
            snowball = _snowball(stemmer)
            self._stem = partial(_stem_by_snowball, snowball, stemmer)
            try:
                self._stem([])
            except KeyError:
                languages = ", ".join(snowball.algorithms())
                raise ValueError(f"No stemmer for {stemmer!r}. There are: {languages}.") from None
            if functions := _c_functions(snowball):
                self._library = (stemmer.encode(), *functions)
        stem = self._stem
        self.stem_word = lru_cache(_REMEMBERED_IN_PYTHON)(lambda word: stem([word])[0])
        self._cache, self._process = StemCache(), os.getpid()

    def __call__(self, words: list[str]) -> list[str]:
        return self._stem(words)

    def filter(self, sink: SpanSink) -> StemFilter:
        """The stage of one thread's pipeline."""
        return StemFilter(self._stem, sink, self._library)

    def cache(self) -> StemCache:
        """What the kernels remember. Call `trim` after using it."""
        if self._process != os.getpid():  # `fork` may have found its lock held.
            self._cache, self._process = StemCache(), os.getpid()
        return self._cache

    def learn(self, words: list[str], cache: StemCache) -> None:
        """Stem, on this thread, those of the words that the cache lacks."""
        chunk, stems = TokenChunk(0), self.filter(SpanSink())
        chunk.gather(
            iter([words]), 0, lambda words, _: words, character_table_for(Rules(Folding()))
        )
        stems.use(cache)
        TokenReader(stems).feed(chunk)

    def trim(self) -> None:
        """Forget all stems if there are too many."""
        if self._cache.is_full:
            self._cache = StemCache()


def stemmer_for(stemmer: str | Callable[[str], str]) -> Stemmer:
    """A `Stemmer`. Models that use one Snowball language share it, while any of them lives."""
    if callable(stemmer):
        return Stemmer(stemmer)
    key = stemmer, id(_snowball(stemmer))
    return _shared.get(key) or _shared.setdefault(key, Stemmer(stemmer))


_shared: WeakValueDictionary[tuple[str, int], Stemmer] = WeakValueDictionary()


def _snowball(language: str) -> ModuleType:
    return import_extra("Stemmer", extra="stem", purpose=f"stemmer={language!r}")


def _stem_each(stemmer: Callable[[str], str], words: list[str]) -> list[str]:
    stems = [stemmer(word) for word in words]
    for word, stem in zip(words, stems, strict=True):
        if not isinstance(stem, str):
            raise TypeError(f"Terms are strings, but the stemmer gave {stem!r} for {word!r}.")
    return stems


def _stem_by_snowball(snowball: ModuleType, language: str, words: list[str]) -> list[str]:
    # A new stemmer each time, because threads may not share one. The 0 turns its own cache off.
    return snowball.Stemmer(language, 0).stemWords(words)


def _c_functions(snowball: ModuleType) -> tuple[int, int, int, int] | None:
    """The addresses of libstemmer's functions in PyStemmer's module, which Windows hides.

    PyStemmer holds the GIL while it stems. Through these, all threads stem at once.
    """
    try:
        library = ctypes.CDLL(str(snowball.__file__))
        new, delete, stem, length = (
            ctypes.cast(library[f"sb_stemmer_{name}"], ctypes.c_void_p).value or 0
            for name in ("new", "delete", "stem", "length")
        )
    except (OSError, AttributeError):
        return None
    return new, delete, stem, length
