"""Sparse times dense."""

from libc.stdint cimport int32_t, int64_t

from fastvec._runtime.simd cimport PANEL_FLOATS, vector

PANEL_WIDTH = PANEL_FLOATS


def multiply_panel(
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const float[::1] values,
    const float[:, :] panel,
    float[:, :] out,
):
    """Write the CSR rows that `indptr` bounds, times `panel`, to `out`.

    `panel` and `out` may be some adjacent columns of wider C-ordered arrays. Each sum is taken
    in the order of `indices`, so neither the width nor the vector path changes a bit of it.
    """
    cdef Py_ssize_t row, entry, column, start, width = panel.shape[1]
    cdef size_t stride = panel.strides[0] // sizeof(float)
    cdef const float *source
    cdef float *total
    cdef float weight
    with nogil:
        for row in range(out.shape[0]):
            start, total = indptr[row], &out[row, 0]
            if width == PANEL_FLOATS and start < indices.shape[0]:
                vector.sum_rows(
                    &panel[0, 0], stride, &indices[start], &values[start],
                    indptr[row + 1] - start, indices.shape[0] - start, total,
                )
                continue
            for column in range(width):
                total[column] = 0
            for entry in range(start, indptr[row + 1]):
                source, weight = &panel[indices[entry], 0], values[entry]
                for column in range(width):
                    total[column] += weight * source[column]
