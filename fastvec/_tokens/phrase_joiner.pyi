from collections.abc import Collection, Sequence
from typing import final

from fastvec._terms.spans import SpanSink
from fastvec._terms.table import TermTable
from fastvec._tokens.character_table import CharacterTable
from fastvec._tokens.stems import StemFilter

@final
class PhraseTable:
    def __init__(self, phrases: Collection[Sequence[str]]) -> None: ...

@final
class PhraseJoiner(SpanSink):
    def __init__(
        self,
        table: PhraseTable,
        sink: SpanSink,
        *,
        stems: StemFilter | None,
        stop_words: TermTable | None,
        lone_letters: CharacterTable | None,
        leaves_gaps: bool,
        keeps_boundaries: bool,
    ) -> None: ...
