from hypothesis import given, settings
from hypothesis import strategies as st

from fastvec.files.lines import (
    blank_lines,
    count_lines,
    first_invalid_utf8,
    line_bounds,
    unify_line_ends,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([b"\n", b"\r", b"\r\n", b"a", b" ", b"b" * 70])).map(b"".join))
def test_lines_are_those_of_splitlines(text):
    expected = (text + b"\n").splitlines()
    unify_line_ends(data := bytearray(text + b"\n"))
    starts, ends = line_bounds(data, count_lines(data))
    assert [data[start:end] for start, end in zip(starts, ends, strict=True)] == expected
    assert blank_lines(data, starts, ends).tolist() == [not line.strip() for line in expected]


PIECES = [
    b"a",
    b"b" * 61,
    *map(str.encode, "é猫😀"),
    b"\xed\xa0\x80",
    b"\xc0\x80",
    b"\xf4\x90",
    b"\x80",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES[:5] * 5 + PIECES)).map(b"".join), st.integers(0, 2))
def test_invalid_utf8_is_found_where_python_finds_it(data, cut):
    data = data[: len(data) - cut]
    try:
        data.decode()
        expected = None
    except UnicodeDecodeError as error:
        expected = error.start
    assert first_invalid_utf8(data) == expected
