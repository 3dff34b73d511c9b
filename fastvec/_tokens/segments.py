"""Cuts a long document into segments, so that all threads can read it.

A cut lies before one of the analysis's separators, and in no phrase, so the tokens on either side
are those of the whole. N-grams cross a cut, so then a segment holds two texts: an overlap, which is
the end of the segment before, and the overlap followed by the segment's own text. The terms of the
second, less those of the first, are those that end in this segment.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from fastvec._documents.text import TextChunk
from fastvec._tokens.string_tokenizer import StringTokenizer

if TYPE_CHECKING:
    from fastvec._tokens.analysis import Analysis

# Each segment repeats the common terms, so they are made larger before there are more than this.
_FEW_SEGMENTS = 64
_MOST_GROWTH = 4
_REACH = 1 << 12  # How far from where it is wanted a cut may lie, and an overlap begin.
_WINDOW = 8  # Enough to hold the character before a cut.


def segments_of(analysis: "Analysis", chunk: TextChunk, size: int) -> list[TextChunk]:
    """A chunk's last document in segments of about `size` or more. Empty if it cannot be cut."""
    length, places = chunk.last_length(), Places(analysis, chunk)
    count = max(min(length // size, _FEW_SEGMENTS), length // (_MOST_GROWTH * size))
    starts = [(0, 0)]  # Of each segment's overlap, and of its own text.
    for number in range(1, count):
        wanted = length * number // count
        try:
            cut = places.first_cut(wanted, wanted + min(_REACH, size))
            if cut is not None and (overlap := places.overlap(cut)) is not None:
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


class Places:
    """Finds where a chunk's last document can be cut, by reading a little on either side."""

    def __init__(self, analysis: "Analysis", chunk: TextChunk) -> None:
        self._analysis, self._chunk = analysis, chunk
        unit: Literal["word", "char"] = "char" if analysis.unit == "char" else "word"
        units = replace(analysis, unit=unit, ngram_range=(1, 1))
        self._units = StringTokenizer(units.feeder, list)  # What n-grams are made of.
        # What phrases are made of.
        self._words = StringTokenizer(replace(units, joining=None, stop_words=None).feeder, list)

    def first_cut(self, start: int, stop: int) -> int | None:
        while (cut := self._find(start, stop)) >= 0:
            if self._is_safe(cut):
                return cut
            start = cut + _REACH // 32
        return None

    def overlap(self, cut: int) -> int | None:
        """A place so far before `cut` that no n-gram holds both, if there is one within reach."""
        units = 0 if self._analysis.unit == "char_wb" else self._analysis.ngram_range[1] - 1
        if not units:
            return cut
        for reach in (_REACH // 16, _REACH):
            start = self.first_cut(cut - reach, cut)
            if start is not None and len(self._units(self._text(start, cut))) >= units:
                return start
        return None

    def _is_safe(self, cut: int) -> bool:
        if self._analysis.unit == "char":  # It makes one space of several, so those stay together.
            before, through = (self._text(cut - _WINDOW, stop) for stop in (cut, cut + 1))
            return 0 < len(self._units(before)) < len(self._units(through))
        if (joining := self._analysis.joining) is None:
            return True
        for reach in (_REACH // 64, _REACH // 4):
            start, stop = self._find(cut - reach, cut), self._find(cut + reach, cut + _REACH)
            if start >= 0 and stop >= 0:
                left, right = (
                    self._words(self._text(start, cut)),
                    self._words(self._text(cut, stop)),
                )
                if left and right:
                    return (left[-1], right[0]) not in joining.phrases.neighbours
        return False

    def _find(self, start: int, stop: int) -> int:
        return self._chunk.find(self._analysis.separators, start, stop)

    def _text(self, start: int, stop: int) -> str:
        return self._chunk.copy_last((start, stop)).strings()[0]
