"""Text to test on, and ways to compare results."""

import random
import sys
import time
import traceback
import warnings
from collections import Counter
from contextlib import contextmanager
from functools import cache
from itertools import accumulate, pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import strategies as st
from sklearn.feature_extraction import text as sklearn_text

import fastvec
from fastvec._runtime import threads
from fastvec._tokens import patterns
from fastvec._tokens.token_rules import TokenRules

SKLEARN_PATTERN = r"(?u)\b\w\w+\b"

# Each stands for a kind of character that has its own way through the kernels.
AWKWARD = [
    *"aabbcABZ019_-+#.'|",
    *"     \t\n\r\x00\x1c\x7f\x85\xa0\u2003\u3000",
    *"éÉßÿµª²½",  # One byte in a str, two in UTF-8.
    *"ΣΣσςΑΟόϲ\u0345\u00ad",  # Final sigma, and what it looks past.
    *"İıſ\u212aẞȺǅ",  # Lowercasing changes their length, or is not the inverse of upper.
    *"яЖйиї",
    *"\u0301\u0306\u0307\u0308\u0323\u0327\u0315\u0338\u200c\u200d\ufe0f",
    *"कि्\u093c\u0958אָبَأ",
    *"猫天かが\u3099ｶﾞน้ำ각\u1100\u1161\u11a8",
    *"ﬁ™…\ufdfa¨𝚺",  # Compatibility forms.
    *"😀𐐀𠀀",
    "\ud800",
    "\udfff",
]
WORDS = ["the", "and", "The", "cat", "cats", "dog", "running", "café", "ΟΔΟΣ", "x-ray", "mp3"]

_pieces = st.one_of(
    st.lists(st.sampled_from(AWKWARD), max_size=24).map("".join),
    st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join),
    st.text(max_size=8),
)
texts = st.tuples(_pieces, _pieces).map(" ".join) | _pieces
corpora = st.lists(texts, min_size=1, max_size=6)


def noise(seed, count, length=40, characters=AWKWARD):
    """Documents that each use a few characters, so that every width of `str` comes up."""
    rng = random.Random(seed)
    return [
        "".join(
            rng.choices([*rng.choices(characters, k=rng.randint(1, 8)), *"ab "], k=size),
        )
        for size in rng.choices(range(length + 1), k=count)
    ]


@cache
def _prose(count, terms, seed):
    rng = random.Random(seed)
    scripts = ["abcdefghijklmnopqrstuvwxyzAE"] * 7 + ["aeéöñst", "абвгдеЖ", "天下雨猫𠀀"]
    words = WORDS + [
        "".join(rng.choices(rng.choice(scripts), k=rng.choice([1, 2, 3, 4, 5, 6, 8, 11, 16, 19])))
        for _ in range(terms)
    ]
    zipf = list(accumulate(1 / rank for rank in range(2, len(words) + 2)))
    return [
        " ".join(rng.choices(words, cum_weights=zipf, k=size))
        for size in rng.choices([0, 1, 5, 10, 20, 40, 150], k=count)
    ]


def prose(count, terms=2000, seed=0):
    """Documents of about 200 characters on average, with word frequencies like a language's."""
    return list(_prose(count, terms, seed))


def rows_of(matrix, vectorizer):
    """Each row of counts as a Counter of terms."""
    terms, counts = vectorizer.get_feature_names_out()[matrix.indices], matrix.data.tolist()
    return [
        Counter(dict(zip(terms[start:stop], counts[start:stop], strict=True)))
        for start, stop in pairwise(matrix.indptr.tolist())
    ]


def terms_of(documents, **parameters):
    """The terms that `CountVectorizer` finds in each document."""
    vectorizer = fastvec.CountVectorizer(**parameters)
    try:
        return rows_of(vectorizer.fit_transform(documents), vectorizer)
    except ValueError as error:
        if "empty vocabulary" not in str(error):
            raise
        return [Counter() for _ in documents]


def by_re():
    """While this lasts, a `Tokenizer` runs in Python, which shares no code with the kernels."""
    return mock.patch.object(TokenRules, "tokenize", property(lambda rules: rules.by_re))


def assert_finds(documents, analyze, **parameters):
    """`CountVectorizer` finds in each document the terms that `analyze` does."""
    rows = terms_of(documents, **parameters)
    with by_re():
        truth = [Counter(analyze(document)) for document in documents]
    for document, found, expected in zip(documents, rows, truth, strict=True):
        same = dict(found) == dict(expected)
        assert same, ascii((parameters, document[:200], found - expected, expected - found))[:2000]


def assert_finds_as_sklearn(documents, **parameters):
    analyze = twin(fastvec.CountVectorizer(**parameters)).build_analyzer()
    assert_finds(documents, analyze, **parameters)


def runs_in_kernels(vectorizer):
    """Whether a string goes from the user's list to the matrix with no Python step."""
    return vectorizer._analysis().takes_str


def twin(vectorizer):
    """scikit-learn's vectorizer with the same parameters."""
    parameters = vectorizer.get_params(deep=False)
    assert (parameters.pop("tf", None), parameters.pop("idf", None)) == (None, None)
    if parameters["analyzer"] != "word" and parameters["token_pattern"] is patterns.WORDS:
        del parameters["token_pattern"]  # Or it would warn that the pattern is unused.
    return getattr(sklearn_text, type(vectorizer).__name__)(**parameters)


def assert_well_formed(matrix):
    """Checked from the arrays, because the matrix is told that it is sorted."""
    assert matrix.format == "csr"
    assert matrix.indices.dtype == matrix.indptr.dtype
    assert (matrix.indptr[0], len(matrix.indptr)) == (0, matrix.shape[0] + 1)
    assert matrix.indptr[-1] == len(matrix.indices) == len(matrix.data)
    assert ((matrix.indices >= 0) & (matrix.indices < matrix.shape[1])).all()
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int64), np.diff(matrix.indptr))
    assert (np.diff(rows * matrix.shape[1] + matrix.indices) > 0).all()


def _assert_same_layout(ours, expected):
    assert_well_formed(ours)
    assert (type(ours), ours.shape, ours.dtype) == (type(expected), expected.shape, expected.dtype)
    np.testing.assert_array_equal(ours.indptr, expected.indptr)
    np.testing.assert_array_equal(ours.indices, expected.indices)


def assert_identical(ours, expected):
    _assert_same_layout(ours, expected)
    same_bits = ours.data.tobytes() == expected.data.tobytes()
    assert same_bits


def assert_matches(ours, theirs):
    """As scikit-learn's matrix: counts equal, floats to rounding, and the same zeros stored."""
    theirs = theirs.sorted_indices()
    _assert_same_layout(ours, theirs)
    assert ours.indices.dtype == theirs.indices.dtype
    if ours.dtype.kind == "f":
        rounding = 1e-5 if ours.dtype == np.float32 else 1e-12
        np.testing.assert_allclose(ours.data, theirs.data, rtol=rounding)
    else:
        np.testing.assert_array_equal(ours.data, theirs.data)


def outcome(call, *arguments):
    """What a call returns or raises, and the warnings that it gives."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = call(*arguments)
        except Exception as error:
            result = error
    return result, {(warning.category, str(warning.message)) for warning in caught}


def helper_threads():
    """How many threads are working for a call, or waiting to."""
    return sum(
        any(frame.f_code is threads._Worker._run.__code__ for frame, _ in traceback.walk_stack(top))
        for top in sys._current_frames().values()
    )


@contextmanager
def no_thread_left_over():
    before = helper_threads()
    yield
    for _ in range(2000):  # A helper's last instructions may come just after its call returns.
        if helper_threads() <= before:
            return
        time.sleep(0.01)
    raise AssertionError("A thread outlived its call.")


def skip_without_packages(example):
    """Skip where an example needs a package that is missing or broken on some platform."""
    if 'stemmer="' in example:
        pytest.importorskip("Stemmer")
    for module in ("distributed", "gensim", "onnxruntime", "polars", "skl2onnx"):
        if module in example:
            pytest.importorskip(module, exc_type=ImportError)
