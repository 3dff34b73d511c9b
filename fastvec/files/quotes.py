"""Finds a quote that never closes. DuckDB would drop every row from there on, and say nothing."""

import mmap
import os


def unclosed_quote(path: str, delimiter: str, *, backslash_escapes: bool) -> int | None:
    """The byte position of the quote that is still open at the end of the file, if one is."""
    if not os.path.getsize(path):
        return None
    cell_edges = tuple(
        f"{edge}{space}".encode() for edge in (delimiter, "\n") for space in ("", " ")
    )
    # An even run of quotes changes nothing. An odd run where a cell may start opens or closes one,
    # and any other odd run leaves none open, so the search can start at the end and stop there.
    toggles, last = 0, None
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = len(data)
        while end := data.rfind(b'"', 0, start) + 1:
            start = _run_start(data, end, b'"')
            if backslash_escapes and (start - _run_start(data, start, b"\\")) % 2:
                if (end - start) % 2 == 0:
                    break
            elif (end - start) % 2:
                if not (b"\n" + data[max(start - 5, 0) : start]).endswith(cell_edges):
                    break
                toggles, last = toggles + 1, start if last is None else last
    return last if toggles % 2 else None


def _run_start(data: mmap.mmap, end: int, byte: bytes) -> int:
    while end and data[end - 1] == byte[0]:
        end -= 1
    return end
