from hypothesis import given, settings
from hypothesis import strategies as st

from fastvec._kernels.lines import line_bounds


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([b"\n", b"\r", b"\r\n", b"a", b"\0", b"b" * 70])).map(b"".join))
def test_lines_are_those_of_splitlines(data):
    starts, ends = line_bounds(data)
    assert [data[start:end] for start, end in zip(starts, ends, strict=True)] == data.splitlines()
    assert starts.flags.c_contiguous
    assert ends.flags.c_contiguous
