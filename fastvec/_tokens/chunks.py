"""Gathers documents into chunks, each the work of one task."""

from collections.abc import Callable, Generator
from contextlib import closing
from itertools import chain, count, islice
from math import isqrt
from typing import TYPE_CHECKING, Any

from fastvec._documents.arrow import ArrowStrings
from fastvec._documents.blocks import Utf8Block
from fastvec._documents.containers import (
    Blocks,
    as_objects,
    block_size,
    cheap_length,
    count_documents,
    fill_in_place,
    is_in_memory,
    open_documents,
)
from fastvec._documents.python_steps import PythonSteps
from fastvec._documents.text import Chunk, ListReader, TextChunk
from fastvec._runtime.config import setting
from fastvec._runtime.processes import map_in_processes, may_use_processes
from fastvec._runtime.progress import with_progress
from fastvec._tokens.segments import segments_of
from fastvec._tokens.token_lists import TokenChunk

if TYPE_CHECKING:
    from fastvec._tokens.analysis import Analysis

SMALLEST_CHUNK = 1 << 15
LARGEST_CHUNK = 1 << 19  # Its rows still fit the second-level cache.
# In largest chunks. Joining the segments of a shorter document costs more than it gives.
_LONG_DOCUMENT = 8

_IN_PLACE = (ArrowStrings, Utf8Block)

Chunks = Generator[Chunk, None, None]
_Prepare = Callable[[object, int], object]


def make_chunks(analysis: "Analysis", documents: object) -> Chunks:
    """At least one chunk. If the first is under SMALLEST_CHUNK in size, it is the only one.

    No chunk's bounds depend on the number of threads or processes. A long document is cut
    into segments. Closing the result closes the files that it was reading.
    """
    steps = analysis.prepare
    prepare: _Prepare = steps
    blocks = open_documents(documents, steps.hands_over)
    if steps.steps and may_use_processes() and steps.has_users_code:
        blocks, prepare = _in_processes(steps, blocks), lambda prepared, _: prepared
    elif not analysis.takes_str and type(documents) is not list:
        blocks = _in_python(blocks)
    in_memory = analysis.takes_str and is_in_memory(documents)
    total = cheap_length(documents)
    chunks = _gather(analysis, blocks, prepare, total, in_memory=in_memory)
    return _with_bar(chunks, count_documents(documents)) if setting("progress") else chunks


def only_chunk(analysis: "Analysis", documents: object) -> Chunk | None:
    """A short list of plain text as one chunk, or None: a short cut for small calls."""
    if type(documents) is not list or not analysis.takes_str:
        return None
    chunk, reader = TextChunk(0), ListReader(documents)
    more = chunk.gather(reader, SMALLEST_CHUNK, analysis.prepare, True, analysis.takes_bytes)
    return None if more else chunk


def _in_python(blocks: Blocks) -> Blocks:
    with closing(as_objects(blocks)) as documents:
        yield documents


def _in_processes(steps: PythonSteps, blocks: Blocks) -> Blocks:
    """Documents are read and decoded here, and their steps run in worker processes."""
    with closing(as_objects(blocks)) as documents:
        decoded = (steps.decode(*pair) for pair in zip(documents, count()))
        opening = list(islice(decoded, 2))
        if len(opening) < 2:  # One document cannot be shared out.
            yield (steps.run(document, 0) for document in opening)
            return
        remote = PythonSteps(None, steps.steps, gives_text=steps.gives_text)
        with closing(map_in_processes(remote.run, chain(opening, decoded))) as prepared:
            yield prepared


def _with_bar(chunks: Chunks, total: int | None) -> Chunks:
    def finished(chunk: Chunk) -> int:
        return int(not chunk.continues) if chunk.is_segment else chunk.documents

    with closing(chunks):
        yield from with_progress(chunks, total=total, count=finished, unit="documents")


def _gather(
    analysis: "Analysis",
    blocks: Blocks,
    prepare: _Prepare,
    total: int | None,
    *,
    in_memory: bool,
) -> Chunks:
    new_chunk: Any = TextChunk
    how: tuple[object, ...] = (prepare, analysis.takes_str, analysis.takes_bytes)
    if analysis.characters.rules.shape is None:
        new_chunk, how = TokenChunk, (prepare, analysis.characters)
    chunk, budget, seen, effort = new_chunk(0), SMALLEST_CHUNK, 0, _effort(analysis)
    largest = max(LARGEST_CHUNK // effort, SMALLEST_CHUNK)
    with closing(blocks):
        for block in blocks:
            index, more = 0, True
            while more:
                if isinstance(block, _IN_PLACE):
                    index = fill_in_place(chunk, block, index, budget)
                    more = index < block_size(block)
                else:
                    more = chunk.gather(block, budget, *how)
                if chunk.size >= budget:
                    seen += chunk.size
                    budget = min(_next_size(chunk, seen, total, effort), largest)
                    tasks = _cut(analysis, chunk, largest)
                    for i in range(len(tasks)):  # A loop variable would keep the last one alive.
                        tasks[i].cost = tasks[i].size * effort
                    # The text is freed with the last task, unless the user holds it anyway.
                    tasks[-1].nbytes = 0 if in_memory else chunk.size
                    chunk = new_chunk(chunk.first + chunk.documents)
                    while tasks:  # Keep none, so that a document is freed once it has been read.
                        yield tasks.pop(0)
    if chunk.documents or not seen:
        yield chunk


def _next_size(chunk: Chunk, seen: int, total: int | None, effort: int) -> int:
    """How much text the next chunk takes, after `seen` bytes of a corpus of `total` documents.

    Each chunk costs some time in Python, but large ones leave threads idle at the end. A size that
    follows the square root of the text still to come balances the two. The documents to come are
    taken to be like this chunk's or, if their number is unknown, as long as all so far.
    """
    left = seen
    if total is not None:
        left = max(total - chunk.first - chunk.documents, 0) * chunk.size // chunk.documents
    return max(isqrt(SMALLEST_CHUNK * left // effort), SMALLEST_CHUNK)


def _cut(analysis: "Analysis", chunk: Chunk, largest: int) -> list[Chunk]:
    """The same documents, with the last in segments if it is long. No other can be."""
    if not (
        isinstance(chunk, TextChunk)
        and chunk.last_length() >= _LONG_DOCUMENT * largest
        and analysis.separators
        and (segments := segments_of(analysis, chunk, largest))
    ):
        return [chunk]
    if chunk.documents == 1:
        return [*segments]
    before = chunk.without_last()
    before.size = max(before.size, SMALLEST_CHUNK)  # It must not pass for the only chunk.
    return [before, *segments]


def _effort(analysis: "Analysis") -> int:
    """About how many terms the same text gives, for each one that it gives as single words."""
    sizes = min(analysis.ngram_range[1] - analysis.ngram_range[0] + 1, 1000)
    return sizes if analysis.unit == "word" else 6 * sizes
