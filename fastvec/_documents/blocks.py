"""How a source of many documents hands them to the kernels without a Python string for each."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Utf8Block(NamedTuple):
    """Document i is ``data[starts[i]:ends[i]]``. The bytes must not change once handed over."""

    data: bytes | bytearray | memoryview
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]


class BlockSource(ABC):
    """Documents that arrive in bulk. Iterating gives the same documents as strings."""

    @abstractmethod
    def blocks(self) -> Iterator[Any]:
        """Yield, in order, `Utf8Block`s, Arrow strings or their exporters, or lists of strings."""

    @abstractmethod
    def __iter__(self) -> Iterator[str]: ...
