"""Keeps a corpus's term ids from the pass that learns the words to the one that counts windows."""

import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np

from fastvec._engine.counting import Source
from fastvec._engine.windows import BLOCK_TOKENS, Stream
from fastvec._kernels.arrays import Ids

_IDS_IN_MEMORY = 2 * BLOCK_TOKENS


class IdStore(ExitStack):
    """The first ids stay in memory. The rest go to a file that the system removes in any case."""

    def __init__(self) -> None:
        super().__init__()
        self._chunks: deque[tuple[Source, Ids | int]] = deque()
        self._size = 0
        self._file: IO[bytes] | None = None

    def append(self, source: Source, ids: Ids) -> None:
        self._size += len(ids)
        if self._size <= _IDS_IN_MEMORY:
            self._chunks.append((source, ids))
            return
        if self._file is None:
            self._file = self.enter_context(tempfile.TemporaryFile(prefix="fastvec-"))  # noqa: SIM115
        self._file.write(ids.data)
        self._chunks.append((source, ids.nbytes))

    def drain(self) -> Iterator[Stream]:
        if self._file is not None:
            self._file.seek(0)
        while self._chunks:
            source, ids = self._chunks.popleft()
            if isinstance(ids, int):
                assert self._file is not None
                ids = np.frombuffer(self._file.read(ids), np.uint32)
            yield ids, source.columns
