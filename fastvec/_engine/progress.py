"""The progress bar."""

from collections.abc import Iterator
from typing import Any

from fastvec._engine.config import setting
from fastvec._engine.documents import count_documents
from fastvec._kernels.text import Chunk

_SECONDS_BEFORE_BAR = 0.25


def with_progress(chunks: Iterator[Chunk], documents: Any) -> Iterator[Chunk]:
    return _counted(chunks, count_documents(documents)) if setting("progress") else chunks


def _counted(chunks: Iterator[Chunk], total: int | None) -> Iterator[Chunk]:
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=" documents", unit_scale=True, delay=_SECONDS_BEFORE_BAR) as bar:
        for chunk in chunks:
            yield chunk
            bar.update(chunk.documents)
