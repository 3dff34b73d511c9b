"""The user's callables and subclasses, and documents that are already cut."""

import re
import threading
from itertools import chain, repeat

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction import text as sklearn_text
from support import assert_finds, assert_identical, assert_matches, noise, prose, terms_of

import fastvec
from fastvec import CooccurrenceVectorizer, CountVectorizer, HashingVectorizer, config_context

each_class = pytest.mark.parametrize(
    "name", ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer"]
)


@pytest.mark.parametrize("cls", [CountVectorizer, HashingVectorizer, CooccurrenceVectorizer])
@pytest.mark.parametrize("role", ["preprocessor", "strip_accents", "tokenizer", "analyzer"])
def test_a_callable_runs_once_a_document_in_order_on_the_calling_thread(cls, role):
    def step(text):
        calls.append((text, threading.get_ident()))
        return text.split() if role in ("tokenizer", "analyzer") else text

    calls, documents = [], prose(1000)
    with config_context(num_threads=4):
        cls(lowercase=False, **{role: step}).fit_transform(iter(documents))
    assert calls == [(document, threading.get_ident()) for document in documents]


@pytest.mark.parametrize("role", ["preprocessor", "tokenizer", "analyzer"])
def test_a_callables_error_is_its_own_and_names_the_document(role):
    def step(text):
        return {"good": "good"}[text]

    with pytest.raises(KeyError, match="bad") as caught:
        CountVectorizer(**{role: step}).fit(["good"] * 5000 + ["bad"])
    assert caught.value.__notes__ == ["This happened in document 5000."]


@pytest.mark.parametrize("container", [list, tuple, iter, np.array, dict.fromkeys])
def test_an_analyzer_may_return_any_iterable(container):
    assert terms_of(["a b"], analyzer=lambda text: container(text.split())) == [{"a": 1, "b": 1}]


@pytest.mark.parametrize(
    "parameters",
    [
        {"analyzer": lambda record: [record["word"]]},
        {"preprocessor": lambda record: record["word"]},
        {"tokenizer": lambda record: [record["word"]], "lowercase": False},
        {"preprocessor": dict.values, "tokenizer": list},
    ],
    ids=lambda parameters: "+".join(parameters),
)
def test_the_users_first_step_may_take_any_object(parameters):
    assert terms_of([{"word": "aa"}, None], **parameters) == [{"aa": 1}, {}]


def polars_series(*arguments):
    return pytest.importorskip("polars").Series(*arguments)


ITEMS = {
    "missing values": lambda: ["aa", None, float("nan"), pd.NA, pd.NaT],
    "one column": lambda: np.array([["aa"], ["bb"]]),
    "one column of objects": lambda: np.array([["aa"], [None]], object),
    "NumPy strings": lambda: np.array(["aa", "bb"]),
    "masked": lambda: np.ma.masked_equal(np.array(["aa", "bb"]), "bb"),
    "records": lambda: np.array([("aa",), ("bb",)], [("text", object)]),
    "pandas numbers": lambda: pd.Series([1, 2]),
    "pandas nullable": lambda: pd.Series([1, None], dtype="Int64"),
    "pandas strings": lambda: pd.Series(["aa", None], dtype="string"),
    "pandas dates": lambda: pd.Series(pd.to_datetime(["2020-01-01", None])),
    "pandas index": lambda: pd.MultiIndex.from_tuples([("aa", 1), ("bb", 2)]),
    "polars strings": lambda: polars_series(["aa", None]),
    "polars lists": lambda: polars_series([["aa"], None]),
    "polars struct of one": lambda: polars_series([{"text": "aa"}, {"text": None}]),
    "polars struct of two": lambda: polars_series([{"id": 1, "text": "aa"}, None]),
}


@pytest.mark.parametrize("items", ITEMS)
@pytest.mark.parametrize("role", ["preprocessor", "tokenizer", "analyzer", "decode"])
@pytest.mark.filterwarnings("ignore:The parameter")
def test_a_callable_gets_each_item_as_scikit_learn_hands_it_over(items, role):
    def seen_by(cls):
        def step(item):
            seen.append((type(item), repr(item)))
            return ["aa"] if role in ("tokenizer", "analyzer") else "aa"

        seen, vectorizer = [], cls(lowercase=False)
        setattr(vectorizer, role, step)
        return vectorizer.fit_transform(ITEMS[items]()).toarray().tolist(), seen

    assert seen_by(CountVectorizer) == seen_by(sklearn_text.CountVectorizer)


def test_a_missing_value_is_empty_where_scikit_learn_has_no_result():
    documents = ["aa", None, np.nan]
    assert terms_of(documents, preprocessor=str.upper) == [{"AA": 1}, {}, {}]
    assert terms_of(documents, preprocessor=lambda text: text) == [{"aa": 1}, {}, {}]
    filled = terms_of(documents, preprocessor=lambda text: text or "missing")
    assert filled == [{"aa": 1}, {"missing": 1}, {}]


def test_a_column_of_arrow_structs_reaches_a_callable_as_dicts():
    column = pytest.importorskip("pyarrow").array([{"id": 1, "text": "aa"}, None])
    assert terms_of(column, preprocessor=lambda row: row["text"]) == [{"aa": 1}, {}]


@pytest.mark.parametrize("cls", [CountVectorizer, HashingVectorizer, CooccurrenceVectorizer])
@pytest.mark.parametrize("parameters", [{}, {"tokenizer": str.split}, {"analyzer": str.split}])
@pytest.mark.parametrize("bad", [7, b"\xff"], ids=["on the calling thread", "in a kernel"])
@pytest.mark.parametrize("progress", [False, True])
@pytest.mark.filterwarnings("ignore:The parameter")
def test_a_failed_call_closes_what_it_opened(cls, parameters, bad, progress):
    class Corpus:
        def __iter__(self):
            try:
                yield from chain(["aa"], [bad], repeat("bb cc"))
            finally:
                closed.append(True)

    closed = []
    with config_context(progress=progress), pytest.raises((TypeError, ValueError)) as caught:
        cls(**parameters).fit_transform(Corpus())
    assert caught.tb is not None  # Its frames still hold the iterator.
    assert closed


def test_a_failed_call_leaves_the_users_own_iterator_open():
    documents = (text for text in ["aa", 7, "bb"])
    with pytest.raises(TypeError):
        CountVectorizer().fit(documents)
    assert list(documents) == ["bb"]


@pytest.mark.parametrize("cls", [CountVectorizer, HashingVectorizer, CooccurrenceVectorizer])
@pytest.mark.parametrize("term", [1, b"aa", ("a", "b"), None], ids=repr)
def test_terms_are_strings(cls, term):
    with pytest.raises(TypeError, match="Terms are strings, but document 1"):
        cls(analyzer=list).fit_transform([["aa"], ["bb", term]])


@pytest.mark.parametrize("role", ["preprocessor", "tokenizer", "analyzer"])
def test_a_callable_that_returns_nothing_is_refused(role):
    with pytest.raises(TypeError, match="document 0"):
        CountVectorizer(**{role: lambda text: None}).fit(["aa"])


def test_an_analyzer_may_call_another_vectorizer_or_its_own():
    def analyzer(text):
        return [f"{text}{outer.transform([text[1:]]).nnz}"] if text else []

    outer = CountVectorizer(analyzer=analyzer, vocabulary=["b0", "ab1"])
    assert outer.transform(["ab", "b"]).toarray().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"lowercase": False, "ngram_range": (1, 2)},
        {"strip_accents": "unicode", "stop_words": ["a", "ab"], "ngram_range": (2, 3)},
        {"preprocessor": str.upper},
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("error")
def test_analyzer_tokens_skips_only_the_cutting(parameters):
    documents = [text.split(" ") for text in noise(0, 300, 20)]
    reference = sklearn_text.CountVectorizer(**parameters)
    preprocess, stop_words = reference.build_preprocessor(), reference.get_stop_words()

    def expected(tokens):
        return reference._word_ngrams([preprocess(token) for token in tokens], stop_words)

    assert_finds(documents, expected, analyzer="tokens", **parameters)
    analyze = CountVectorizer(analyzer="tokens", **parameters).build_analyzer()
    assert list(map(analyze, documents)) == list(map(expected, documents))


@pytest.mark.parametrize("document", ["aa bb", b"aa", 5, {"aa": 2}], ids=repr)
def test_analyzer_tokens_refuses_what_is_not_a_list(document):
    with pytest.raises(TypeError, match=r"Document 1 .* a list of strings"):
        CountVectorizer(analyzer="tokens").fit([["aa"], document])


def stemmed_analyzer(self):
    analyze = super(type(self), self).build_analyzer()
    return lambda document: (term[:3] for term in analyze(document))


OVERRIDES = {
    "build_analyzer": ("word", stemmed_analyzer),
    "build_tokenizer": ("word", lambda self: lambda text: text.split("a")),
    "build_preprocessor": ("word", lambda self: str.upper),
    "decode": ("char", lambda self, document: document[:9]),
    "get_stop_words": ("word", lambda self: {"the", "cat"}),
    "_word_ngrams": ("word", lambda self, tokens, stop_words=None: tokens[::2]),
    "_char_ngrams": ("char", lambda self, text: [text[:2]]),
    "_char_wb_ngrams": ("char_wb", lambda self, text: [text[-2:]]),
    "_white_spaces": ("char", re.compile("[aeiou]")),
}


@each_class
@pytest.mark.parametrize("method", OVERRIDES)
def test_overrides_are_honoured(name, method):
    analyzer, override = OVERRIDES[method]
    ours, theirs = (
        type("Mine", (getattr(module, name),), {method: override})(analyzer=analyzer)
        for module in (fastvec, sklearn_text)
    )
    assert_matches(ours.fit_transform(prose(30)), theirs.fit_transform(prose(30)))
    assert_matches(ours.transform(prose(9, seed=1)), theirs.transform(prose(9, seed=1)))


def test_an_override_in_a_base_class_after_ours_is_honoured():
    class Initials(sklearn_text.CountVectorizer):
        def build_analyzer(self):
            return lambda text: [text[0]]

    class Fast(CountVectorizer, Initials):
        pass

    assert Fast().fit(["word"]).vocabulary_ == {"w": 0}


def test_an_override_on_the_instance_is_honoured_until_it_is_deleted():
    vectorizer = CountVectorizer(vocabulary=["aa", "a"])
    before = vectorizer.transform(["aa"])
    vectorizer.build_tokenizer = lambda: list
    assert vectorizer.transform(["aa"]).toarray().tolist() == [[0, 2]]
    del vectorizer.build_tokenizer
    assert_identical(vectorizer.transform(["aa"]), before)


def test_an_override_may_depend_on_the_subclasss_own_state():
    class Clipped(CountVectorizer):
        def __init__(self, size=2):
            super().__init__(vocabulary=["ab", "abc"])
            self._size = size

        def build_preprocessor(self):
            size = self._size
            return lambda text: text[:size]

    vectorizer = Clipped()
    assert vectorizer.transform(["abcd"]).indices.tolist() == [0]
    vectorizer._size = 3
    assert vectorizer.transform(["abcd"]).indices.tolist() == [1]


@pytest.mark.parametrize("parameters", [{}, {"binary": True, "min_df": 2, "dtype": np.float32}])
def test_the_parent_of_tfidf_gives_counts(parameters):
    def counts(module):
        vectorizer = module.TfidfVectorizer(**parameters)
        fitted = super(module.TfidfVectorizer, vectorizer).fit_transform(prose(30))
        vectorizer.fit(prose(30))
        return (
            fitted,
            super(module.TfidfVectorizer, vectorizer).transform(prose(9, seed=1)),
            module.CountVectorizer.transform(vectorizer, prose(9, seed=1)),
        )

    for ours, theirs in zip(counts(fastvec), counts(sklearn_text), strict=True):
        assert_matches(ours, theirs)


@pytest.mark.parametrize("name", ["CountVectorizer", "TfidfVectorizer"])
def test_fit_reaches_an_override_of_fit_transform_where_scikit_learns_does(name):
    def terms(module):
        class FirstWords(getattr(module, name)):
            def fit_transform(self, documents, y=None):
                return super().fit_transform([text.split()[0] for text in documents])

        return FirstWords().fit(["red fox", "old dog"]).vocabulary_

    assert terms(fastvec) == terms(sklearn_text)


@pytest.mark.parametrize("cls", [CountVectorizer, fastvec.TfidfVectorizer])
@pytest.mark.parametrize("method", ["_count_vocab", "_limit_features", "_sort_features"])
@pytest.mark.parametrize("call", ["fit", "fit_transform", "partial_fit"])
def test_an_override_that_would_never_run_is_refused(cls, method, call):
    vectorizer = type("Mine", (cls,), {method: lambda *arguments: None})(vocabulary=["aa"])
    with pytest.raises(TypeError, match=f"Mine overrides .* {method}"):
        getattr(vectorizer, call)(["aa"])
    if method == "_count_vocab":
        with pytest.raises(TypeError, match=method):
            vectorizer.transform(["aa"])


@pytest.mark.parametrize("parameters", [{}, {"use_idf": False, "sublinear_tf": True, "norm": "l1"}])
def test_the_inner_transformer_can_be_read_but_not_changed(parameters):
    vectorizer = fastvec.TfidfVectorizer(**parameters)
    assert not hasattr(vectorizer, "_tfidf")
    weights, counts = (
        vectorizer.fit_transform(prose(30)),
        CountVectorizer().fit_transform(prose(30)),
    )
    assert_matches(weights, vectorizer._tfidf.transform(counts))
    with pytest.raises(AttributeError, match="own idf_"):
        vectorizer._tfidf.idf_ = np.ones(weights.shape[1])
    with pytest.raises(AttributeError, match="own idf_"):
        vectorizer._tfidf = sklearn_text.TfidfTransformer()
