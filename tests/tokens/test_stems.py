"""Stems are remembered, and the same on every thread."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import assert_finds, assert_identical, prose

from fastvec import CountVectorizer, HashingVectorizer, Tokenizer, config_context
from fastvec._tokens import stemming


class Recorder:
    def __init__(self):
        self.words, self.threads = [], set()

    def __call__(self, word):
        self.words.append(word)
        self.threads.add(threading.get_ident())
        return word[:3]


@pytest.mark.parametrize("phrases", [None, ["the cat"]])
def test_a_function_sees_each_word_once_over_all_calls_on_the_calling_thread(phrases):
    stemmer, documents = Recorder(), prose(3000, terms=8000)
    vectorizer = CountVectorizer(tokenizer=Tokenizer(stemmer=stemmer, phrases=phrases))
    vectorizer.build_analyzer()
    stemmer.words.clear()  # Those of the phrases.
    with config_context(num_threads=4):
        vectorizer.fit(documents[:2000]).transform(documents)
    vectorizer.transform(documents[:1])
    words = Tokenizer(r"\w+" if phrases else None)(" ".join(documents))
    assert sorted(stemmer.words) == sorted(set(words))
    assert stemmer.threads == {threading.get_ident()}


def test_the_cache_is_bounded():
    stemmer = Recorder()
    vectorizer = HashingVectorizer(tokenizer=Tokenizer(stemmer=stemmer))
    vectorizer.transform([f"first w{number}" for number in range(300_000)])
    vectorizer.transform(["first"])
    assert stemmer.words.count("first") == 2


def test_a_function_that_fails_once_loses_no_word():
    def stemmer(word):
        if word == "bad" and not failed:
            failed.append(word)
            raise KeyError(word)
        return word.upper()

    failed = []
    vectorizer = CountVectorizer(tokenizer=Tokenizer(stemmer=stemmer))
    with pytest.raises(KeyError):
        vectorizer.fit(["good bad last"])
    assert list(vectorizer.fit(["good bad last"]).vocabulary_) == ["BAD", "GOOD", "LAST"]


@pytest.mark.parametrize("stemmer", [lambda word: "", lambda word: word * 9, lambda _: "\ud800"])
def test_a_stem_may_be_any_string(stemmer):
    tokenizer = Tokenizer(stemmer=stemmer)
    assert_finds(prose(600), tokenizer, tokenizer=tokenizer)


@pytest.mark.parametrize("language", ["english", "russian", "de"])
@pytest.mark.parametrize("has_c_functions", [True, False])
def test_snowball_gives_pystemmers_stems(language, has_c_functions, monkeypatch):
    stem = pytest.importorskip("Stemmer").Stemmer(language).stemWords
    if not has_c_functions:
        monkeypatch.setattr(stemming, "_c_functions", lambda module: None)
        monkeypatch.setattr(stemming, "_shared", {})
    documents = [*prose(1500), "running Häuser книгами"]
    assert_finds(
        documents, lambda text: stem(Tokenizer()(text)), tokenizer=Tokenizer(stemmer=language)
    )


def test_threads_can_share_a_stemmer():
    pytest.importorskip("Stemmer")
    corpora = [prose(500, terms=6000, seed=seed % 3) for seed in range(6)]
    shared = HashingVectorizer(tokenizer=Tokenizer(stemmer="english"))
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(shared.transform, corpora))
    for documents, result in zip(corpora, results, strict=True):
        alone = HashingVectorizer(tokenizer=Tokenizer(stemmer="english"))
        assert_identical(result, alone.transform(documents))
