"""The same parameters give what scikit-learn gives: matrices, attributes, warnings and errors."""

import inspect
import re
from functools import partial

import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import text as sklearn_text
from support import (
    SKLEARN_PATTERN,
    WORDS,
    assert_identical,
    assert_matches,
    corpora,
    noise,
    outcome,
    prose,
    terms_of,
    twin,
)

import fastvec
from fastvec import CountVectorizer, HashingVectorizer, TfidfVectorizer
from fastvec._tokens import patterns

CLASSES = [CountVectorizer, TfidfVectorizer, HashingVectorizer]
ANALYZERS = ["word", "char", "char_wb", str.split]


def choices(**options):
    """Any mix of these parameters, the rest being left at their defaults."""
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in options.items()})


TEXT = choices(
    lowercase=[False, True],
    strip_accents=["ascii", "unicode", None, str.swapcase],
    preprocessor=[None, None, str.upper],
    tokenizer=[None, None, str.split, partial(re.split, "[ -]")],
    stop_words=["english", ["the", "cat", "a"], ["The", "x-ray"], []],
    token_pattern=[SKLEARN_PATTERN, r"\b\w+\b", r"\S+", r"[^|]+", r"\w+|\S", r"(\w)\w", r"\w*"],
    ngram_range=[(1, 2), (2, 2), (1, 3), (3, 5), (0, 1), (0, 2)],
    binary=[True, False],
    dtype=[np.float32, np.float64, np.int32, np.int64, bool, float],
)
PRUNING = choices(
    min_df=[1, 1, 2, 0.0, 0.3],
    max_df=[1.0, 1.0, 0.8, 1, 3],
    vocabulary=[None, None, None, WORDS, {"cat": 1, "a": 0, " a": 2}, {"dog", "the cat", "at"}],
)
OWN = {
    CountVectorizer: [PRUNING],
    TfidfVectorizer: [
        PRUNING,
        choices(norm=["l1", None], use_idf=[False], smooth_idf=[False], sublinear_tf=[True]),
    ],
    HashingVectorizer: [
        choices(n_features=[1, 2, 7, 1000, 2**31 - 2], norm=["l1", None], alternate_sign=[False])
    ],
}


def assert_agree(ours, theirs, method, documents):
    """Returns whether the call succeeded."""
    found, our_warnings = outcome(getattr(ours, method), documents)
    expected, their_warnings = outcome(getattr(theirs, method), documents)
    if isinstance(expected, Exception):
        assert isinstance(found, type(expected))
        return False
    if isinstance(found, Exception):
        raise found
    if ours.token_pattern is patterns.WORDS:
        their_warnings = {w for w in their_warnings if "'token_pattern' will not" not in w[1]}
    assert our_warnings == their_warnings
    assert_matches(found, expected)
    return True


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("analyzer", ANALYZERS, ids=["word", "char", "char_wb", "callable"])
@pytest.mark.parametrize("cls", CLASSES)
@given(data=st.data(), documents=corpora, others=corpora)
def test_any_parameters_on_any_text(cls, analyzer, data, documents, others):
    ours = cls(analyzer=analyzer)
    for strategy in [TEXT, *OWN[cls]]:
        ours.set_params(**data.draw(strategy))
    theirs = twin(ours)
    if not assert_agree(ours, theirs, "fit_transform", documents):
        return
    assert_agree(ours, theirs, "transform", others)
    assert_identical(ours.fit_transform(documents), ours.fit(documents).transform(documents))
    if cls is not HashingVectorizer:
        assert ours.vocabulary_ == theirs.vocabulary_
        assert ours.fixed_vocabulary_ == theirs.fixed_vocabulary_
        names = ours.get_feature_names_out()
        assert (names.dtype, list(names)) == (object, list(theirs.get_feature_names_out()))
    assert hasattr(ours, "idf_") == hasattr(theirs, "idf_")
    if hasattr(theirs, "idf_"):
        assert ours.idf_.dtype == theirs.idf_.dtype
        np.testing.assert_allclose(ours.idf_, theirs.idf_, rtol=4 * np.finfo(ours.idf_.dtype).eps)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"ngram_range": (1, 2), "stop_words": "english", "strip_accents": "unicode"},
        {"analyzer": "char_wb", "ngram_range": (2, 3)},
        {"analyzer": "char", "ngram_range": (3, 3), "dtype": np.float32},
        {"tokenizer": str.split},
    ],
    ids=repr,
)
@pytest.mark.parametrize("cls", CLASSES)
def test_a_corpus_of_many_chunks(cls, parameters):
    ours = cls(**parameters, **({} if cls is HashingVectorizer else {"min_df": 2, "max_df": 0.5}))
    theirs = twin(ours)
    with fastvec.config_context(num_threads=2):
        assert assert_agree(ours, theirs, "fit_transform", prose(500))
        assert assert_agree(ours, theirs, "transform", prose(200, seed=1))


def test_the_default_pattern_gives_sklearns_tokens_where_there_are_no_marks():
    marks = re.compile(f"[{patterns.MARKS}{patterns.JOINERS}]")
    documents = [document for document in noise(0, 2000) if not marks.search(document.lower())]
    assert len(documents) > 500
    ours, theirs = CountVectorizer(), sklearn_text.CountVectorizer()
    assert_matches(ours.fit_transform(documents), theirs.fit_transform(documents))
    assert ours.vocabulary_ == theirs.vocabulary_


def test_sklearns_pattern_means_what_re_says():
    assert terms_of(["किताब कमल"], token_pattern=SKLEARN_PATTERN) == [{"कमल": 1}]


@pytest.mark.parametrize("limit", [1, 7, 100, 1000, 10**6])
@pytest.mark.parametrize(
    "parameters", [{}, {"binary": True}, {"dtype": bool}, {"min_df": 2, "max_df": 0.2}], ids=repr
)
def test_max_features_keeps_the_commonest_terms_and_then_the_first(limit, parameters):
    documents = prose(150)
    everything = twin(CountVectorizer(**parameters))
    totals = np.ravel(everything.fit_transform(documents).sum(axis=0))
    ranked = sorted(zip(-totals, everything.get_feature_names_out(), strict=True))
    kept = sorted(term for _, term in ranked[:limit])
    ours = CountVectorizer(max_features=limit, **parameters)
    expected = twin(CountVectorizer(vocabulary=kept, **parameters)).transform(documents)
    assert_matches(ours.fit_transform(documents), expected)
    assert list(ours.get_feature_names_out()) == kept


@pytest.mark.parametrize(
    "dtype",
    [np.int8, np.uint8, np.uint64, np.longdouble, np.float16, "f4", int, None, str, object, "nil"],
    ids=repr,
)
@pytest.mark.parametrize(
    "make",
    [CountVectorizer, TfidfVectorizer, partial(HashingVectorizer, alternate_sign=False, norm=None)],
    ids=["count", "tfidf", "hashing"],
)
def test_unusual_dtypes(make, dtype):
    ours = make(dtype=dtype)
    found, _ = outcome(ours.fit_transform, ["aa bb aa", "bb cc"])
    expected, _ = outcome(twin(ours).fit_transform, ["aa bb aa", "bb cc"])
    if isinstance(expected, Exception):
        assert isinstance(found, TypeError | ValueError)
    else:
        assert_matches(found, expected)


@pytest.mark.parametrize(
    "parameters",
    [
        {"ngram_range": (2, 1)},
        {"ngram_range": [1, 2]},
        {"ngram_range": (1, 2, 3)},
        {"ngram_range": (1, 2.0)},
        {"analyzer": "words"},
        {"stop_words": "french"},
        {"stop_words": {"the"}},
        {"strip_accents": "all"},
        {"token_pattern": "("},
        {"token_pattern": "(a)(b)"},
        {"token_pattern": None},
        {"input": "file"},
        {"input": "filename"},
        {"lowercase": "yes"},
        {"preprocessor": len},
        {"tokenizer": len},
        {"min_df": 0},
        {"min_df": 3},
        {"min_df": 2, "max_df": 1},
        {"max_df": 0.1, "min_df": 0.0},
        {"max_features": 0},
        {"vocabulary": []},
        {"vocabulary": ["aa", "aa"]},
        {"vocabulary": {"aa": 1}},
        {"stop_words": ["aa", "bb", "cc"]},
        {"norm": "max"},
    ],
    ids=repr,
)
def test_bad_parameters_raise_the_same_kind_of_error(parameters):
    ours = TfidfVectorizer(**parameters)
    assert not assert_agree(ours, twin(ours), "fit_transform", ["aa bb", "bb cc"])


@pytest.mark.parametrize("documents", ["aa bb", ["aa", 1], [b"\xff"], [["aa"]], 5, None], ids=repr)
@pytest.mark.parametrize("cls", CLASSES)
def test_bad_documents_raise_the_same_kind_of_error(cls, documents):
    assert not assert_agree(cls(), twin(cls()), "fit_transform", documents)


@pytest.mark.parametrize("parameters", [{}, {"vocabulary": ["aa"]}], ids=repr)
@pytest.mark.parametrize("cls", [CountVectorizer, TfidfVectorizer])
def test_nothing_learned(cls, parameters):
    works = cls is CountVectorizer and bool(parameters)
    for method, documents in [("transform", ["aa"]), ("fit_transform", [])]:
        assert assert_agree(cls(**parameters), twin(cls(**parameters)), method, documents) == works


@pytest.mark.parametrize("norm", ["l2", None])
def test_an_infinite_idf_never_becomes_nan(norm):
    ours = TfidfVectorizer(vocabulary=["aa", "bb"], smooth_idf=False, norm=norm)
    theirs = twin(ours)
    assert assert_agree(ours, theirs, "fit_transform", ["aa"])
    assert assert_agree(ours, theirs, "transform", ["aa bb"]) == (norm is None)


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="an older scikit-learn")
@pytest.mark.parametrize("cls", CLASSES)
def test_the_sparse_type_follows_sklearns_setting(cls):
    ours, theirs = cls().fit(["aa bb"]), twin(cls()).fit(["aa bb"])
    for interface in ["sparray", "spmatrix"]:
        with sklearn.config_context(sparse_interface=interface):
            assert assert_agree(ours, theirs, "transform", ["aa"])
            assert assert_agree(ours, theirs, "fit_transform", ["aa bb"])


@pytest.mark.parametrize("cls", CLASSES)
def test_the_parameters_and_their_defaults(cls):
    base = getattr(sklearn_text, cls.__name__)
    extra = {"tf": None, "idf": None} if cls is TfidfVectorizer else {}
    assert cls().get_params() == base().get_params() | extra | {"token_pattern": patterns.WORDS}
    assert issubclass(cls, base)
    assert issubclass(TfidfVectorizer, CountVectorizer)


def test_changing_the_import_line_is_enough():
    assert set(sklearn_text.__all__) <= set(fastvec.__all__)
    for name in fastvec.__all__:
        assert getattr(fastvec, name) is not None
    for cls in CLASSES:
        for method in ["fit", "transform", "fit_transform"]:
            ours, theirs = getattr(cls, method), getattr(type(twin(cls())), method)
            assert [*inspect.signature(ours).parameters] == [*inspect.signature(theirs).parameters]


def test_inverse_transform():
    documents, ours = prose(20), CountVectorizer(min_df=2)
    matrix = ours.fit_transform(documents)
    expected = twin(ours).fit(documents).inverse_transform(matrix)
    assert list(map(list, ours.inverse_transform(matrix))) == list(map(list, expected))


@pytest.mark.parametrize("form", ["tocsr", "tocoo", "toarray"])
def test_inverse_transform_names_the_cells_that_are_not_zero(form):
    documents = ["red fox", "", "old red dog"]
    theirs = sklearn_text.TfidfVectorizer()
    matrix = theirs.fit_transform(documents)  # Its indices are not sorted.
    matrix.data[0] = 0
    expected = theirs.inverse_transform(getattr(matrix, form)())
    found = fastvec.TfidfVectorizer().fit(documents).inverse_transform(getattr(matrix, form)())
    assert [(a.dtype, a.tolist()) for a in found] == [(a.dtype, a.tolist()) for a in expected]
    assert matrix.nnz == 5


@pytest.mark.parametrize("norm", [None, "l2"])
def test_hashing_refuses_a_dtype_that_scipy_lacks(norm):
    with pytest.raises(ValueError, match="float16"):
        fastvec.HashingVectorizer(dtype=np.float16, norm=norm).transform(["aa"])
