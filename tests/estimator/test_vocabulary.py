"""`vocabulary_` is a dict that users may read, edit and assign."""

import copy
import operator
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer as TheirCountVectorizer
from sklearn.utils.validation import check_is_fitted
from support import assert_matches

from fastvec import CooccurrenceVectorizer, CountVectorizer, TfidfVectorizer
from fastvec._terms.vocabulary import Vocabulary

TEXT = ["aa bb bb new new new"]


@pytest.fixture
def model():
    model = CountVectorizer().fit(["aa bb"])
    model.transform(TEXT)
    return model


def row(model):
    return model.transform(TEXT).toarray()[0].tolist()


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda terms: operator.setitem(terms, "new", len(terms)), [1, 2, 3]),
        (lambda terms: terms.setdefault("new", np.int64(2)), [1, 2, 3]),
        (lambda terms: operator.ior(terms, {"new": 2}), [1, 2, 3]),
        (lambda terms: terms.update(aa=1, bb=0), [2, 1]),
        (lambda terms: operator.delitem(terms, "bb"), [1]),
        (lambda terms: terms.pop("bb"), [1]),
        (lambda terms: terms.popitem(), [1]),
        (lambda terms: terms.update(new=terms.pop("aa")), [3, 2]),
        (lambda terms: (terms.clear(), terms.update(new=0)), [3]),
    ],
)
def test_every_dict_method_is_honoured(model, edit, expected):
    edit(model.vocabulary_)
    unused = pickle.loads(pickle.dumps(model))
    assert row(model) == row(unused) == row(pickle.loads(pickle.dumps(model))) == expected
    names = model.get_feature_names_out().tolist()
    assert names == sorted(model.vocabulary_, key=model.vocabulary_.get)


@given(st.randoms(use_true_random=False))
def test_a_few_edits_of_a_large_vocabulary_act_as_a_new_dict_would(random):
    def outcome(model):
        try:
            return model.get_feature_names_out().tolist(), model.transform(words).indices.tolist()
        except ValueError as error:
            return str(error)

    words = [f"word{number}" * (1 + number % 4) for number in range(90)]
    model, fresh = CountVectorizer().fit(words[:80]), CountVectorizer()
    terms = model.vocabulary_
    for _ in range(5):
        old, other, word = *random.sample(sorted(terms), 2), random.choice(words[70:])
        match random.choice(["add", "add", "rename", "swap", "drop last", "drop", "move", "undo"]):
            case "add":
                terms.setdefault(word, len(terms))
            case "rename":
                terms[word] = terms.pop(old)
            case "swap":
                terms.update({old: terms[other], other: terms[old]})
            case "drop last":
                del terms[max(terms, key=terms.get)]
            case "drop":
                del terms[old]
            case "move":
                terms[old] = random.choice([len(terms), 0, float(terms[old])])
            case "undo":
                terms[old] = terms.pop(old)
        if random.random() < 0.7:
            fresh.vocabulary_ = terms.copy()
            assert outcome(model) == outcome(fresh)


@pytest.mark.parametrize("size", [3, 20_000])
def test_hundreds_of_edits_between_calls_give_scikit_learns_rows(size):
    rng = random.Random(size)
    words = [f"w{number}" * (1 + number % 6) for number in range(size + 400)]
    ours, theirs = (kind().fit(words[:size]) for kind in (CountVectorizer, TheirCountVectorizer))
    columns, spare = theirs.get_feature_names_out().tolist(), words[size:]
    for turn in range(400):
        place, edit = rng.randrange(len(columns)), rng.choice(["add", "add", "rename", "delete"])
        word, gone = spare.pop(rng.randrange(len(spare))), []
        if edit == "add" or len(columns) == 1:
            place = len(columns)
            columns.append(word)
        else:
            gone = [columns[place]]
            columns[place] = word if edit == "rename" else columns[-1]
            del columns[len(columns) - (edit == "delete") :]
        spare += gone
        for terms in ours.vocabulary_, theirs.vocabulary_:
            for term in gone:
                del terms[term]
            terms.update(dict.fromkeys(columns[place : place + 1], place))
        documents = [" ".join([*spare[-300:], *columns[-300:], *columns[place : place + 1]])]
        assert_matches(ours.transform(documents), theirs.transform(documents))
        if turn % 99 == 0:
            assert ours.get_feature_names_out().tolist() == columns


def test_a_stream_keeps_the_terms_that_it_began_with(model):
    model.vocabulary_["new"] = 2
    batches = model.transform_batches(TEXT)
    model.vocabulary_["other"] = model.vocabulary_.pop("new")
    assert (row(model), next(batches).toarray().tolist()) == ([1, 2, 0], [[1, 2, 3]])


def test_a_dict_that_the_user_holds_stays_the_models(model):
    terms = model.vocabulary_
    terms["new"] = 2
    assert row(model) == [1, 2, 3]
    del terms["new"]
    assert row(model) == [1, 2]
    model.vocabulary_ |= {"new": 2}
    assert (row(model), model.vocabulary_ is terms) == ([1, 2, 3], True)


def test_assignment_works_with_or_without_a_fit(model):
    for vectorizer in [model, CountVectorizer()]:
        vectorizer.vocabulary_ = {"new": 1, "bb": 0}
        assert row(vectorizer) == [2, 3]


def test_cooccurrence_honours_edits():
    model = CooccurrenceVectorizer(1).fit(["aa bb"])
    model.vocabulary_["new"] = 2
    assert model.transform(TEXT).toarray().tolist() == [[0, 1, 0], [1, 2, 1], [0, 1, 4]]


@pytest.mark.parametrize("column", [1, 3, -1, 2.0, "2", None])
def test_columns_must_be_0_to_n_minus_1(model, column):
    model.vocabulary_["new"] = column
    for _ in range(2):
        with pytest.raises(ValueError, match=r"must be 0 to 2, each once, but 'new' has"):
            model.transform(TEXT)
    model.vocabulary_["new"] = 2
    assert row(model) == [1, 2, 3]


def test_an_emptied_vocabulary_is_refused(model):
    model.vocabulary_.clear()
    with pytest.raises(ValueError, match="Vocabulary is empty"):
        model.transform(TEXT)


def test_terms_are_strings(model):
    model.vocabulary_[5] = 2
    for vectorizer in [model, CountVectorizer(vocabulary=["aa", 5])]:
        with pytest.raises(TypeError, match="Terms are strings, but 5"):
            vectorizer.transform(TEXT)


def test_copies_of_the_dict_are_plain_and_the_users_own(model):
    terms = model.vocabulary_
    for other in [terms.copy(), copy.deepcopy(terms), pickle.loads(pickle.dumps(terms))]:
        assert (type(other), other) == (dict, {"aa": 0, "bb": 1})
        other.clear()
    copy.deepcopy(model).vocabulary_.clear()
    assert row(model) == [1, 2]


def test_the_vocabulary_parameter_is_never_edited():
    terms = {"aa": 0}
    model = CountVectorizer(vocabulary=terms).fit(TEXT)
    model.vocabulary_["bb"] = 1
    assert (row(model), terms) == ([1, 2], {"aa": 0})


def test_term_counts_hold_until_the_terms_change(model):
    model.vocabulary_.setdefault("aa")
    assert pickle.loads(pickle.dumps(model)).term_counts_.tolist() == [1, 1]
    assert model.term_counts_.tolist() == [1, 1]
    model.vocabulary_["new"] = 2
    assert not hasattr(model, "term_counts_")


def test_the_dict_is_not_built_until_it_is_asked_for(monkeypatch):
    monkeypatch.delattr(Vocabulary, "mapping")
    model = TfidfVectorizer(min_df=1)
    model.fit_transform(TEXT)
    check_is_fitted(model)
    assert pickle.loads(pickle.dumps(model)).transform(TEXT).nnz == 3
