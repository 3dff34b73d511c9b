from hypothesis import given, settings
from hypothesis import strategies as st

from fastvec.files.lines import first_invalid_utf8, line_bounds


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([b"\n", b"\r", b"\r\n", b"a", b"\0", b"b" * 70])).map(b"".join))
def test_lines_are_those_of_splitlines(data):
    starts, ends = line_bounds(data)
    assert [data[start:end] for start, end in zip(starts, ends, strict=True)] == data.splitlines()
    assert starts.flags.c_contiguous
    assert ends.flags.c_contiguous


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
