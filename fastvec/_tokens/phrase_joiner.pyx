"""Joins the tokens of phrases into one, longest first and from the left.

Tokens are written in a row with a byte between them, so that a phrase is a span of that text, which
a term table can find. A Bloom filter on each two neighbours picks the few spans that are tried.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset

from fastvec._documents.text cimport UTF8, Text, character_size, next_character
from fastvec._runtime.memory cimport Buffer
from fastvec._runtime.simd cimport load64, unlikely
from fastvec._terms.spans cimport (
    MAX_TEXT, MISSING, TEXT_PADDING, Span, Spans, SpanSink, boundary, gap, is_boundary
)
from fastvec._terms.table cimport TermTable
from fastvec._tokens.character_table cimport CLASS_SHIFT, UNSPACED, CharacterTable, entry_of
from fastvec._tokens.stems cimport StemFilter

cdef enum:
    SHORT = 32
    # Bytes that UTF-8 never has: between two tokens, and where no phrase may go on.
    BETWEEN = 0xF8
    BARRIER = 0xF9

cdef enum:  # What the first words of a phrase can be.
    WHOLE = 1
    GOES_ON = 2

cdef enum Fate:  # Of a token that is in no phrase.
    DROPPED
    KEPT
    GAP
    BOUNDARY


@cython.final
cdef class PhraseTable:
    """Phrases of 2 to 255 words. All threads share it."""

    cdef TermTable openings  # The first two words of each phrase, the first three, and so on.
    cdef bytes kinds  # Of each opening, after a 0 for MISSING.
    cdef Buffer filter
    cdef int shift
    cdef Py_ssize_t longest

    def __init__(self, phrases):
        cdef Py_ssize_t size = 1 << (4 * len(phrases) + 64).bit_length(), count
        self.openings, self.filter, self.shift = TermTable(), Buffer(), 65 - (8 * size).bit_length()
        cdef uint8_t* bits = <uint8_t*>memset(self.filter.reserve(size), 0, size)
        cdef bytes between = bytes([BETWEEN]), opening = b"", word
        cdef dict kinds = {}
        cdef uint32_t previous = 0, current
        cdef uint64_t bit
        for phrase in phrases:
            count, self.longest = 0, max(self.longest, len(phrase))
            for token in phrase:
                word, count = str.encode(token, "utf-8", "surrogatepass"), count + 1
                opening = opening + between + word if count > 1 else word
                current = word_hash(first_bytes(word), len(word))
                if count == 2:
                    bit = pair_hash(previous, current) >> self.shift
                    bits[bit // 8] |= 1 << bit % 8
                if count > 1:
                    kind = WHOLE if count == len(phrase) else GOES_ON
                    kinds[opening] = kinds.get(opening, 0) | kind
                previous = current
        for opening in kinds:
            self.openings.append(opening, len(opening))
        self.openings.index()
        self.kinds = bytes([0, *kinds.values()])


cdef inline uint64_t first_bytes(bytes word) noexcept:
    cdef uint64_t first = 0
    memcpy(&first, <char*>word, min(len(word), 8))
    return first


cdef inline uint32_t word_hash(uint64_t first, uint32_t length) noexcept nogil:
    """Of a word's length and its first 7 bytes. Collisions only let more through the filter."""
    first &= (1ULL << 8 * min(length, 7U)) - 1
    return (first << 8 | <uint8_t>length) * 0x9E3779B97F4A7C15ULL >> 32


cdef inline uint64_t pair_hash(uint32_t first, uint32_t second) noexcept nogil:
    return (<uint64_t>first << 32 | second) * 0xD6E8FEB86659FD93ULL


@cython.final
cdef class PhraseJoiner(SpanSink):
    """Joins phrases, by their `stems` if given.

    A phrase may hold words that are otherwise dropped, so this stage does the dropping: of
    `stop_words` and, if it has a table for `lone_letters`, of words of one character.
    """

    cdef PhraseTable table
    cdef const uint8_t* kinds
    cdef SpanSink sink
    cdef StemFilter stems
    cdef TermTable stop_words
    cdef CharacterTable lone_letters
    cdef Fate stop_fate, boundary_fate
    # The tokens that a phrase from the last batch may yet take, and then those of this one.
    cdef Buffer text, starts, hashes, fates
    cdef Py_ssize_t held
    cdef Buffer ids, places, lengths, spans, ends

    def __init__(
        self,
        PhraseTable table not None,
        SpanSink sink not None,
        *,
        StemFilter stems,
        TermTable stop_words,
        CharacterTable lone_letters,
        bint leaves_gaps,
        bint keeps_boundaries,
    ):
        self.table, self.kinds, self.sink, self.stems = table, table.kinds, sink, stems
        self.stop_words, self.lone_letters = stop_words, lone_letters
        self.stop_fate = GAP if leaves_gaps else DROPPED
        self.boundary_fate = BOUNDARY if keeps_boundaries else DROPPED
        self.text, self.starts, self.hashes, self.fates = Buffer(), Buffer(), Buffer(), Buffer()
        self.ids, self.places, self.lengths = Buffer(), Buffer(), Buffer()
        self.spans, self.ends = Buffer(), Buffer()
        (<uint32_t*>self.starts.reserve(4))[0] = 0
        if stop_words is not None:
            stop_words.index()

    cdef int take(self, const Spans* batch) except -1 nogil:
        cdef Py_ssize_t held = self.held, count = held + batch.count, document, first = 0, end = 0
        cdef Span* spans = <Span*>self.spans.reserve(count * sizeof(Span))
        cdef uint32_t* ids = <uint32_t*>self.ids.reserve(4 * count)
        cdef Py_ssize_t* ends = <Py_ssize_t*>self.ends.reserve(8 * (batch.documents + 1))
        cdef Spans out = batch[0]
        self.decide_fates(batch, ids, <uint8_t*>self.fates.reserve(count, held) + held)
        if self.stems is not None:
            self.stems.stem_batch(batch, &out)
        self.write(&out)
        for document in range(batch.documents):
            end = held + batch.ends[document]
            if end:
                self.text.data[(<uint32_t*>self.starts.data)[end] - 1] = <char>BARRIER
        cdef Py_ssize_t stop = max(end, count - self.table.longest + 1)  # The rest must wait.
        stop = max(stop, self.join(self.find_phrases(min(stop, count - 1), count)))
        out.text, out.spans, out.ends, out.count = <uint8_t*>self.text.data, spans, ends, 0
        for document in range(batch.documents + 1):
            end = held + batch.ends[document] if document < batch.documents else stop
            out.count += self.list_tokens(first, end, spans + out.count)
            ends[document], first = out.count, end
        self.sink.take(&out)
        self.hold(stop, count)
        return 0

    cdef int decide_fates(self, const Spans* batch, uint32_t* ids, uint8_t* fates) except -1 nogil:
        cdef const Span* spans = batch.spans
        cdef Py_ssize_t i, position
        cdef Text text = Text(batch.text, 0, UTF8)
        cdef uint8_t boundary_fate = self.boundary_fate
        cdef uint64_t entry
        cdef Span span
        memset(fates, KEPT, batch.count)
        if self.stop_words is not None:
            self.stop_words.number(batch, ids, False)
            for i in range(batch.count):
                fates[i] = KEPT if ids[i] == MISSING else self.stop_fate
        for i in range(batch.count):
            fates[i] = boundary_fate if is_boundary(spans[i]) else fates[i]
        for i in range(0 if self.lone_letters is None else batch.count):
            span = spans[i]
            if text.data[span.start] < 128:
                fates[i] *= span.end - span.start != 1
            elif span.end - span.start == character_size(text.data[span.start]):
                # A lone letter of a script that is cut into pairs is a token.
                text.length, position = span.end, span.start
                entry = entry_of(self.lone_letters, max(next_character(&text, &position), 0))
                fates[i] *= entry >> CLASS_SHIFT & UNSPACED != 0
        return 0

    cdef int write(self, const Spans* batch) except -1 nogil:
        cdef uint32_t* starts = <uint32_t*>self.starts.reserve(
            4 * (self.held + batch.count + 1), 4 * (self.held + 1)
        ) + self.held
        cdef uint32_t* hashes = <uint32_t*>self.hashes.reserve(
            4 * (self.held + batch.count), 4 * self.held
        ) + self.held
        cdef const uint8_t* source = batch.text
        cdef const Span* spans = batch.spans
        cdef Py_ssize_t size = starts[0], room = (SHORT + 1) * batch.count + TEXT_PADDING, i
        cdef uint8_t* text = <uint8_t*>self.text.reserve(size + room, size)
        cdef uint32_t length
        cdef Span span
        for i in range(batch.count):
            span = spans[i]
            length = span.end - span.start
            if not unlikely(length > SHORT):
                memcpy(text + size, source + span.start, SHORT)
            elif span.start > span.end:
                text[size], length = BARRIER, 1
            elif size + length > 3 * <Py_ssize_t>MAX_TEXT:
                with gil:
                    raise ValueError(
                        f"Document {batch.first_document} has a phrase of over 3 GiB, the limit."
                    )
            else:
                text = <uint8_t*>self.text.reserve(size + length + room, size)
                memcpy(text + size, source + span.start, length)
            hashes[i] = word_hash(load64(source + span.start), length)
            text[size + length] = BETWEEN
            size += length + 1
            starts[i + 1] = size
        return 0

    cdef Py_ssize_t find_phrases(self, Py_ssize_t stop, Py_ssize_t tokens) except -1 nogil:
        """List the `places` before `stop` at which a phrase opens, and say how many there are.

        `lengths` gets the longest at each. Nothing here branches on a match, which is a coin toss.
        """
        cdef const uint32_t* hashes = <uint32_t*>self.hashes.data
        cdef const uint32_t* starts = <uint32_t*>self.starts.data
        cdef const uint8_t* bits = <uint8_t*>self.table.filter.data
        cdef const uint8_t* kinds = self.kinds
        cdef uint32_t* places = <uint32_t*>self.places.reserve(2 * 4 * tokens)
        cdef uint32_t* growing = places + tokens
        cdef uint32_t* ids = <uint32_t*>self.ids.data
        cdef uint8_t* lengths = <uint8_t*>self.lengths.reserve(tokens)
        cdef Span* spans = <Span*>self.spans.data
        cdef Spans tried = Spans(<uint8_t*>self.text.data, spans, 0, NULL, 0, 0, True)
        cdef Py_ssize_t candidates = 0, count = 0, length = 2, i
        cdef int shift = self.table.shift
        cdef uint64_t bit
        cdef uint32_t place
        cdef uint8_t kind
        for i in range(stop):
            bit = pair_hash(hashes[i], hashes[i + 1]) >> shift
            places[candidates] = i
            candidates += bits[bit // 8] >> bit % 8 & 1
        memset(lengths, 0, tokens)
        memcpy(growing, places, 4 * candidates)
        tried.count = candidates
        while tried.count:
            for i in range(tried.count):
                spans[i] = Span(starts[growing[i]], starts[growing[i] + length] - 1)
            self.table.openings.number(&tried, ids, False)
            count = 0
            for i in range(tried.count):
                place, kind = growing[i], kinds[<uint32_t>(ids[i] + 1)]
                lengths[place] = max(lengths[place], length * (kind & WHOLE))
                growing[count] = place
                count += (kind & GOES_ON != 0) & (place + length < tokens)
            tried.count, length = count, length + 1
        for i in range(candidates):
            places[count] = place = places[i]
            count += lengths[place] != 0
        return count

    cdef Py_ssize_t join(self, Py_ssize_t count) noexcept nogil:
        """Make each phrase's last token stand for all of it. Returns the place after them all."""
        cdef uint32_t* starts = <uint32_t*>self.starts.data
        cdef uint8_t* fates = <uint8_t*>self.fates.data
        cdef const uint8_t* lengths = <uint8_t*>self.lengths.data
        cdef char* text = self.text.data
        cdef Py_ssize_t end = 0, i
        cdef uint32_t first
        for first in (<uint32_t*>self.places.data)[:count]:
            if first >= end:
                end = first + lengths[first]
                for i in range(first + 1, end):
                    text[starts[i] - 1], fates[i - 1] = c"_", DROPPED
                starts[end - 1], fates[end - 1] = starts[first], KEPT
        return end

    cdef Py_ssize_t list_tokens(self, Py_ssize_t first, Py_ssize_t end, Span* out) noexcept nogil:
        cdef const uint32_t* starts = <uint32_t*>self.starts.data
        cdef const uint8_t* fates = <uint8_t*>self.fates.data
        cdef Py_ssize_t count = 0, i
        cdef uint8_t fate
        for i in range(first, end):
            fate = fates[i]
            out[count] = Span(starts[i], starts[i + 1] - 1)
            if unlikely(fate > KEPT):
                out[count] = gap() if fate == GAP else boundary()
            count += fate != DROPPED
        return count

    cdef void hold(self, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        """Move the tokens that wait for the next batch to the front."""
        cdef uint32_t* starts = <uint32_t*>self.starts.data
        cdef uint32_t offset = starts[first]
        cdef Py_ssize_t i
        self.held = end - first
        memmove(self.text.data, self.text.data + offset, starts[end] - offset)
        memmove(self.hashes.data, self.hashes.data + 4 * first, 4 * self.held)
        memmove(self.fates.data, self.fates.data + first, self.held)
        for i in range(self.held + 1):
            starts[i] = starts[first + i] - offset
