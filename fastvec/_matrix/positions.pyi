from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastvec._matrix.sections import Text
from fastvec._runtime.arrays import Ids

_Item = TypeVar("_Item", bound=np.generic)

def empty_in_huge_pages(count: int, dtype: np.dtype[_Item] | type[_Item]) -> NDArray[_Item]: ...
def column_table(moves: Ids | None, width: int) -> Text: ...
def write_columns(streams: list[Ids], table: Text, close_gaps: bool, out: Text) -> int: ...
def count_words(columns: Text, start: int, stop: int, tally: Ids) -> None: ...
def rank_tallies(tallies: Ids, first: int, stop: int, totals: NDArray[np.int64]) -> None: ...
def list_positions(
    columns: Text,
    start: int,
    stop: int,
    starts: NDArray[np.int64],
    ranks: Ids,
    positions: Ids,
    spare: int,
) -> None: ...
