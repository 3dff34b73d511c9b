from collections.abc import Iterable, Sequence
from typing import final

from fastvec._terms.spans import SpanSink
from fastvec._terms.table import TermTable
from fastvec._tokens.character_table import CharacterTable
from fastvec._tokens.stems import StemFilter

@final
class PhraseTrie:
    def __init__(self, phrases: Iterable[Sequence[str]]) -> None: ...

@final
class PhraseJoiner(SpanSink):
    def __init__(
        self,
        trie: PhraseTrie,
        sink: SpanSink,
        *,
        stems: StemFilter | None,
        stop_words: TermTable | None,
        lone_letters: CharacterTable | None,
        leaves_gaps: bool,
        keeps_boundaries: bool,
    ) -> None: ...
