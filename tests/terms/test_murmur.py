import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils import murmurhash3_32
from support import assert_matches, twin

from fastvec import HashingVectorizer, murmur3


@given(st.lists(st.text() | st.binary()), st.integers(0, 2**32 - 1))
def test_hashes_are_sklearns(tokens, seed):
    expected = [murmurhash3_32(token, np.uint32(seed)) for token in tokens]
    assert [murmur3(token, seed) for token in tokens] == expected
    assert murmur3(tokens, seed).tolist() == expected


def test_bytes_of_every_length():
    tokens = [random.Random(size).randbytes(size) for size in range(70)]
    assert murmur3(tokens).tolist() == list(map(murmurhash3_32, tokens))


def test_one_token_gives_an_int_and_several_an_array():
    for token in ["owl", b"owl", bytearray(b"owl"), memoryview(b"owl"), np.str_("owl")]:
        assert (type(murmur3(token)), murmur3(token)) == (int, -204345903)
    for tokens in [["owl"], ("owl",), iter([b"owl"]), np.array(["owl"])]:
        hashes = murmur3(tokens)
        assert (hashes.dtype, hashes.tolist()) == (np.int32, [-204345903])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((5,), TypeError, "takes str or bytes"),
        ((["a", None],), TypeError, "Token 1"),
        (("\ud800",), UnicodeEncodeError, "surrogates"),
        (("a", -1), ValueError, "seed"),
        (("a", 2**32), ValueError, "seed"),
        (("a", 1.5), TypeError, "integer"),
    ],
    ids=ascii,
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        murmur3(*arguments)


@pytest.mark.parametrize("alternate_sign", [True, False])
@pytest.mark.parametrize("n_features", [1, 2, 3, 1000, 2**20, 2**30, 2**30 + 1, 2**31 - 2])
def test_columns_are_sklearns(n_features, alternate_sign):
    rng = random.Random(0)
    documents = [
        ["".join(rng.choices("abcdefg\x00é퟿", k=size)) for _ in range(30)] for size in range(40)
    ]
    documents.append(["akqlrggi"])
    ours = HashingVectorizer(
        analyzer=list, n_features=n_features, alternate_sign=alternate_sign, norm=None
    )
    assert_matches(ours.transform(documents), twin(ours).transform(documents))
