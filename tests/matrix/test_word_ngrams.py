"""Word n-grams that are counted as pairs of ids give scikit-learn's model and matrix."""

import random
import re
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone
from support import assert_identical, assert_matches, prose, twin

from fastvec import BM25Vectorizer, CountVectorizer, Tokenizer, config_context
from fastvec._estimator.text import analysis_of
from fastvec._matrix import fitting, pairing
from fastvec._runtime.interrupt import this_thread
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.pairs import Pairs
from fastvec._terms.pruning import Limits

DOCUMENTS = prose(1200, terms=400)


@pytest.fixture(autouse=True)
def paired(monkeypatch):
    """Pairs the ids of however little text, and returns a list that grows each time it is done."""
    calls = []

    def counted(*arguments, **options):
        calls.append(None)
        return pairing.Pairing(*arguments, **options)

    monkeypatch.setattr(fitting, "_FEWEST_PAIRED_BYTES", 1)
    monkeypatch.setattr(pairing, "_WORDS_PER_TASK", 2000)
    monkeypatch.setattr(fitting, "Pairing", counted)
    return calls


def assert_as_sklearn(documents, **parameters):
    ours = CountVectorizer(**parameters)
    theirs = twin(ours)
    expected = theirs.fit_transform(documents)
    with config_context(num_threads=3):
        assert_matches(ours.fit_transform(documents), expected)
        for model in [ours, clone(ours).fit(iter(documents))]:
            assert model.vocabulary_ == theirs.vocabulary_
            np.testing.assert_array_equal(model.term_counts_, np.ravel(expected.sum(axis=0)))


@pytest.mark.parametrize("ngram_range", [(1, 2), (2, 2), (1, 3), (3, 4), (2, 6)])
@pytest.mark.parametrize("limits", [{}, {"min_df": 2}, {"min_df": 0.002, "max_df": 0.05}])
def test_frequency_limits(paired, ngram_range, limits):
    assert_as_sklearn(DOCUMENTS, ngram_range=ngram_range, **limits)
    assert len(paired) == 2


@pytest.mark.parametrize("ngram_range", [(1, 2), (2, 3), (1, 4)])
@pytest.mark.parametrize("options", [{}, {"binary": True}, {"max_df": 20, "min_df": 2}])
@pytest.mark.parametrize("max_features", [1, 700, 30_000])
def test_the_commonest_terms_win_and_a_tie_goes_to_the_earlier(ngram_range, options, max_features):
    ours = CountVectorizer(ngram_range=ngram_range, max_features=max_features, **options)
    theirs = twin(ours).set_params(max_features=None)
    everything = theirs.fit_transform(DOCUMENTS)
    best = np.sort(np.argsort(-np.ravel(everything.sum(axis=0)), kind="stable")[:max_features])
    assert_matches(ours.fit_transform(DOCUMENTS), everything[:, best])
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out()[best].tolist()


@pytest.mark.parametrize(
    ("odd", "pairs"),
    [(["", "\x00", "a\x00", "!", "\x1f"], True), (["a b", " "], False), (["b" * 20 + " a"], False)],
)
def test_odd_tokens(paired, odd, pairs):
    rng, tokens = (
        random.Random(0),
        [*odd, "a", "b", "é" * 4, *("b" * n for n in [7, 8, 15, 16, 20])],
    )
    documents = ["|".join(rng.choices(tokens, k=rng.randint(1, 30))) for _ in range(400)]
    options = {"tokenizer": lambda text: text.split("|"), "token_pattern": None}
    assert_as_sklearn(documents, ngram_range=(1, 3), min_df=2, **options)
    assert bool(paired) == pairs


def test_a_fit_on_more_text_than_is_held_goes_on_without_pairs(paired, monkeypatch):
    monkeypatch.setattr(fitting, "_MOST_HELD_BYTES", 50_000)
    monkeypatch.setattr(fitting, "_MOST_HELD_BYTES_FOR_ROWS", 100_000)
    assert_as_sklearn(DOCUMENTS, ngram_range=(1, 2), min_df=2)
    assert not paired


@pytest.mark.parametrize("held", [50_000, 10**9])
def test_no_ngram_crosses_a_boundary(paired, monkeypatch, held):
    monkeypatch.setattr(fitting, "_MOST_HELD_BYTES", held)
    documents = [text.replace("the ", ". ").replace("and ", "!. ") for text in DOCUMENTS]
    tokenizer = Tokenizer(boundaries=".!", stop_words=["cat"])
    model = CountVectorizer(tokenizer=tokenizer, ngram_range=(1, 3))
    sentences = [tokenizer(some) for text in documents for some in re.split("[.!]", text)]
    expected = Counter(
        " ".join(words[i : i + n])
        for words in sentences
        for n in (1, 2, 3)
        for i in range(len(words) - n + 1)
    )
    matrix = model.fit_transform(documents)
    model.fit(documents)
    assert dict(zip(model.get_feature_names_out(), model.term_counts_, strict=True)) == expected
    assert_identical(matrix, model.transform(documents))
    assert len(paired) == 1 + (held > 50_000)


def test_one_word_throughout_a_long_document():
    assert_as_sklearn(["aa " * 30_000, "", "aa bb aa"], ngram_range=(1, 3))


def test_a_documents_length_includes_its_pruned_terms():
    model = BM25Vectorizer(ngram_range=(2, 3), min_df=3)
    assert_identical(model.fit_transform(DOCUMENTS), model.transform(DOCUMENTS))
    assert model.mean_length_ == np.mean([len(model.build_analyzer()(d)) for d in DOCUMENTS])


def test_a_fit_can_be_continued_only_if_no_term_was_pruned():
    model = CountVectorizer(ngram_range=(2, 2), min_df=2).fit(["aa bb", "cc", "aa bb"])
    model.partial_fit(["aa bb"])
    assert Counter(dict(zip(model.vocabulary_, model.term_counts_, strict=True))) == {"aa bb": 3}
    with pytest.raises(ValueError, match="pruned"):
        model.fit(["aa bb", "cc dd", "aa bb"]).partial_fit(["aa bb"])


@pytest.mark.parametrize(
    ("documents", "message"),
    [(["aa", "bb"], "empty vocabulary"), (["aa bb", "cc"], "After pruning")],
)
def test_no_terms(documents, message):
    with pytest.raises(ValueError, match=message):
        CountVectorizer(ngram_range=(2, 2), min_df=2).fit(documents)


@pytest.mark.parametrize("limits", [{}, {"min_df": 2}])
def test_more_words_than_the_buckets_tell_apart_one_by_one(limits):
    rng = random.Random(0)
    words = [f"{number:x}" * rng.choice([1, 1, 5]) for number in range(16, 36_000)] * 2
    documents = [" ".join(words[at : at + rng.randrange(40, 60)]) for at in range(0, 72_000, 50)]
    assert_as_sklearn(documents, ngram_range=(1, 3), **limits)


def test_a_bucket_that_one_word_fills_can_be_interrupted(monkeypatch):
    with ThreadPool() as pool:
        words = fitting.count_all(pool, analysis_of(CountVectorizer()), ["aa"])
    ids = np.zeros(100_000, np.uint32)
    pairs = Pairs(words, 2, range(1), ids[:100], 1)
    pairs.scatter(0, [SimpleNamespace(streams=[ids], continues=False)], resumes=False)
    monkeypatch.setattr(this_thread, "worker", SimpleNamespace(stopped=True))
    with pytest.raises(InterruptedError):
        pairs.count(0, 1, Limits())
