"""The hash index that leads from a term to its id.

Threads may add terms while others look them up: a key is written first, in the thread's own room,
and then takes its slot by compare-and-exchange.
"""

from libc.stdint cimport int64_t, uint64_t

from fastvec._runtime.simd cimport (
    OVERHANG, compare_exchange32, fold_product, hash_short, if_below, load64, load_acquire32,
    prefetch, prefetch_to_write, vector,
)
from fastvec._terms.keys cimport NO_TERM, arena_bytes, is_long, long_length, long_text, store_long
from fastvec._terms.spans cimport MISSING

import secrets

cdef enum:
    NO_ROOM = -1
    CACHED_SLOTS = 1 << 16  # So many stay in the second-level cache.

cdef extern from *:
    const uint64_t SOUGHT "0xFFFFFFFFFFFFFFFFULL"  # The tail of a long term that is being sought.

# Seeded, so that no text can be prepared to collide. No result depends on the seeds.
cdef uint64_t HEAD_SEED = secrets.randbits(64), TAIL_SEED = secrets.randbits(64)
cdef uint32_t KEY_SEEDS[4]
KEY_SEEDS[:] = [secrets.randbits(32) for _ in range(4)]


cdef struct Group:
    Py_ssize_t count, long_count
    Key keys[GROUP]
    uint32_t hashes[GROUP]
    uint32_t long_ones[GROUP + OVERHANG]  # Where the long terms are.
    const uint8_t* texts[GROUP]  # These two only for long terms. A gap's text is NULL.
    uint32_t lengths[GROUP]


cdef Py_ssize_t find_spans(
    Index index, const uint8_t* text, const Span* spans, Py_ssize_t count, uint32_t* ids, Room* room
) noexcept nogil:
    cdef Group group
    cdef Py_ssize_t start = 0, done
    while start < count:
        group.count = min(GROUP, count - start)
        load_spans(&group, text, spans + start)
        done = look_up(index, &group, ids + start, room)
        start += done
        if done < group.count:
            break
    return start


cdef void find_keys(
    Index index, const char* arena, const Key* keys, Py_ssize_t count, uint32_t* ids
) noexcept nogil:
    cdef Group group
    cdef Py_ssize_t i
    group.count, group.long_count = count, 0
    for i in range(count):
        group.keys[i], group.hashes[i] = keys[i], hash_key(arena, keys[i])
        if is_long(keys[i]):
            group.texts[i] = long_text(arena, keys[i])
            group.lengths[i], group.keys[i].tail = long_length(group.texts[i]), SOUGHT
            group.long_ones[group.long_count] = i
            group.long_count += 1
    look_up(index, &group, ids, NULL)


cdef int fill_slots(Index index, Py_ssize_t first, Py_ssize_t count) except -1 nogil:
    cdef uint32_t hashes[GROUP]
    cdef uint32_t slot
    cdef Py_ssize_t i
    for i in range(count):
        hashes[i] = hash_key(index.arena, index.keys[first + i])
        prefetch(index.slots + (hashes[i] & index.mask))
    for i in range(count):
        if index.keys[first + i].head == NO_TERM:
            continue
        slot = hashes[i] & index.mask
        while index.slots[slot]:
            if index.slots[slot] ^ hashes[i] <= index.mask:
                refuse_repeat(index, index.slots[slot] & index.mask, first + i)
            slot = (slot + 1) & index.mask
        index.slots[slot] = hashes[i] & ~index.mask | first + i
    return 0


cdef void favour(Index index, uint32_t id) noexcept nogil:
    cdef uint32_t first = hash_key(index.arena, index.keys[id]) & index.mask, slot = first
    while index.slots[slot] & index.mask != id:
        slot = (slot + 1) & index.mask
    index.slots[first], index.slots[slot] = index.slots[slot], index.slots[first]


cdef inline uint32_t hash_long(const uint8_t* text, uint32_t length) noexcept nogil:
    cdef const uint8_t* last = text + length - 16
    cdef uint64_t state = TAIL_SEED + length
    while text < last:
        state = fold_product(load64(text) ^ HEAD_SEED, load64(text + 8) ^ state)
        text += 16
    state = fold_product(load64(last) ^ HEAD_SEED, load64(last + 8) ^ state)
    return state * 0x9E3779B97F4A7C15ULL >> 32 | 0x80000000U  # The top bit keeps a slot from 0.


cdef inline uint32_t hash_key(const char* arena, Key key) noexcept nogil:
    if not is_long(key):
        return hash_short(key.head, key.tail, KEY_SEEDS)
    cdef const uint8_t* text = long_text(arena, key)
    return hash_long(text, long_length(text))


cdef inline bint holds_long(
    const char* arena, Key key, const uint8_t* text, uint32_t length
) noexcept nogil:
    if not is_long(key) or long_length(long_text(arena, key)) != length:
        return False
    cdef const uint8_t* held = long_text(arena, key)
    cdef Py_ssize_t last = length - 16, start = 0
    cdef uint64_t differing = difference(held + last, text + last)
    while start < last:
        differing |= difference(held + start, text + start)
        start += 16
    return not differing


cdef inline uint64_t difference(const uint8_t* one, const uint8_t* other) noexcept nogil:
    """Zero if 16 bytes are equal."""
    return load64(one) ^ load64(other) | load64(one + 8) ^ load64(other + 8)


cdef int refuse_repeat(Index index, Py_ssize_t first, Py_ssize_t second) except -1 nogil:
    """Only a damaged file has a term twice. Many such would take quadratic time to index."""
    cdef Key one = index.keys[first], other = index.keys[second]
    cdef bint same = one.head == other.head and one.tail == other.tail
    cdef const uint8_t* text
    if one.head == other.head and is_long(one):
        text = long_text(index.arena, one)
        same = holds_long(index.arena, other, text, long_length(text))
    if same:
        with gil:
            raise ValueError(f"Terms {first} and {second} are the same")
    return 0


cdef inline void load_spans(Group* group, const uint8_t* text, const Span* spans) noexcept nogil:
    cdef Py_ssize_t i, k, count = vector.make_keys(
        text, <const uint32_t*>spans, 0, group.count, KEY_SEEDS, group.keys, group.hashes,
        group.long_ones,
    )
    group.long_count = 0
    for k in range(count):
        i = group.long_ones[k]
        group.keys[i].tail = SOUGHT
        if spans[i].start > spans[i].end:
            group.texts[i] = NULL
            continue
        group.texts[i], group.lengths[i] = text + spans[i].start, spans[i].end - spans[i].start
        group.hashes[i] = hash_long(group.texts[i], group.lengths[i])
        group.long_ones[group.long_count] = i
        group.long_count += 1


cdef Py_ssize_t look_up(Index index, Group* group, uint32_t* ids, Room* room) noexcept nogil:
    """Guess each id by its first slot, and then by the next few. Probe for those still wrong."""
    cdef uint32_t unsettled[GROUP + OVERHANG]
    cdef const Key* keys = index.keys
    cdef uint32_t id
    cdef Py_ssize_t size = group.count, i, k, count, wrong = 0
    cdef int64_t found
    for i in range(size if index.mask >= CACHED_SLOTS else 0):
        prefetch(index.slots + (group.hashes[i] & index.mask))
    for i in range(size):
        ids[i] = id = load_acquire32(index.slots + (group.hashes[i] & index.mask))
        prefetch(keys + (id & index.mask))
    guess_long(index, group, ids)
    # If no term is to be added, an empty first slot settles one too.
    count = vector.match_keys(
        keys, index.mask, 0 if room else MISSING, group.keys, 0, size, ids, unsettled
    )
    for k in range(count):
        ids[unsettled[k]] = id = likely_id(index, group.hashes[unsettled[k]])
        prefetch(keys + id)
    for k in range(count):
        unsettled[wrong] = i = unsettled[k]
        wrong += differ(keys + ids[i], group.keys + i)
    for k in range(wrong if room and room.shared else 0):  # Most are new, and will take a slot.
        prefetch_to_write(index.slots + (group.hashes[unsettled[k]] & index.mask))
    for k in range(wrong):
        found = probe(index, group, unsettled[k], room)
        if found == NO_ROOM:
            return unsettled[k]
        ids[unsettled[k]] = found
    return size


cdef inline void guess_long(Index index, Group* group, uint32_t* ids) noexcept nogil:
    """Guess the long terms' ids. Where that is right, the group's key becomes the stored one."""
    cdef Py_ssize_t i, k
    cdef Key key
    for k in range(group.long_count):
        i = group.long_ones[k]
        ids[i] = likely_id(index, group.hashes[i])
        prefetch(index.keys + ids[i])
    for k in range(group.long_count):
        key = index.keys[ids[group.long_ones[k]]]
        prefetch(long_text(index.arena, key) if is_long(key) else <uint8_t*>index.keys)
    for k in range(group.long_count):
        i = group.long_ones[k]
        if holds_long(index.arena, index.keys[ids[i]], group.texts[i], group.lengths[i]):
            group.keys[i] = index.keys[ids[i]]
        ids[i] |= ~index.mask  # Like a full slot.


cdef inline bint differ(const Key* one, const Key* other) noexcept nogil:
    return (one.head ^ other.head | one.tail ^ other.tail) != 0


cdef inline uint32_t likely_id(Index index, uint32_t hash) noexcept nogil:
    """The id in whichever of the first four slots has this hash's high bits, or else 0."""
    cdef uint32_t tag = hash & ~index.mask, id = MISSING, step
    for step in range(4):
        id = min(id, load_acquire32(index.slots + (hash + step & index.mask)) ^ tag)
    return if_below(index.mask, id, 0, id)


cdef inline int64_t probe(Index index, const Group* group, Py_ssize_t i, Room* room) noexcept nogil:
    cdef Key key = group.keys[i]
    cdef uint32_t slot = group.hashes[i] & index.mask, tag = group.hashes[i] & ~index.mask
    cdef uint32_t held, id
    cdef Py_ssize_t place
    if key.tail == SOUGHT and not group.texts[i]:
        return MISSING
    while True:
        held = load_acquire32(index.slots + slot)
        if held:
            id = held ^ tag
            if id <= index.mask and index.keys[id].head == key.head:
                if index.keys[id].tail == key.tail or key.tail == SOUGHT and holds_long(
                    index.arena, index.keys[id], group.texts[i], group.lengths[i]
                ):
                    return id
            slot = (slot + 1) & index.mask
            continue
        if not room:
            return MISSING
        place = room.place
        if room.id == room.id_stop or (
            key.tail == SOUGHT and place + arena_bytes(group.lengths[i]) > room.place_stop
        ):
            return NO_ROOM
        id = room.id
        index.keys[id] = key
        if key.tail == SOUGHT:
            index.keys[id].tail = store_long(index.arena, &place, group.texts[i], group.lengths[i])
        if not room.shared:
            index.slots[slot] = tag | id
        elif not compare_exchange32(index.slots + slot, 0, tag | id):
            index.keys[id] = Key(NO_TERM, 0)
            continue  # Another thread took the slot, perhaps for this very term.
        room.id, room.place = id + 1, place
        return id
