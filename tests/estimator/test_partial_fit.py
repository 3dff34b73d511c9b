import copy
import pickle
import re
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from itertools import chain
from operator import methodcaller

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from splitting import corpus, learned, parts, vectorizers

from fastvec import CountVectorizer, TfidfVectorizer, Tokenizer, load, save
from fastvec._estimator import state

TEXTS = ["red fox red", "old fox", "old dog"]
PATTERNS = r"\w+", "[a-f]+"


def counts(model):
    return dict(zip(model.get_feature_names_out(), model.term_counts_, strict=True))


@given(vectorizers, parts, st.randoms(use_true_random=False))
def test_any_batching_equals_one_fit(vectorizer, batches, random):
    documents, model = list(chain(*batches)), clone(vectorizer)
    for batch in batches:
        model.partial_fit(random.choice([list, iter, partial(pd.Series, dtype=str)])(batch))
        if random.random() < 0.2:
            learned(lambda model=model: model, [])
        if random.random() < 0.2:
            model = pickle.loads(pickle.dumps(model))
    expected = learned(lambda: clone(vectorizer).fit(documents), documents)
    assert learned(lambda: model, documents) == expected


@given(vectorizers, parts, st.randoms(use_true_random=False))
def test_any_merge_order_equals_one_fit(vectorizer, batches, random):
    documents = list(chain(*batches))
    models = [clone(vectorizer).partial_fit(b[:1]).partial_fit(b[1:]) for b in batches]
    while len(models) > 1:
        random.shuffle(models)
        models.append(models.pop().merge(models.pop()))
    expected = learned(lambda: clone(vectorizer).fit(documents), documents)
    assert learned(lambda: models[0], documents) == expected


def test_many_small_calls_equal_one_fit():
    documents, model, batch = corpus(500), TfidfVectorizer(min_df=2), []
    for start in range(0, 500, 5):
        batch[:] = documents[start : start + 5]  # Callers reuse their lists.
        model.partial_fit(batch)
    expected = learned(lambda: clone(model).fit(documents), documents)
    assert learned(lambda: model, documents) == expected


@pytest.mark.parametrize("counted", [False, True])
def test_an_interrupt_leaves_the_old_counts_or_the_new(monkeypatch, counted):
    model, absorb = CountVectorizer().fit(["aa"]), state.absorb

    def interrupted(*arguments):
        if counted:
            absorb(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(state, "absorb", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.merge(CountVectorizer().fit(["aa bb"]))
    assert counts(model) == ({"aa": 2, "bb": 1} if counted else {"aa": 1})


@pytest.mark.parametrize("earlier", [[], ["aa"]])
def test_the_terms_of_a_small_batch_that_failed_are_taken_back(earlier):
    words = [f"word{number:0{number % 30}}" for number in range(5000)]
    model = CountVectorizer().partial_fit(earlier)
    with pytest.raises(UnicodeDecodeError):
        model.partial_fit([*words, b"\xff"])
    model.partial_fit(words[::7])
    assert counts(model) == dict.fromkeys([*earlier, *words[::7]], 1)


@pytest.mark.parametrize(
    ("analyzer", "unit", "container"),
    [("char", "x", list), ("word", "xx ", tuple), ("char_wb", "x", np.array)],
)
def test_a_document_past_a_limit_fails_in_its_own_call(analyzer, unit, container):
    model = CountVectorizer(analyzer=analyzer, ngram_range=(1, 1001)).partial_fit(["aa"])
    before = counts(model)
    with pytest.raises(ValueError, match=r"1,?000"):
        model.partial_fit(container([unit * 1002]))
    assert counts(model) == before
    assert counts(model.partial_fit(["aa"])) == {term: 2 * n for term, n in before.items()}


def test_pruning_and_its_errors_wait_until_the_model_is_used():
    model = CountVectorizer(min_df=2).partial_fit(TEXTS[:1])
    with pytest.raises(ValueError, match="max_df corresponds"):
        model.transform(TEXTS)
    assert counts(model.partial_fit(TEXTS[1:])) == {"fox": 2, "old": 2}
    assert counts(model.set_params(min_df=1)) == {"dog": 1, "fox": 2, "old": 2, "red": 2}
    with pytest.raises(ValueError, match="'max_features' parameter"):
        model.set_params(max_features=0).transform(TEXTS)


def test_a_fit_that_pruned_nothing_can_be_continued():
    assert counts(CountVectorizer().fit(["aa bb"]).partial_fit(["bb"])) == {"aa": 1, "bb": 2}


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda m: clone(m).merge(m)])
def test_copies_and_merged_models_learn_apart(duplicate):
    model = CountVectorizer().partial_fit(["aa"]).partial_fit(["aa"])
    assert counts(duplicate(model).partial_fit(["bb"])) == {"aa": 2, "bb": 1}
    assert counts(model) == {"aa": 2}


@pytest.mark.parametrize("method", ["fit", "fit_transform", "partial_fit"])
@pytest.mark.parametrize("bad", [7, b"\xff"])
@pytest.mark.parametrize("size", [1, 2000])
def test_a_failed_call_changes_nothing(method, bad, size):
    model = TfidfVectorizer().partial_fit(TEXTS[:1]).partial_fit(TEXTS[1:])
    with pytest.raises((TypeError, UnicodeDecodeError), match=f"ocument {size}"):
        getattr(model, method)([*corpus(size), bad])
    assert learned(lambda: model, TEXTS) == learned(lambda: clone(model).fit(TEXTS), TEXTS)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda model: model.fit(TEXTS), "pruned"),
        (lambda model: model.vocabulary_.update(new=2), "edited"),
        (lambda model: setattr(model, "vocabulary_", {"aa": 0, "bb": 1}), "assigned"),
        (lambda model: setattr(model, "idf_", [1.0, 2.0]), "idf_ was assigned"),
        (lambda model: model.set_params(lowercase=False), "lowercase was changed"),
    ],
)
def test_incomplete_counts_are_refused_with_the_reason(spoil, reason):
    spoil(model := TfidfVectorizer(max_features=2).partial_fit(TEXTS))
    whole = clone(model).partial_fit(TEXTS)
    for call in (lambda: model.partial_fit(TEXTS), lambda: whole.merge(model)):
        with pytest.raises(ValueError, match=reason):
            call()


def splitter(separator):
    return lambda text: re.split(separator, text)


class Splitter:
    def __init__(self, setting):
        self.setting, self.cache = setting, {}

    def __call__(self, text):
        return self.cache.setdefault(text, text.split())

    def split(self, text):
        return self(text)


@dataclass(slots=True)
class Truncating:
    length: int

    def __call__(self, word):
        return word[: self.length]


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("max_df", 1, 1.0),
        ("ngram_range", (1, 1), (1, 2)),
        ("vocabulary", ["aa", "bb"], ["bb", "aa"]),
        ("tokenizer", Tokenizer(), Tokenizer(strip_accents=True)),
        ("tokenizer", splitter(" "), lambda text: text.split(",")),
        ("tokenizer", splitter(" "), splitter(",")),
        ("tokenizer", splitter(re.compile(" ")), splitter(re.compile(","))),
        ("tokenizer", *[lambda text, at=at: text.split(at) for at in " ,"]),
        ("tokenizer", partial(splitter(" ")), partial(splitter(","))),
        ("tokenizer", *[partial(lambda n, text: text.split()[n[0] :], (n,)) for n in (0, 1)]),
        ("tokenizer", Splitter(2), Splitter(3)),
        ("tokenizer", Splitter({"a"}), Splitter(None)),
        ("tokenizer", Splitter(str.lower), Splitter(str.upper)),
        ("tokenizer", Splitter(["a"]).split, Splitter(["b"]).split),
        ("tokenizer", methodcaller("split", " "), methodcaller("split", ",")),
        ("tokenizer", Tokenizer(stemmer=Truncating(2)), Tokenizer(stemmer=Truncating(3))),
        ("preprocessor", str.lower, str.upper),
        ("tokenizer", partial(str.split, sep=" "), partial(str.split, sep=",")),
        ("tokenizer", re.compile("a").findall, re.compile("b").findall),
        ("tokenizer", *[CountVectorizer(token_pattern=p).build_tokenizer() for p in PATTERNS]),
        ("analyzer", *[CountVectorizer(token_pattern=p).build_analyzer() for p in PATTERNS]),
        ("analyzer", *[CountVectorizer(stop_words=[w]).build_analyzer() for w in ("red", "old")]),
        ("analyzer", *[CountVectorizer(lowercase=b).build_analyzer() for b in (True, False)]),
        ("analyzer", *[CountVectorizer(ngram_range=(1, n)).build_analyzer() for n in (1, 2)]),
    ],
)
@pytest.mark.filterwarnings("ignore:The parameter 'token_pattern'")
def test_merging_tells_copied_parameters_from_different_ones(name, ours, theirs):
    model = CountVectorizer(**{name: ours}).partial_fit(TEXTS)
    assert model.merge(pickle.loads(cloudpickle.dumps(model))) is model
    with pytest.raises(ValueError, match=f"different parameters: {name}"):
        model.merge(CountVectorizer(**{name: theirs}).partial_fit(TEXTS))


class Memoizing:
    def __init__(self):
        self.cache, self.calls = {}, 0

    def __call__(self, text):
        self.calls += 1
        return self.cache.setdefault(text, text.split())

    def split(self, text):
        return self(text)


def memoizing_closure():
    cache, calls = {}, 0

    def split(text):
        nonlocal calls
        calls += 1
        return cache.setdefault(text, text.split())

    return split


@pytest.mark.parametrize(
    "tokenizer",
    [
        Memoizing(),
        Memoizing().split,
        memoizing_closure(),
        partial(lambda text, cache: cache.setdefault(text, text.split()), cache={}),
        Tokenizer(stemmer=partial(lambda word, seen: seen.setdefault(word, word), seen={})),
    ],
    ids=["object", "method", "closure", "partial", "stemmer"],
)
def test_copies_of_a_tokenizer_that_memoizes_merge(tokenizer):
    model = cloudpickle.dumps(CountVectorizer(tokenizer=tokenizer))
    first, second = (pickle.loads(model).partial_fit(texts) for texts in (TEXTS[:1], TEXTS[1:]))
    assert counts(first.merge(second)) == {"dog": 1, "fox": 2, "old": 2, "red": 2}


def test_cached_functions_merge_if_what_they_wrap_agrees():
    first, same, other = (
        CountVectorizer(analyzer=lru_cache(splitter(at))).fit(TEXTS) for at in "  ,"
    )
    assert counts(first.merge(same))["fox"] == 4
    with pytest.raises(ValueError, match="different parameters: analyzer"):
        first.merge(other)


def test_a_parameter_that_is_set_back_can_be_continued():
    model = CountVectorizer().fit(["aa"]).set_params(lowercase=False).set_params(lowercase=True)
    assert counts(model.partial_fit(["AA"])) == {"aa": 2}


def test_two_spellings_of_a_parameter_merge():
    spellings = [(np.int32, ["aa", "bb"], 2), ("int32", ["bb", "aa"], np.int64(2))]
    models = [
        CountVectorizer(dtype=dtype, stop_words=words, min_df=least).partial_fit(["cc"])
        for dtype, words, least in spellings
    ]
    assert counts(reduce(CountVectorizer.merge, models)) == {"cc": 2}


def test_merging_needs_a_fitted_model_of_the_same_class():
    with pytest.raises(TypeError, match="TfidfVectorizer into a CountVectorizer"):
        CountVectorizer().merge(TfidfVectorizer().fit(TEXTS))
    with pytest.raises(NotFittedError):
        CountVectorizer().merge(CountVectorizer())


def test_attributes_of_any_type_can_be_replaced():
    model = CountVectorizer().partial_fit(["aa"])
    for size in (2, 3):
        model.last_matrix = model.transform(["aa"] * size)
    assert counts(model.partial_fit(["aa"])) == {"aa": 2}


@pytest.mark.parametrize("route", ["same", "pickled", "saved"])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("name", "value", "edit"),
    [
        ("stop_words", ["old"], lambda model: model.stop_words.append("red")),
        ("tokenizer", Tokenizer(), lambda model: model.set_params(tokenizer__stemmer="english")),
        ("analyzer", Tokenizer(stop_words=[]), lambda m: m.analyzer.stop_words.append("red")),
    ],
)
def test_a_text_parameter_edited_in_place_ends_the_counting(
    name, value, edit, method, route, tmp_path
):
    def carried(model):
        if route == "saved":
            save(model, tmp_path / "model")
            return load(tmp_path / "model")
        return pickle.loads(pickle.dumps(model)) if route == "pickled" else model

    model = carried(getattr(clone(CountVectorizer(**{name: value})), method)(TEXTS))
    assert counts(copy.copy(model).partial_fit(["fox"]))["fox"] == 3
    edit(model)
    with pytest.raises(ValueError, match=f"{name} was changed"):
        carried(model).partial_fit(TEXTS)
    assert counts(model.fit(TEXTS).partial_fit(["fox"]))["fox"] == 3


def test_merging_compares_the_parameters_that_a_subclass_passes_on():
    class Mine(CountVectorizer):
        def __init__(self, **parameters):
            self.vocabulary_ = None
            super().__init__(**parameters)

    assert counts(Mine().fit(["aa"]).merge(Mine().fit(["AA"]))) == {"aa": 2}
    with pytest.raises(ValueError, match="different parameters: lowercase"):
        Mine().fit(["aa"]).merge(Mine(lowercase=False).fit(["AA"]))


@pytest.mark.parametrize(
    ("parameters", "batch"), [({"min_df": 2}, ["aa"]), ({}, [""]), ({"vocabulary": ["aa"]}, [])]
)
def test_a_model_that_waits_for_more_documents_can_be_looked_at(parameters, batch):
    model = TfidfVectorizer(**parameters).partial_fit(batch)
    assert not hasattr(model, "idf_")
    assert "partial_fit" in dir(model)
    assert "TfidfVectorizer" in model._repr_html_()


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_models_that_counted_different_given_terms_do_not_merge(method):
    first = getattr(CountVectorizer(vocabulary=(terms := ["fox"])), method)(TEXTS)
    terms.insert(0, "red")
    with pytest.raises(ValueError, match="vocabulary was edited"):
        first.merge(CountVectorizer(vocabulary=terms).fit(TEXTS))
