"""Sorts one row by column: a short one by counting ranks, a long one by radix."""

from libc.stdint cimport uint32_t
from libc.string cimport memset

from fastvec._runtime.simd cimport MAX_RANKED, OVERHANG, highest_bit, vector

cdef enum:
    MOST_BITS = 11


cdef struct Entry:
    int32_t column
    int32_t value


cdef int sort_row(
    const int32_t* columns,
    const int32_t* values,
    Py_ssize_t count,
    Py_ssize_t width,
    int32_t* sorted_columns,
    int32_t* sorted_values,
    Buffer scratch,
) except -1 nogil:
    cdef int32_t ranks[MAX_RANKED + OVERHANG]
    cdef Py_ssize_t i
    if count > vector.rank_limit:
        sort_by_radix(
            columns, values, count, width, sorted_columns, sorted_values,
            <Entry*>scratch.reserve(2 * count * sizeof(Entry)),
        )
        return 0
    vector.rank(columns, count, ranks)
    for i in range(count):
        sorted_columns[ranks[i]] = columns[i]
        sorted_values[ranks[i]] = values[i]
    return 0


cdef void sort_by_radix(
    const int32_t* columns,
    const int32_t* values,
    Py_ssize_t count,
    Py_ssize_t width,
    int32_t* sorted_columns,
    int32_t* sorted_values,
    Entry* entries,
) noexcept nogil:
    cdef uint32_t places[3][1 << MOST_BITS]
    cdef int all_bits = highest_bit(width - 1) + 1
    # A pass pays for every possible digit, so a short row takes three narrow ones.
    cdef int passes = 2 if all_bits <= 2 * min(highest_bit(count) + 2, MOST_BITS) else 3
    cdef int bits = (all_bits + passes - 1) // passes, last = passes - 1, k
    cdef uint32_t mask = (1 << bits) - 1, place, total, digit
    cdef Py_ssize_t i
    for k in range(passes):
        memset(places[k], 0, 4 << bits)
    for i in range(count):
        places[0][columns[i] & mask] += 1
        places[1][columns[i] >> bits & mask] += 1
        if passes == 3:
            places[2][columns[i] >> 2 * bits] += 1
    for k in range(passes):
        total = 0
        for digit in range(mask + 1):
            places[k][digit], total = total, total + places[k][digit]
    for i in range(count):
        entries[take_place(places[0], columns[i] & mask)] = Entry(columns[i], values[i])
    if passes == 3:
        for i in range(count):
            entries[count + take_place(places[1], entries[i].column >> bits & mask)] = entries[i]
        entries += count
    for i in range(count):
        place = take_place(places[last], entries[i].column >> last * bits)
        sorted_columns[place], sorted_values[place] = entries[i].column, entries[i].value


cdef inline uint32_t take_place(uint32_t* places, uint32_t digit) noexcept nogil:
    places[digit] += 1
    return places[digit] - 1
