"""Parameters and dtypes. The counting itself is tested in matrix/test_windows.py."""

import numpy as np
import pytest

from fastvec import CooccurrenceVectorizer


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"window": 0}, "'window'"),
        ({"window": 1.5}, "'window'"),
        ({"direction": "up"}, "'direction'"),
        ({"weighting": "gaussian"}, "'weighting'"),
        ({"weighting": [1, 2]}, "one finite weight for each distance from 1 to window=5"),
        ({"window": 1, "weighting": [np.nan]}, "one finite weight"),
        ({"window": 1, "weighting": ["heavy"]}, "one finite weight"),
        ({"weighting": "harmonic", "dtype": np.int32}, "int32 cannot hold fractional weights"),
        ({"weighting": "linear", "dtype": int}, "fractional weights"),
        ({"window": 1, "weighting": [0.5], "dtype": np.uint8}, "fractional weights"),
        ({"min_count": 0}, "'min_count'"),
        ({"analyzer": "char"}, "'analyzer'"),
    ],
    ids=repr,
)
def test_bad_parameters_are_refused_before_and_after_fit(parameters, message):
    with pytest.raises(ValueError, match=message):
        CooccurrenceVectorizer(**parameters).fit(["a b"])
    with pytest.raises(ValueError, match=message):
        CooccurrenceVectorizer().fit(["a b"]).set_params(**parameters).transform(["a b"])


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"dtype": np.int8}, [0, 1, 1]),
        ({"dtype": bool, "weighting": "harmonic"}, [False, True, True]),
        ({"dtype": np.float32, "weighting": "harmonic"}, [0, 1, 0.5]),
        ({"dtype": np.uint16, "weighting": np.array([3.0, 2.0])}, [0, 3, 2]),
    ],
    ids=repr,
)
def test_dtypes(parameters, expected):
    matrix = CooccurrenceVectorizer(2, **parameters).fit_transform(["a b c"])
    assert (matrix.dtype, matrix.toarray()[0].tolist()) == (parameters["dtype"], expected)


@pytest.mark.parametrize(
    ("weight", "dtype"), [(128, np.int8), (-1, np.uint8), (2.0**63, np.int64), (1e39, np.float32)]
)
def test_a_sum_that_does_not_fit_is_refused(weight, dtype):
    with pytest.raises(ValueError, match=f"does not fit dtype={np.dtype(dtype).name}"):
        CooccurrenceVectorizer(1, [weight], dtype=dtype).fit_transform(["a b"])


def test_sums_are_kept_in_64_bits():
    matrix = CooccurrenceVectorizer(1, [2**31], dtype=np.int64).fit_transform(["a b"] * 3)
    assert matrix.data.tolist() == [3 * 2**31] * 2


def test_no_documents_give_an_empty_square():
    matrix = CooccurrenceVectorizer().fit(["a b"]).transform([])
    assert (matrix.shape, matrix.nnz) == ((2, 2), 0)


def test_a_fixed_vocabulary_needs_no_fit():
    model = CooccurrenceVectorizer(vocabulary=["b", "a"], direction="right")
    assert model.transform(["a b"]).toarray().tolist() == [[0, 0], [1, 0]]


def test_weights_that_are_changed_in_place_take_effect():
    model = CooccurrenceVectorizer(1, [1.0]).fit(["a b"])
    assert model.transform(["a b"])[0, 1] == 1
    model.weighting[0] = 5
    assert model.transform(["a b"])[0, 1] == 5


def test_a_reach_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="limit of 100,000 positions"):
        CooccurrenceVectorizer(10**6).fit_transform(["a " * 200_000])


@pytest.mark.parametrize("entry", ["new york", "don't"])
def test_a_vocabulary_entry_that_no_token_can_equal_gives_a_warning(entry):
    with pytest.warns(UserWarning, match=f"No token can equal {entry!r}"):
        CooccurrenceVectorizer(vocabulary=["new", "absent", entry]).fit(["new york, don't"])
