"""Builds n-grams of words and of characters.

Units (words or characters) are written one after another into a text, so that every n-gram is a
span of it, and none is ever copied.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from fastvec._tokens.character_table cimport MEMBER, CharacterTable, class_at
from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_interrupt
from fastvec._runtime.memory cimport Buffer
from fastvec._tokens.pages cimport Page, PageSink
from fastvec._runtime.simd cimport AsciiClasses, load64, lowest_bit, vector
from fastvec._terms.spans cimport (
    MAX_TEXT, TEXT_PADDING, Span, Spans, SpanSink, document_end, is_boundary
)
from fastvec._documents.text cimport character_size, is_continuation

cdef enum:
    MAX_UNITS = 1000  # In one n-gram. Time and memory grow with the square of this.
    BATCH = 2048
    STEP = 8
    SPACE = 32


@cython.final
@cython.internal
cdef class Joined:
    """The units of the current documents, and the n-grams not yet handed on."""

    cdef SpanSink sink
    cdef Py_ssize_t shortest, longest
    cdef uint32_t spacing  # Bytes between two units.
    cdef Buffer text_buffer, start_buffer
    cdef uint8_t* text
    cdef uint32_t* starts  # Of each unit, and of the one to come.
    cdef Py_ssize_t units
    cdef Py_ssize_t opening  # The unit that opens the current run, which no n-gram crosses.
    cdef Py_ssize_t done  # N-grams that end before this unit have been listed.
    cdef Spans batch
    cdef Span grams[BATCH + STEP]
    cdef Py_ssize_t ends[BATCH]
    cdef Py_ssize_t unpolled

    def __init__(self, shortest, longest, uint32_t spacing, SpanSink sink not None):
        self.shortest, self.longest = min(shortest, MAX_UNITS + 1), min(longest, MAX_UNITS + 1)
        self.sink, self.spacing = sink, spacing
        self.text_buffer, self.start_buffer = Buffer(), Buffer()
        self.starts = <uint32_t*>self.start_buffer.reserve(4)
        self.starts[0] = 0
        self.batch.spans, self.batch.ends = self.grams, self.ends

    cdef int make_room(self, Py_ssize_t size, Py_ssize_t units) except -1 nogil:
        cdef Py_ssize_t used = self.starts[self.units]
        if used + size > 3 * <Py_ssize_t>MAX_TEXT:
            with gil:
                raise ValueError(
                    f"Document {self.batch.first_document} has an n-gram of over 3 GiB, the limit."
                )
        self.text = <uint8_t*>self.text_buffer.reserve(used + size + TEXT_PADDING, used)
        self.starts = <uint32_t*>self.start_buffer.reserve(
            4 * (self.units + units + 2 + 4 * STEP), 4 * (self.units + 1)
        )
        self.batch.text = self.text
        return 0

    cdef int list_grams(self, Py_ssize_t shortest) except -1 nogil:
        """List the current run's n-grams that are new since the last call."""
        cdef Py_ssize_t longest = min(self.longest, self.units - self.opening), n, end
        cdef Py_ssize_t count, i, k
        cdef const uint32_t* starts = self.starts
        cdef uint32_t spacing = self.spacing
        cdef Span* out
        if longest > MAX_UNITS:
            with gil:
                raise ValueError(
                    f"Document {self.batch.first_document + self.batch.documents} would give "
                    f"n-grams with n over {MAX_UNITS}, the limit."
                )
        for n in range(shortest, longest + 1):
            end = max(self.opening + n, self.done + 1)
            while end <= self.units:
                count = min(self.units + 1 - end, BATCH - self.batch.count)
                out = self.grams + self.batch.count
                i = 0
                while i < count:  # Spare writes cost less than a mispredicted exit.
                    for k in range(STEP):
                        out[i + k] = Span(starts[end + i + k - n], starts[end + i + k] - spacing)
                    i += STEP
                end += count
                self.batch.count += count
                if self.batch.count == BATCH:
                    self.hand_on()
        self.done = self.units
        return 0

    cdef int end_document(self) except -1 nogil:
        self.opening = self.units
        self.ends[self.batch.documents] = self.batch.count
        self.batch.documents += 1
        return self.hand_on() if self.batch.documents == BATCH else 0

    cdef int hand_on(self) except -1 nogil:
        self.sink.take(&self.batch)
        self.unpolled += self.batch.count * self.longest
        self.batch.first_document += self.batch.documents
        self.batch.count = self.batch.documents = 0
        if self.unpolled > POLL_INTERVAL:
            self.unpolled = poll_interrupt()
        return 0

    cdef int finish_batch(self) except -1 nogil:
        """Hand everything on, and keep only the units that later n-grams can start from."""
        self.hand_on()
        cdef Py_ssize_t first = max(self.opening, self.units - self.longest + 1), i
        cdef uint32_t offset = self.starts[first]
        if offset:
            memmove(self.text, self.text + offset, self.starts[self.units] - offset)
        for i in range(first, self.units + 1):
            self.starts[i - first] = self.starts[i] - offset
        self.done = self.units = self.units - first
        self.opening = 0
        return 0


cdef Py_ssize_t total_size(const Spans* batch) noexcept nogil:
    cdef Py_ssize_t size = 0, i
    for i in range(batch.count):
        size += max(batch.spans[i].end, batch.spans[i].start) - batch.spans[i].start
    return size


@cython.final
cdef class WordNgrams(SpanSink):
    """Runs of tokens, joined by spaces. None crosses a boundary."""

    cdef Joined joined

    def __init__(self, shortest, longest, SpanSink sink not None):
        self.joined = Joined(shortest, longest, 1, sink)

    cdef int take(self, const Spans* batch) except -1 nogil:
        cdef Py_ssize_t document, first = 0, end
        self.joined.batch.first_document = batch.first_document
        self.joined.batch.surrogates = batch.surrogates
        self.joined.make_room(total_size(batch) + batch.count, batch.count)
        for document in range(batch.documents + 1):
            end = document_end(batch, document)
            while first < end:
                first += add_words(self.joined, batch.text, batch.spans + first, end - first)
                self.joined.list_grams(self.joined.shortest)
                if first < end:
                    self.joined.opening = self.joined.units
                    first += 1
            if document < batch.documents:
                self.joined.end_document()
        return self.joined.finish_batch()


cdef inline Py_ssize_t add_words(
    Joined joined, const uint8_t* source, const Span* words, Py_ssize_t count
) noexcept nogil:
    """Add the words before the first boundary, and say how many."""
    cdef uint8_t* text = joined.text
    cdef uint32_t* starts = joined.starts + joined.units
    cdef uint32_t position = starts[0], length
    cdef Py_ssize_t i
    for i in range(count):
        length = words[i].end - words[i].start
        if length <= 32:
            memcpy(text + position, source + words[i].start, 32)
        elif is_boundary(words[i]):
            count = i
            break
        else:
            memcpy(text + position, source + words[i].start, length)
        text[position + length] = SPACE
        position += length + 1
        starts[i + 1] = position
    joined.units += count
    return count


@cython.final
cdef class PaddedCharacterNgrams(SpanSink):
    """Runs of characters within each token, which has a space on either side."""

    cdef Joined joined

    def __init__(self, shortest, longest, SpanSink sink not None):
        self.joined = Joined(shortest, longest, 0, sink)

    cdef int take(self, const Spans* batch) except -1 nogil:
        cdef Py_ssize_t size = total_size(batch) + 2 * batch.count, document, i = 0, length
        self.joined.batch.first_document = batch.first_document
        self.joined.batch.surrogates = batch.surrogates
        self.joined.make_room(size, size)
        for document in range(batch.documents + 1):
            while i < document_end(batch, document):
                length = add_padded(self.joined, batch.text, batch.spans[i])
                # A token shorter than every n-gram counts once, whole.
                self.joined.list_grams(min(self.joined.shortest, length))
                self.joined.opening = self.joined.units
                i += 1
            if document < batch.documents:
                self.joined.end_document()
        return self.joined.finish_batch()


cdef inline Py_ssize_t add_padded(Joined joined, const uint8_t* source, Span word) noexcept nogil:
    cdef uint8_t* text = joined.text
    cdef uint32_t* starts = joined.starts + joined.units
    cdef uint32_t position = starts[0] + 1, i
    cdef Py_ssize_t units = 1, length = word.end - word.start
    text[position - 1] = SPACE
    source += word.start
    if length <= 16 and not (load64(source) | load64(source + 8)) & 0x8080808080808080ULL:
        memcpy(text + position, source, 16)  # Spare writes cost less than a mispredicted exit.
        for i in range(16):
            starts[i + 1] = position + i
        units, position = units + length, position + length
    else:
        for i in range(length):
            text[position], starts[units] = source[i], position
            units += not is_continuation(source[i])
            position += 1
    text[position], starts[units], starts[units + 1] = SPACE, position, position + 1
    joined.units += units + 1
    return units + 1


@cython.final
cdef class CharacterNgrams(PageSink):
    """Runs of characters of the whole text. Two or more non-members in a row become one space."""

    cdef Joined joined
    cdef AsciiClasses ascii
    cdef Buffer mask_buffer
    # A bit for each byte of the page that, like the next byte, belongs to a non-member. Only there
    # can a long space start.
    cdef uint64_t* doubles
    cdef bint in_long_space  # The last unit is a space that stands for several characters.

    def __init__(
        self, CharacterTable characters not None, shortest, longest, SpanSink sink not None
    ):
        self.joined, self.ascii = Joined(shortest, longest, 0, sink), characters.ascii
        self.mask_buffer = Buffer()

    cdef Py_ssize_t take(self, const Page* page) except -1 nogil:
        cdef Py_ssize_t document, start = 0
        self.joined.batch.first_document = page.first_document
        self.joined.batch.surrogates = page.folded.surrogates
        self.joined.make_room(page.folded.length, page.folded.length)
        self.find_doubles(page)
        for document in range(page.documents):
            start = self.add_characters(page, start, page.ends[document], True) + 1
            self.joined.list_grams(self.joined.shortest)
            self.joined.end_document()
            self.in_long_space = False
        start = self.add_characters(page, start, page.folded.length, False)
        self.joined.list_grams(self.joined.shortest)
        self.joined.finish_batch()
        return start

    cdef int find_doubles(self, const Page* page) except -1 nogil:
        """Set `doubles`. What follows the page is unknown, so it counts as non-members."""
        cdef Py_ssize_t blocks = page.folded.length // 64 + 1, block
        cdef uint64_t* masks = <uint64_t*>self.mask_buffer.reserve(16 * (blocks + 1))
        vector.classify(
            page.folded.text, page.folded.classes, blocks, &self.ascii, masks, masks + blocks + 1
        )
        masks[blocks - 1] &= (1ULL << page.folded.length % 64) - 1
        masks[blocks] = 0
        for block in range(blocks):
            masks[block] = ~(masks[block] | masks[block] >> 1 | masks[block + 1] << 63)
        self.doubles = masks
        return 0

    cdef Py_ssize_t add_plain(
        self, const Page* page, Py_ssize_t start, Py_ssize_t end
    ) noexcept nogil:
        """Add the characters before the next double as they are, and return where they end."""
        cdef const uint8_t* source = page.folded.text + start
        cdef uint32_t* starts = self.joined.starts + self.joined.units
        cdef uint32_t position = starts[0], k
        cdef Py_ssize_t block = start // 64, size, units = 0, i = 0
        cdef uint64_t mask = self.doubles[block] >> start % 64 << start % 64
        while not mask and 64 * (block + 1) < end:
            block += 1
            mask = self.doubles[block]
        size = (min(64 * block + lowest_bit(mask), end) if mask else end) - start
        memcpy(self.joined.text + position, source, size)
        if page.folded.beyond_ascii:
            for i in range(size):
                starts[units] = position + i
                units += not is_continuation(source[i])
        else:
            while units < size:
                for k in range(4 * STEP):
                    starts[units + k] = position + <uint32_t>units + k
                units += 4 * STEP
            units = size
        starts[units] = position + size
        self.joined.units += units
        return start + size

    cdef Py_ssize_t add_characters(
        self, const Page* page, Py_ssize_t start, Py_ssize_t end, bint finished
    ) noexcept nogil:
        cdef const uint8_t* source = page.folded.text
        cdef const uint8_t* classes = page.folded.classes
        cdef uint32_t position, size
        cdef bint blank, next_blank
        while start < end:
            if not self.in_long_space:
                start = self.add_plain(page, start, end)
                if start == end:
                    break
            size = character_size(source[start])
            blank = not class_at(&self.ascii, source, classes, start) & MEMBER
            if start + size < end:
                next_blank = not class_at(&self.ascii, source, classes, start + size) & MEMBER
            elif finished:
                next_blank = False
            else:
                break  # What this character becomes may depend on the next page.
            position = self.joined.starts[self.joined.units]
            memcpy(self.joined.text + position, source + start, 4)
            start += size
            if blank and self.in_long_space:
                continue
            self.in_long_space = blank and next_blank
            if self.in_long_space:
                self.joined.text[position], size = SPACE, 1
            self.joined.units += 1
            self.joined.starts[self.joined.units] = position + size
        return start
