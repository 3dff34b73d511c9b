"""A plan is kept between calls and shared among models, but only for the very same settings."""

import pickle

import numpy as np
import pytest

from fastvec import BM25Vectorizer, CooccurrenceVectorizer, CountVectorizer


def test_a_bad_range_does_not_spoil_an_equal_good_one():
    with pytest.raises(TypeError):
        CountVectorizer(ngram_range=(3.0, 19.0)).fit(["aa bb cc"])
    assert CountVectorizer(ngram_range=(3, 19)).fit(["aa bb cc"]).vocabulary_ == {"aa bb cc": 0}


@pytest.mark.parametrize("kind", [BM25Vectorizer, CooccurrenceVectorizer])
def test_each_model_keeps_its_own_normal_form(kind):
    models = [kind(normalize=form).fit(["caf\u00e9 cafe\u0301"]) for form in ("NFC", None)]
    assert [len(model.vocabulary_) for model in models] == [1, 2]


@pytest.mark.parametrize("kind", [list, set, dict.fromkeys, np.array])
def test_stop_words_that_are_edited_in_place_are_noticed(kind):
    words = kind(["aa"])
    model = CountVectorizer(stop_words=words, vocabulary=["aa", "bb"])
    assert model.transform(["aa bb"]).indices.tolist() == [1]
    if isinstance(words, set | dict):
        words.clear()
        words.update(kind(["bb"]))
    else:
        words[0] = "bb"
    assert model.transform(["aa bb"]).indices.tolist() == [0]


def test_a_parameter_that_a_subclass_keeps_elsewhere_is_noticed():
    class Configured(CountVectorizer):
        lowercase = property(
            lambda self: kept["lowercase"], lambda self, value: kept.update(lowercase=value)
        )

    kept = {}
    model = Configured(vocabulary=["aa"])
    assert model.transform(["AA"]).nnz == 1
    model.lowercase = False
    assert model.transform(["AA"]).nnz == 0


class PicklesItsDict(BM25Vectorizer):
    def __getstate__(self):
        return self.__dict__


def test_a_subclass_that_pickles_its_dict_keeps_its_normal_form():
    model = pickle.loads(pickle.dumps(PicklesItsDict().fit(["caf\u00e9"])))
    assert model.transform(["cafe\u0301"]).nnz == 1
