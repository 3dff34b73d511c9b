"""Keeps a corpus's term ids from the pass that learns the words to the one that counts windows."""

import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Self

import numpy as np

from fastvec._matrix.windows import SECTION_TOKENS
from fastvec._runtime.arrays import Ids

_IDS_IN_MEMORY = 2 * SECTION_TOKENS


class IdStore:
    """The first ids stay in memory. The rest go to a file that the system removes in any case."""

    def __init__(self) -> None:
        self._chunks: deque[Ids | int] = deque()
        self._size = 0
        self._file: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            with suppress(OSError):  # Closing would try a failed write again.
                self._file.close()

    def append(self, ids: Ids) -> None:
        self._size += len(ids)
        if self._size <= _IDS_IN_MEMORY:
            self._chunks.append(ids)
            return
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="fastvec-")  # noqa: SIM115
            self._file.write(ids.data)
            self._file.flush()
        except OSError as error:
            raise OSError(
                error.errno,
                f"Cannot keep the corpus's word ids in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with 4 bytes free for each word, or call fit and then "
                "transform, which need no file.",
            ) from error
        self._chunks.append(ids.nbytes)

    def drain(self) -> Iterator[Ids]:
        if self._file is not None:
            self._file.seek(0)
        while self._chunks:
            ids = self._chunks.popleft()
            if isinstance(ids, int):
                assert self._file is not None
                ids = np.frombuffer(self._file.read(ids), np.uint32)
            yield ids
