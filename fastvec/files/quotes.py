"""Finds where delimited text can be cut: at a line end outside quotes."""

_QUOTE, _BACKSLASH = b'"\\'


def end_of_records(data: bytes, delimiter: str, *, backslash_escapes: bool) -> int:
    """The length of the whole records in `data`, which starts at a record and ends a line."""
    # DuckDB lets one space stand before an opening quote.
    edges = tuple(f"{edge}{space}".encode() for edge in (delimiter, "\n") for space in ("", " "))
    end = len(data)
    while (quote := _open_quote(data, end, edges, backslash_escapes)) is not None:
        end = data.rfind(b"\n", 0, quote) + 1
    return end


def _open_quote(data: bytes, start: int, edges: tuple[bytes, ...], escapes: bool) -> int | None:
    """The position of the quote that is open at `start`, if one is.

    An even run of quotes changes nothing. An odd run where a cell may begin opens or closes one,
    and any other odd run leaves none open, so the search goes backwards and stops there.
    """
    toggles = []
    while end := data.rfind(_QUOTE, 0, start) + 1:
        start = _run_start(data, end, _QUOTE)
        is_escaped = escapes and (start - _run_start(data, start, _BACKSLASH)) % 2
        if (end - start - is_escaped) % 2:
            if not (b"\n" + data[max(start - 5, 0) : start]).endswith(edges):
                break
            toggles.append(start)
    return toggles[0] if len(toggles) % 2 else None


def _run_start(data: bytes, end: int, byte: int) -> int:
    while end and data[end - 1] == byte:
        end -= 1
    return end
