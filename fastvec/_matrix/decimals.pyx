"""Writes float32 numbers as text, without the Python object for each that `format` would need."""

from libc.math cimport fabs, floor, log10
from libc.stdint cimport int64_t, uint8_t, uint32_t

cdef enum:
    LOWEST_EXPONENT = -45
    EXPONENTS = 84

LONGEST_NUMBER = len(" -1.23456789e-01")

# What turns a number with each decimal exponent into nine whole digits: the fewest that bring
# every float32 back unchanged.
cdef double SCALES[EXPONENTS]
SCALES[:] = [float(f"1e{8 - LOWEST_EXPONENT - i}") for i in range(EXPONENTS)]


def format_rows(const float[:, ::1] rows, uint8_t[:, ::1] lines, int64_t[::1] lengths):
    """Write each row of finite numbers to its line, which has `LONGEST_NUMBER` bytes for each."""
    cdef Py_ssize_t row, column
    cdef uint8_t *end
    with nogil:
        for row in range(rows.shape[0]):
            end = &lines[row, 0]
            for column in range(rows.shape[1]):
                end = write_number(rows[row, column], end)
            lengths[row] = end - &lines[row, 0]


cdef inline uint8_t *write_number(double number, uint8_t *out) noexcept nogil:
    """Write a space and the number in scientific notation, and return where they end."""
    cdef int exponent = <int>floor(log10(fabs(number))) if number else 0
    cdef uint32_t digits = <uint32_t>(fabs(number) * SCALES[exponent - LOWEST_EXPONENT] + 0.5)
    if digits == 1_000_000_000:
        digits, exponent = 100_000_000, exponent + 1
    out[0], out[1] = c" ", c"-"
    out += 1 + (number < 0)
    write_digits(digits, 9, out + 1)
    out[0], out[1] = out[1], c"."
    out[10], out[11] = c"e", c"-" if exponent < 0 else c"+"
    write_digits(abs(exponent), 2, out + 12)
    return out + 14


cdef inline void write_digits(uint32_t number, int count, uint8_t *out) noexcept nogil:
    cdef int place
    for place in range(count - 1, -1, -1):
        out[place] = c"0" + number % 10
        number //= 10
