"""The progress bar."""

import time
from collections.abc import Iterator
from typing import Any

from fastvec._documents.containers import count_documents
from fastvec._documents.text import Chunk
from fastvec._runtime.config import setting

_SECONDS_BEFORE_BAR = 0.25


def with_progress(chunks: Iterator[Chunk], documents: Any) -> Iterator[Chunk]:
    return _counted(chunks, count_documents(documents)) if setting("progress") else chunks


def _counted(chunks: Iterator[Chunk], total: int | None) -> Iterator[Chunk]:
    """Even a hidden bar costs more than a short call, so it is not made until it is due."""
    due, done = time.monotonic() + _SECONDS_BEFORE_BAR, 0
    for chunk in chunks:
        yield chunk
        done += chunk.documents
        if time.monotonic() >= due:
            break
    else:
        return

    from tqdm.auto import tqdm

    with tqdm(initial=done, total=total, unit=" documents", unit_scale=True) as bar:
        for chunk in chunks:
            yield chunk
            bar.update(chunk.documents)
