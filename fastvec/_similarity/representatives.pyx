"""The step of de-duplication that goes through the rows in order."""

from libc.stdint cimport int32_t, int64_t, uint8_t


def settle(
    const int32_t[::1] queries,
    const int32_t[::1] counts,
    const int32_t[::1] others,
    Py_ssize_t k,
    int64_t[::1] representatives,
    uint8_t[::1] standing,
):
    """Join each query to its best hit that is still `standing`, and clear its own mark if it joins.

    Return how many queries and hits that took. It stops at a query whose `k` hits have all joined
    other rows since the search, because a further hit may stand.
    """
    cdef Py_ssize_t done = 0, start = 0, hit
    while done < counts.shape[0]:
        for hit in range(start, start + counts[done]):
            if standing[others[hit]]:
                representatives[queries[done]], standing[queries[done]] = others[hit], False
                break
        else:
            if counts[done] == k:
                break
        start += counts[done]
        done += 1
    return done, start
