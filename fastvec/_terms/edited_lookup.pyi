from typing import final

from fastvec._terms.spans import Numbering
from fastvec._terms.table import TermTable

@final
class EditedLookup(Numbering):
    def __init__(self, table: TermTable, edits: dict[str, int]) -> None: ...

def ids_in(table: TermTable, terms: TermTable) -> list[int]: ...
