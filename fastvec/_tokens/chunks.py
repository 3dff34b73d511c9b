"""Gathers documents into chunks, each the work of one task."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from fastvec._documents.arrow import ArrowStrings
from fastvec._documents.blocks import Utf8Block
from fastvec._documents.containers import (
    Part,
    as_objects,
    count_documents,
    fill_in_place,
    open_documents,
    part_size,
)
from fastvec._documents.text import Chunk, TextChunk
from fastvec._runtime.progress import with_progress
from fastvec._tokens.token_lists import TokenChunk

if TYPE_CHECKING:
    from fastvec._tokens.analysis import Analysis

# Chunks start small, so that a small job still spreads over the threads, and grow until the Python
# around each one costs nothing. A chunk's rows still fit the second-level cache.
SMALLEST_CHUNK = 1 << 15
LARGEST_CHUNK = 1 << 19

_IN_PLACE = (ArrowStrings, Utf8Block)


def make_chunks(analysis: "Analysis", documents: Any, *, segments: bool = False) -> Iterator[Chunk]:
    """At least one chunk. Only the last can be under SMALLEST_CHUNK in size."""
    parts = open_documents(documents, rows_are_documents=analysis.takes_rows)
    if not analysis.takes_str and type(documents) is not list:
        parts = (as_objects(parts),)
    return iter(
        with_progress(
            _gather(analysis, parts),
            total=count_documents(documents),
            count=lambda chunk: chunk.documents,
            unit="documents",
        )
    )


def _gather(analysis: "Analysis", parts: Iterable[Part]) -> Iterator[Chunk]:
    new_chunk: Any = TextChunk
    how: tuple[Any, ...] = (analysis.prepare, analysis.takes_str, analysis.takes_bytes)
    if analysis.characters.rules.shape is None:
        new_chunk, how = TokenChunk, (analysis.prepare, analysis.characters)
    chunk, budget, seen = new_chunk(0), SMALLEST_CHUNK, 0
    for part in parts:
        index, more = 0, True
        while more:
            if isinstance(part, _IN_PLACE):
                index = fill_in_place(chunk, part, index, budget)
                more = index < part_size(part)
            else:
                more = chunk.gather(part, budget, *how)
            if chunk.size >= budget:
                chunk.cost = chunk.nbytes = chunk.size
                yield chunk
                seen += chunk.size
                budget = min(SMALLEST_CHUNK + seen // 16, _largest_chunk(analysis))
                chunk = new_chunk(chunk.first + chunk.documents)
    if chunk.documents or not seen:
        yield chunk


def _largest_chunk(analysis: "Analysis") -> int:
    """N-grams make more rows out of the same text."""
    sizes = analysis.ngram_range[1] - analysis.ngram_range[0] + 1
    return max(LARGEST_CHUNK // (sizes if analysis.unit == "word" else 6 * sizes), SMALLEST_CHUNK)
