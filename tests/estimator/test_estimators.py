"""What all five vectorizers share: the estimator protocol, and their state between calls."""

import copy
import gc
import os
import pickle
import pydoc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted
from support import assert_identical, assert_matches, prose, twin

from fastvec import (
    BM25Vectorizer,
    CooccurrenceVectorizer,
    CountVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
    Tokenizer,
)

LEARNERS = [CountVectorizer, TfidfVectorizer, BM25Vectorizer, CooccurrenceVectorizer]
ROW_MAKERS = [CountVectorizer, TfidfVectorizer, BM25Vectorizer, HashingVectorizer]
ALL = [*LEARNERS, HashingVectorizer]
REVIEWS, LABELS = ["not good", "good, not bad", "bad", "not bad"] * 3, [0, 1, 0, 1] * 3


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("cls", ROW_MAKERS)
def test_a_grid_search_over_a_pipeline(cls, routing):
    vectorizer = cls(n_features=64) if cls is HashingVectorizer else cls()
    pipeline = Pipeline([("text", vectorizer), ("model", RidgeClassifier(0.001))])
    grid = {"text__ngram_range": [(1, 1), (1, 2)], "text__stop_words": [["not"], None]}
    with sklearn.config_context(enable_metadata_routing=routing):
        search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(REVIEWS, LABELS)
    assert search.best_params_["text__stop_words"] is None
    assert search.predict(REVIEWS).tolist() == LABELS


@pytest.mark.parametrize("cls", ALL)
def test_documents_are_not_taken_for_metadata(cls):
    assert not [name for name in dir(cls) if name.endswith("_request") and name.startswith("set")]


@pytest.mark.parametrize("cls", ALL)
def test_the_last_step_of_a_pipeline(cls):
    pipeline = make_pipeline(cls())
    assert_identical(pipeline.fit_transform(REVIEWS), pipeline.transform(REVIEWS))


@pytest.mark.parametrize("column", ["text", ["text"], 1], ids=repr)
def test_a_column_transformer(column):
    table = pd.DataFrame({"stars": LABELS, "text": REVIEWS})
    transformer = make_column_transformer((TfidfVectorizer(), column), sparse_threshold=1)
    assert_identical(transformer.fit_transform(table), TfidfVectorizer().fit_transform(REVIEWS))
    names = [f"tfidfvectorizer__{word}" for word in ["bad", "good", "not"]]
    assert transformer.get_feature_names_out().tolist() == names


@pytest.mark.parametrize("cls", LEARNERS)
def test_a_clone_has_the_parameters_and_nothing_learned(cls):
    model = cls(max_features=2, stop_words=["not"]).fit(REVIEWS)
    check_is_fitted(model)
    fresh = clone(model)
    assert fresh.get_params() == model.get_params()
    assert not any(hasattr(fresh, name) for name in ["vocabulary_", "idf_", "term_counts_"])
    for use in [check_is_fitted, cls.get_feature_names_out, lambda v: v.transform(REVIEWS)]:
        with pytest.raises(NotFittedError):
            use(fresh)


@pytest.mark.parametrize("tokenizer", [None, Tokenizer(stemmer="english")], ids=repr)
@pytest.mark.parametrize("cls", ALL)
def test_copies_give_the_same_matrix(cls, tokenizer, tmp_path):
    model = cls(tokenizer=tokenizer).fit(prose(30))
    expected = model.transform(prose(40))
    joblib.dump(model, tmp_path / "model")
    for other in [
        pickle.loads(pickle.dumps(model)),
        pickle.loads(pickle.dumps(model, protocol=2)),
        joblib.load(tmp_path / "model", mmap_mode="r"),
        copy.copy(model),
        copy.deepcopy(model),
    ]:
        assert_identical(other.transform(prose(40)), expected)
        assert repr(other) == repr(model)


@pytest.mark.parametrize("cls", LEARNERS)
def test_a_model_keeps_no_term_that_it_pruned(cls):
    model = cls(max_features=1)
    model.fit_transform(["common common secret secretsecretsecretsecret"])
    pickled = pickle.dumps(model)
    assert b"common" in pickled
    assert b"secret" not in pickled


@pytest.mark.parametrize("cls", [*ALL, Tokenizer])
def test_the_default_pattern_stays_out_of_sight(cls):
    assert repr(cls()) == repr(clone(cls())) == f"{cls.__name__}()"
    for text in [pydoc.render_doc(cls), cls()._repr_html_()]:
        assert "\u0483" not in text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cls", ALL)
def test_the_default_pattern_is_never_called_unused(cls):
    for parameters in [{"tokenizer": str.split}, {"analyzer": str.split}]:
        pickle.loads(pickle.dumps(cls(**parameters))).fit(REVIEWS)
    with pytest.warns(UserWarning, match="'token_pattern' will not be used"):
        cls(tokenizer=str.split, token_pattern=r"\S+").fit(REVIEWS)


@pytest.mark.parametrize(
    "change",
    [
        {"lowercase": False},
        {"strip_accents": "ascii"},
        {"stop_words": "english"},
        {"token_pattern": r"\w"},
        {"ngram_range": (2, 2)},
        {"analyzer": "char"},
        {"preprocessor": str.upper},
        {"binary": True},
        {"dtype": np.float32},
        {"norm": "l1"},
        {"sublinear_tf": True},
        {"use_idf": False},
        {"min_df": 5},
        {"vocabulary": ["cat"]},
        {"n_features": 8},
        {"alternate_sign": False},
    ],
    ids=repr,
)
def test_a_parameter_changed_after_fit_acts_as_in_sklearn(change):
    for cls in [CountVectorizer, TfidfVectorizer, HashingVectorizer]:
        if change.keys() <= (ours := cls()).get_params().keys():
            theirs = twin(ours).fit(prose(30))
            ours.fit(prose(30)).transform(prose(30))
            found, expected = (v.set_params(**change).transform(prose(30)) for v in (ours, theirs))
            assert_matches(found, expected)


def test_a_list_of_stop_words_that_is_changed_in_place_takes_effect():
    vectorizer = HashingVectorizer(stop_words=["aa"])
    assert vectorizer.transform(["aa bb"]).nnz == 1
    vectorizer.stop_words.append("bb")
    assert vectorizer.transform(["aa bb"]).nnz == 0


@pytest.mark.parametrize("cls", LEARNERS)
def test_a_second_fit_forgets_the_first(cls):
    model = cls().fit(prose(30))
    model.transform(REVIEWS)
    assert_identical(model.fit(REVIEWS).transform(REVIEWS), cls().fit_transform(REVIEWS))


@pytest.mark.parametrize("bad", [[], ["?"], ["new words", 5], ["new words", b"ab \xff"]], ids=repr)
@pytest.mark.parametrize("cls", LEARNERS)
def test_a_failed_call_changes_nothing(cls, bad):
    model = cls().fit(REVIEWS)
    expected = model.transform(REVIEWS)
    for call in [model.fit, model.fit_transform, *[model.transform] * (len(bad) > 1)]:
        with pytest.raises((ValueError, TypeError)):
            call(bad)
        assert_identical(model.transform(REVIEWS), expected)


@pytest.mark.parametrize("cls", ROW_MAKERS)
def test_no_documents_give_no_rows(cls):
    model = cls().fit(REVIEWS)
    assert_identical(model.transform([]), model.transform(REVIEWS)[:0])


@pytest.mark.parametrize("cls", ROW_MAKERS)
def test_a_result_is_the_users_to_change(cls):
    model = cls().fit(REVIEWS)
    matrix, expected = model.transform(REVIEWS), model.transform(REVIEWS).copy()
    matrix.check_format()
    matrix.data[:], matrix.indices[:] = 0, 0
    matrix.eliminate_zeros()
    matrix.resize(2, 2)
    assert_identical(model.transform(REVIEWS), expected)


@pytest.mark.parametrize(
    "model",
    [
        TfidfVectorizer(ngram_range=(1, 2), stop_words="english"),
        HashingVectorizer(analyzer="char_wb"),
        BM25Vectorizer(tokenizer=Tokenizer(stemmer="english")),
    ],
    ids=lambda model: type(model).__name__,
)
def test_many_threads_can_serve_from_one_model(model):
    documents = prose(300)
    expected = model.fit_transform(documents)
    cold = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(8) as pool:
        for i, row in enumerate(pool.map(cold.transform, ([text] for text in documents))):
            assert_identical(row, expected[i : i + 1])


@pytest.mark.parametrize("cls", ALL)
def test_a_model_holds_no_documents_and_is_freed_at_once(cls):
    class Text(str):
        pass

    model, document = cls(), Text("some words")
    model.fit_transform([document])
    model.transform([document])
    references = weakref.ref(document), weakref.ref(model)
    gc.disable()
    try:
        del document
        assert references[0]() is None
        del model
        assert references[1]() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16])
def test_a_count_must_fit_the_dtype(dtype):
    most = np.iinfo(dtype).max
    for model in [CountVectorizer(), HashingVectorizer(norm=None, alternate_sign=False)]:
        model.set_params(dtype=dtype)
        assert model.fit_transform(["aa " * most] * 2).data.tolist() == [most] * 2
        with pytest.raises(ValueError, match=f"{most + 1} does not fit"):
            model.transform(["aa " * (most + 1)])


def test_a_count_that_is_not_in_the_result_need_not_fit():
    documents = ["cat " * 200 + "dog " * 199, "cat dog owl"]
    for model, expected in [
        (CountVectorizer(binary=True), [1] * 5),
        (CountVectorizer(max_df=1), [1]),
        (HashingVectorizer(n_features=1, norm=None), [1, -1]),  # Signs cancel.
    ]:
        assert model.set_params(dtype=np.int8).fit_transform(documents).data.tolist() == expected


@pytest.mark.skipif(
    sys.platform != "linux" or "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="needs Linux's counters, and the ordinary allocator",
)
@pytest.mark.parametrize(
    "model",
    [TfidfVectorizer(), HashingVectorizer(ngram_range=(1, 2))],
    ids=lambda model: type(model).__name__,
)
def test_many_small_models_do_not_grow_as_they_serve(model):
    def resident_after(documents):
        for each in models:
            for document in documents:
                each.transform([document])
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    documents = prose(1000)
    # So many that a few huge pages, which the system may add at any time, cannot decide it.
    models = [clone(model).fit(documents[:20]) for _ in range(80)]
    warm = resident_after([max(documents, key=len)])
    assert resident_after(documents) - warm < len(models) * 300_000
