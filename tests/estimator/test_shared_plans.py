"""Models with equal settings share a plan, which must not carry one's settings to another."""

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
