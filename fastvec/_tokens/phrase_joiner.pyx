"""Joins the tokens of phrases into one, longest first and from the left.

Tokens are written in a row with "_" between them, so that a phrase is a span of that text.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset

from fastvec._documents.text cimport UTF8, Text, character_size, next_character
from fastvec._runtime.memory cimport Buffer
from fastvec._runtime.simd cimport unlikely
from fastvec._terms.spans cimport (
    MAX_TEXT, MISSING, TEXT_PADDING, Span, Spans, SpanSink, boundary, document_end, gap, is_boundary
)
from fastvec._terms.table cimport TermTable
from fastvec._tokens.character_table cimport CLASS_SHIFT, UNSPACED, CharacterTable, entry_of
from fastvec._tokens.stems cimport StemFilter

import secrets

cdef enum:
    SHORT = 32

cdef enum Fate:  # Of a token that is in no phrase.
    DROPPED
    KEPT
    GAP
    BOUNDARY

cdef uint64_t SEED = secrets.randbits(64) | 1  # So that no phrases can be prepared to collide.


# A step in the trie. The first word's id is the first node, and later nodes have larger numbers.
cdef struct Edge:
    uint64_t key  # The node that it leaves, above the id of its word.
    uint32_t node  # 0 in an empty slot.
    uint8_t ends_phrase
    uint8_t goes_on


@cython.final
cdef class PhraseTrie:
    """Phrases of two or more words. All threads share it."""

    cdef TermTable words
    cdef Buffer edge_buffer, opening_buffer
    cdef Edge* edges  # Open addressing.
    cdef uint8_t* openings  # A bit for each hash of a phrase's first two words: a Bloom filter.
    cdef int bits
    cdef Py_ssize_t longest

    def __init__(self, phrases):
        cdef dict ids = {}
        cdef list numbered = [
            [ids.setdefault(token, len(ids)) for token in phrase] for phrase in phrases
        ]
        self.words = TermTable(ids)
        self.words.index()
        self.longest = max(map(len, numbered))
        self.bits = (2 * sum(map(len, numbered))).bit_length()
        cdef Py_ssize_t slots = <Py_ssize_t>1 << self.bits
        self.edge_buffer, self.opening_buffer = Buffer(), Buffer()
        self.edges = <Edge*>self.edge_buffer.reserve(slots * sizeof(Edge))
        self.openings = <uint8_t*>self.opening_buffer.reserve(slots)
        memset(self.edges, 0, slots * sizeof(Edge))
        memset(self.openings, 0, slots)
        cdef uint32_t node, word, nodes = len(ids)
        cdef uint64_t bit
        cdef Edge* edge
        for phrase in numbered:
            node, edge = phrase[0], NULL
            bit = hash_of(node, phrase[1]) >> 61 - self.bits
            self.openings[bit // 8] |= 1 << bit % 8
            for word in phrase[1:]:
                if edge:
                    edge.goes_on = True
                edge = self.edge(node, word)
                if not edge.node:
                    edge.key, edge.node = <uint64_t>node << 32 | word, nodes
                    nodes += 1
                node = edge.node
            edge.ends_phrase = True

    cdef inline Edge* edge(self, uint32_t node, uint32_t word) noexcept nogil:
        """The edge, or the empty slot where it would be."""
        cdef uint64_t slot = hash_of(node, word) >> 64 - self.bits
        while self.edges[slot].key != <uint64_t>node << 32 | word and self.edges[slot].node:
            slot = (slot + 1) & (1ULL << self.bits) - 1
        return self.edges + slot

    cdef inline Py_ssize_t match(self, const uint32_t* ids, Py_ssize_t count) noexcept nogil:
        """How many of these words the longest phrase takes, or 1."""
        cdef Py_ssize_t length = 1, i
        cdef uint32_t node = ids[0]
        cdef Edge* edge
        for i in range(1, count):
            edge = self.edge(node, ids[i])
            if edge.ends_phrase:
                length = i + 1
            if not edge.goes_on:
                break
            node = edge.node
        return length


cdef inline uint64_t hash_of(uint32_t node, uint32_t word) noexcept nogil:
    cdef uint64_t mixed = (<uint64_t>node << 32 | word) * SEED
    return (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15ULL


@cython.final
cdef class PhraseJoiner(SpanSink):
    """It matches `stems`, if given. A phrase may hold words that are otherwise dropped, so it
    drops those too: `stop_words` and, by the table `lone_letters`, words of one character.
    """

    cdef PhraseTrie trie
    cdef SpanSink sink
    cdef StemFilter stems
    cdef TermTable stop_words
    cdef CharacterTable lone_letters
    cdef Fate stop_fate, boundary_fate
    # The tokens that a phrase from the last batch may yet take, and then those of this one.
    cdef Buffer text, starts, ids, fates
    cdef Py_ssize_t held
    cdef Buffer candidates, spans, ends

    def __init__(
        self,
        PhraseTrie trie not None,
        SpanSink sink not None,
        *,
        StemFilter stems,
        TermTable stop_words,
        CharacterTable lone_letters,
        bint leaves_gaps,
        bint keeps_boundaries,
    ):
        self.trie, self.sink, self.stems = trie, sink, stems
        self.stop_words, self.lone_letters = stop_words, lone_letters
        self.stop_fate = GAP if leaves_gaps else DROPPED
        self.boundary_fate = BOUNDARY if keeps_boundaries else DROPPED
        self.text, self.starts, self.ids, self.fates = Buffer(), Buffer(), Buffer(), Buffer()
        self.candidates, self.spans, self.ends = Buffer(), Buffer(), Buffer()
        (<uint32_t*>self.starts.reserve(4))[0] = 0
        if stop_words is not None:
            stop_words.index()

    cdef int take(self, const Spans* batch) except -1 nogil:
        cdef Py_ssize_t held = self.held, count = held + batch.count, position = 0
        cdef Py_ssize_t document, first, end
        cdef Span* spans = <Span*>self.spans.reserve(count * sizeof(Span))
        cdef uint32_t* ids = <uint32_t*>self.ids.reserve(4 * (count + 1), 4 * held)
        cdef uint8_t* fates = <uint8_t*>self.fates.reserve(count, held)
        cdef Py_ssize_t* ends = <Py_ssize_t*>self.ends.reserve(8 * (batch.documents + 1))
        cdef Spans out = batch[0]
        self.decide_fates(batch, ids + held, fates + held)
        if self.stems is not None:
            self.stems.stem_batch(batch, &out)
        self.trie.words.number(&out, ids + held, False)
        ids[count] = MISSING
        self.write(&out)
        self.candidates.reserve(4 * count)
        out.text, out.spans, out.ends, out.count = <uint8_t*>self.text.data, spans, ends, 0
        for document in range(batch.documents + 1):
            first, end = position, held + document_end(batch, document)
            position = self.join(first, end, document < batch.documents)
            out.count += self.list_tokens(first, position, spans + out.count)
            ends[document] = out.count
        self.sink.take(&out)
        self.hold(position, count)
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
                length = 0
            elif size + length > 3 * <Py_ssize_t>MAX_TEXT:
                with gil:
                    raise ValueError(
                        f"Document {batch.first_document} has a phrase of over 3 GiB, the limit."
                    )
            else:
                text = <uint8_t*>self.text.reserve(size + length + room, size)
                memcpy(text + size, source + span.start, length)
            text[size + length] = c"_"
            size += length + 1
            starts[i + 1] = size
        return 0

    cdef Py_ssize_t join(self, Py_ssize_t position, Py_ssize_t end, bint finished) noexcept nogil:
        """Make the last token of each phrase stand for all of it, in one document.

        Returns the position of the first token that must wait for the next batch.
        """
        cdef const uint32_t* ids = <uint32_t*>self.ids.data
        cdef const uint8_t* openings = self.trie.openings
        cdef uint32_t* starts = <uint32_t*>self.starts.data
        cdef uint32_t* candidates = <uint32_t*>self.candidates.data
        cdef uint8_t* fates = <uint8_t*>self.fates.data
        cdef Py_ssize_t stop = end if finished else end - self.trie.longest + 1
        cdef Py_ssize_t count = 0, i, first, last
        cdef int shift = 61 - self.trie.bits
        cdef uint64_t bit
        for i in range(position, stop):  # Whether a phrase opens here is too hard to predict.
            bit = hash_of(ids[i], ids[i + 1]) >> shift
            candidates[count] = i
            count += openings[bit // 8] >> bit % 8 & 1
        for first in candidates[:count]:
            if first >= position:
                last = first + self.trie.match(ids + first, end - first) - 1
                if last > first:
                    starts[last], fates[first], fates[last] = starts[first], DROPPED, KEPT
                    if last > first + 1:
                        memset(fates + first, DROPPED, last - first)
                    position = last + 1
        return max(position, stop)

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
        memmove(self.ids.data, self.ids.data + 4 * first, 4 * self.held)
        memmove(self.fates.data, self.fates.data + first, self.held)
        for i in range(self.held + 1):
            starts[i] = starts[first + i] - offset
