"""Cuts a long document into segments, so that all threads can read it.

A cut lies before one of the analysis's separators, so the tokens on either side are those of the
whole. N-grams cross a cut, so then a segment holds two texts: an overlap, which is the end of the
segment before, and the overlap followed by the segment's own text. The terms of the second, less
those of the first, are those that end in this segment.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fastvec._documents.text import TextChunk

if TYPE_CHECKING:
    from fastvec._tokens.analysis import Analysis

_MOST_SEGMENTS = 64  # Each one's row repeats the common terms, and has to be joined to the others.
_REACH = 1 << 12  # How far from where it is wanted a cut may lie, and an overlap begin.
_WINDOW = 8  # Enough to hold the character before a cut.


def segments_of(analysis: "Analysis", chunk: TextChunk, size: int) -> list[TextChunk]:
    """The segments of a chunk's last document, of at least `size`. None if it cannot be cut."""
    length = chunk.last_length()
    count = min(length // size, _MOST_SEGMENTS)
    starts = [(0, 0)]  # Of each segment's overlap, and of its own text.
    for number in range(1, count):
        wanted = length * number // count
        try:
            cut = next(_cuts(analysis, chunk, wanted, wanted + _REACH), None)
            if cut is not None and (overlap := _overlap(analysis, chunk, cut)) is not None:
                starts.append((overlap, cut))
        except UnicodeDecodeError:  # It is raised in its turn, after any earlier document's error.
            return []
    if len(starts) == 1:
        return []
    segments = []
    for (overlap, cut), (_, stop) in zip(starts, [*starts[1:], (0, length)], strict=True):
        texts = [(overlap, cut), (overlap, stop)] if overlap < cut else [(cut, stop)]
        segments.append(segment := chunk.copy_last(*texts))
        segment.is_segment, segment.continues = True, stop < length
    return segments


def _cuts(analysis: "Analysis", chunk: TextChunk, start: int, stop: int) -> Iterator[int]:
    """The places in a range where the document can be cut."""
    while (cut := chunk.find(analysis.separators, start, stop)) >= 0:
        # Character n-grams make one space of several, so those must not be parted.
        if analysis.unit != "char" or (
            0
            < analysis.count_units(chunk.copy_last((cut - _WINDOW, cut)))
            < analysis.count_units(chunk.copy_last((cut - _WINDOW, cut + 1)))
        ):
            yield cut
        start = cut + 1 + (analysis.unit == "char") * _REACH // 32


def _overlap(analysis: "Analysis", chunk: TextChunk, cut: int) -> int | None:
    """A place so far before `cut` that no n-gram holds both, if there is one within reach."""
    units = 0 if analysis.unit == "char_wb" else analysis.ngram_range[1] - 1
    if not units:
        return cut
    for reach in (_REACH // 16, _REACH):
        start = next(_cuts(analysis, chunk, cut - reach, cut), cut)
        if start < cut and analysis.count_units(chunk.copy_last((start, cut))) >= units:
            return start
    return None
