r"""Cuts pages of text into tokens, for patterns of the form ``\b? FIRST (JOINER* REST){m,n} \b?``.

Runs of member characters are found 64 bytes at a time, as the places where a bit mask flips.
Nearly every run is a token as it stands; one with an odd character is matched step by step.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from fastvec._tokens.character_table cimport (
    FIRST, JOINER, MARK, REST, UNSPACED, WORD, CharacterTable, class_at
)
from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_at, poll_interrupt
from fastvec._runtime.memory cimport Buffer
from fastvec._tokens.pages cimport Page, PageSink
from fastvec._runtime.simd cimport OVERHANG, AsciiClasses, lowest_bit, unlikely, vector
from fastvec._terms.spans cimport Span, Spans, SpanSink, boundary
from fastvec._documents.text cimport character_size, is_continuation

cdef enum:
    NOWHERE = 0x7FFFFFFF
    LARGEST_BATCH = 1 << 14  # Only a run that outgrows a page gives more tokens than this.


@cython.final
cdef class Scanner(PageSink):
    """If it `marks_boundaries`, a boundary stands among the tokens for each such character."""

    cdef SpanSink sink
    cdef AsciiClasses ascii
    cdef uint32_t shortest, longest  # In characters, joiners aside.
    cdef bint starts_at_boundary, ends_at_boundary, pairs_letters, marks_boundaries
    cdef Buffer mask_buffer, run_buffer, token_buffer, end_buffer, boundary_buffer, marked_buffer
    # The page being cut.
    cdef const uint8_t* text
    cdef const uint8_t* classes
    cdef uint64_t* odd_masks
    cdef uint64_t* boundary_masks
    cdef Py_ssize_t blocks
    cdef bint runs_are_tokens
    cdef Py_ssize_t unpolled

    def __init__(
        self, CharacterTable characters not None, SpanSink sink not None, bint marks_boundaries
    ):
        shape = characters.rules.shape
        self.marks_boundaries = marks_boundaries and bool(characters.rules.boundaries)
        self.sink, self.ascii = sink, characters.ascii
        self.shortest = min(shape.shortest, NOWHERE)
        self.longest = min(shape.longest, NOWHERE)
        self.starts_at_boundary = shape.starts_at_boundary
        self.ends_at_boundary = shape.ends_at_boundary
        self.pairs_letters = characters.rules.split_unspaced
        self.mask_buffer, self.run_buffer = Buffer(), Buffer()
        self.token_buffer, self.end_buffer = Buffer(), Buffer()
        self.boundary_buffer, self.marked_buffer = Buffer(), Buffer()

    cdef Py_ssize_t take(self, const Page* page) except -1 nogil:
        cdef Py_ssize_t used = page.folded.length
        cdef Span* runs = <Span*>self.run_buffer.reserve(4 * (used + 4 + OVERHANG))
        cdef Span* tokens = <Span*>self.token_buffer.reserve((used + 1) * sizeof(Span))
        cdef Py_ssize_t* ends = <Py_ssize_t*>self.end_buffer.reserve(8 * (page.documents + 1))
        cdef Py_ssize_t count = self.find_runs(page, runs), document
        if count and runs[count - 1].end == used:  # The next page may lengthen it.
            count -= 1
            used = runs[count].start
        runs[count].start = NOWHERE
        # Constant arguments let the compiler make a loop for each way to count characters.
        if self.runs_are_tokens:
            tokens = runs
            for document in range(page.documents):
                ends[document] = runs_before(runs, count, page.ends[document])
            ends[page.documents] = count
        elif self.shortest == 1 or not page.folded.beyond_ascii:
            choose_tokens(self, page, runs, tokens, ends, 0)
        elif self.shortest == 2:
            choose_tokens(self, page, runs, tokens, ends, 2)
        else:
            choose_tokens(self, page, runs, tokens, ends, self.shortest)
        if self.marks_boundaries:
            tokens = self.with_boundaries(page, tokens, ends)
        cdef Spans batch = Spans(
            self.text, tokens, ends[page.documents], ends, page.documents, page.first_document,
            page.folded.surrogates
        )
        if unlikely(batch.count > LARGEST_BATCH):
            self.hand_on_in_batches(batch, ends)
        else:
            self.sink.take(&batch)
        return used

    cdef Span* with_boundaries(
        self, const Page* page, Span* tokens, Py_ssize_t* ends
    ) except NULL nogil:
        """A copy of the tokens with the boundaries among them. It updates `ends`."""
        cdef uint32_t* places = <uint32_t*>self.boundary_buffer.reserve(
            4 * (page.folded.length + 1 + OVERHANG)
        )
        cdef Py_ssize_t count = vector.list_bits(self.boundary_masks, self.blocks, places)
        cdef Span* marked = <Span*>self.marked_buffer.reserve(
            (ends[page.documents] + count) * sizeof(Span)
        )
        cdef Span* out = marked
        cdef Py_ssize_t document
        cdef uint32_t stop
        places[count] = tokens[ends[page.documents]].start = NOWHERE
        for document in range(page.documents + 1):
            stop = page.ends[document] if document < page.documents else NOWHERE
            while True:
                while tokens.start < min(places[0], stop):
                    out[0] = tokens[0]
                    out, tokens = out + 1, tokens + 1
                if places[0] >= stop:
                    break
                out[0] = boundary()
                out += 1
                while places[0] < min(tokens.start, stop):
                    places += 1
            ends[document] = out - marked
        return marked

    cdef int hand_on_in_batches(self, Spans batch, Py_ssize_t* ends) except -1 nogil:
        """So that later stages stay in the cache, and stop for Ctrl-C."""
        cdef Py_ssize_t count = batch.count, documents = batch.documents, start = 0
        while start < count:
            batch.count, batch.ends, batch.documents = min(LARGEST_BATCH, count - start), ends, 0
            while documents and ends[0] <= start + batch.count:
                ends[0] -= start
                ends, documents, batch.documents = ends + 1, documents - 1, batch.documents + 1
            self.sink.take(&batch)
            poll_at(start // LARGEST_BATCH, 4 * LARGEST_BATCH)
            batch.spans += batch.count
            batch.first_document += batch.documents
            start += batch.count
        return 0

    cdef Py_ssize_t find_runs(self, const Page* page, Span* runs) except -1 nogil:
        cdef Py_ssize_t blocks = page.folded.length // 64 + 1, block
        cdef uint64_t* masks = <uint64_t*>self.mask_buffer.reserve(3 * 8 * (blocks + 1))
        cdef uint64_t* odd_masks = masks + blocks + 1
        cdef uint64_t inside = (1ULL << page.folded.length % 64) - 1, carry = 0, odd = 0, members
        self.text, self.classes = page.folded.text, page.folded.classes
        self.odd_masks, self.blocks = odd_masks, blocks
        vector.classify(self.text, self.classes, blocks, &self.ascii, masks, odd_masks)
        if self.marks_boundaries:
            self.boundary_masks = odd_masks + blocks + 1
            for block in range(blocks):
                self.boundary_masks[block] = odd_masks[block] & ~masks[block]
            self.boundary_masks[blocks - 1] &= inside
        if self.shortest > 1:
            # Drop runs of one byte. What follows the page is unknown, so it counts as a member.
            masks[blocks - 1] |= ~inside
            masks[blocks] = 1
            for block in range(blocks):
                masks[block] &= (
                    masks[block] << 1 | carry | masks[block] >> 1 | masks[block + 1] << 63
                )
                carry = masks[block] >> 63
        masks[blocks - 1] &= inside
        odd_masks[blocks - 1] &= inside
        carry = 0
        for block in range(blocks):
            members = masks[block]
            odd_masks[block] &= members
            odd |= odd_masks[block]
            masks[block] = members ^ (members << 1 | carry)
            carry = members >> 63
        self.runs_are_tokens = not odd and self.longest == NOWHERE and (
            self.shortest == 1 or self.shortest == 2 and not page.folded.beyond_ascii
        )
        return vector.list_bits(masks, blocks, <uint32_t*>runs) // 2

    cdef uint32_t next_odd(self, uint32_t position) noexcept nogil:
        cdef Py_ssize_t block = position // 64
        cdef uint64_t mask = self.odd_masks[block] >> position % 64 << position % 64
        while not mask:
            block += 1
            if block == self.blocks:
                return NOWHERE
            mask = self.odd_masks[block]
        return block * 64 + lowest_bit(mask)

    cdef Span* cut_odd_run(self, Span run, Span* out) except NULL nogil:
        cdef uint32_t start = run.start, position = run.start
        while self.pairs_letters and position < run.end:
            if self.kind(position) & UNSPACED:
                out = self.match(Span(start, position), out)
                start = position = self.pair_letters(Span(position, run.end), &out)
            else:
                poll_at(position, 1)
                position += 1
        return self.match(Span(start, run.end), out)

    cdef uint32_t pair_letters(self, Span run, Span** out) except? 0 nogil:
        """Cut the unspaced letters that open `run` into overlapping pairs; say where they end."""
        cdef uint32_t previous = run.start, letter = self.after_letter(run), end
        cdef Span* first = out[0]
        while letter < run.end and self.kind(letter) & UNSPACED:
            end = self.after_letter(Span(letter, run.end))
            out[0][0] = Span(previous, end)
            out[0] += 1
            previous, letter = letter, end
            poll_at(out[0] - first, 4)
        if out[0] == first:
            out[0][0] = Span(previous, letter)
            out[0] += 1
        return letter

    cdef inline uint32_t after_letter(self, Span run) noexcept nogil:
        cdef uint32_t position = run.start + character_size(self.text[run.start])
        while position < run.end and self.kind(position) & MARK:
            position += 1
        return position

    cdef Span* match(self, Span run, Span* out) except NULL nogil:
        """Do what `re.findall` would on `run` alone."""
        cdef uint32_t start = run.start, second, position, end, length
        cdef uint8_t kind
        while True:
            if unlikely(self.unpolled > POLL_INTERVAL):
                self.unpolled = poll_interrupt()
            start = self.next_start(run, start)
            if start == run.end:
                return out
            second = position = start + character_size(self.text[start])
            end, length, kind = 0, 1, REST
            while True:
                if kind & REST and length >= self.shortest:
                    if not self.ends_at_boundary or self.at_boundary(run, position):
                        end = position
                if position == run.end or length == self.longest:
                    break
                kind = self.kind(position)
                if not kind & (REST | JOINER):
                    break
                length += kind & REST != 0
                position += 1
                while position < run.end and is_continuation(self.text[position]):
                    position += 1
            self.unpolled += position - start
            if end:
                out[0] = Span(start, end)
                out += 1
                start = end
            else:
                # Unless the bound stopped it, a later start would only try the same ends again.
                start = second if length == self.longest else position

    cdef inline uint32_t next_start(self, Span run, uint32_t position) except? NOWHERE nogil:
        """Steps of a byte will do, since all the bytes of a character have its class."""
        cdef uint8_t before = self.kind(position - 1) if position > run.start else 0, kind
        while position < run.end:
            kind = self.kind(position)
            if kind & FIRST and ((before ^ kind) & WORD or not self.starts_at_boundary):
                break
            before = kind
            poll_at(position, 1)
            position += 1
        return position

    cdef inline bint at_boundary(self, Span run, uint32_t position) noexcept nogil:
        cdef uint8_t before = self.kind(position - 1) if position > run.start else 0
        cdef uint8_t after = self.kind(position) if position < run.end else 0
        return (before ^ after) & WORD

    cdef inline uint8_t kind(self, uint32_t position) noexcept nogil:
        return class_at(&self.ascii, self.text, self.classes, position)


cdef inline Py_ssize_t runs_before(
    const Span* runs, Py_ssize_t count, uint32_t stop
) noexcept nogil:
    """A binary search without a branch. The run at `count` must not start before `stop`."""
    cdef Py_ssize_t found = 0, half
    count += 1
    while count > 1:
        half = count // 2
        found += half & -<Py_ssize_t>(runs[found + half - 1].start < stop)
        count -= half
    return found


cdef inline int choose_tokens(
    Scanner scanner, const Page* page, const Span* runs, Span* tokens, Py_ssize_t* ends,
    uint32_t characters,
) except -1 nogil:
    """Keep the runs that are long enough: `characters` long or, if that is 0, by their bytes."""
    cdef const uint8_t* text = scanner.text
    cdef uint32_t shortest = scanner.shortest, longest = scanner.longest
    cdef uint32_t odd = scanner.next_odd(0), stop
    cdef Span* out = tokens
    cdef Span run
    cdef Py_ssize_t document
    for document in range(page.documents + 1):
        stop = page.ends[document] if document < page.documents else NOWHERE
        while runs.start < stop:
            run = runs[0]
            runs += 1
            if unlikely(run.end > odd or run.end - run.start > longest):
                out = scanner.cut_odd_run(run, out)
                if run.end > odd:
                    odd = scanner.next_odd(run.end)
                continue
            out[0] = run
            if characters == 0:
                out += run.end - run.start >= shortest
            elif characters == 2:
                out += run.end - run.start > character_size(text[run.start])
            else:
                out += has_characters(text, run, characters)
        ends[document] = out - tokens
    return 0


cdef inline bint has_characters(const uint8_t* text, Span run, uint32_t wanted) noexcept nogil:
    while wanted and run.start < run.end:
        wanted -= not is_continuation(text[run.start])
        run.start += 1
    return not wanted
