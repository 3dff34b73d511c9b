"""A Tokenizer's boundaries and phrases."""

import pickle
import random
import re
from collections import Counter
from itertools import pairwise

import pytest
from support import assert_finds, assert_finds_as_sklearn, noise, runs_in_kernels, terms_of

import fastvec
from fastvec import (
    BM25Vectorizer,
    Cleaner,
    CooccurrenceVectorizer,
    CountVectorizer,
    Tokenizer,
    collocations,
)

WORDS = ["aa", "ab", "ba", "bb", "the", "c", "é", "猫", "Éa", "x" * 40]
each_pattern = pytest.mark.parametrize("pattern", [None, r"\b\w+\b", r"\w+|-"])


def sentences(seed, count, length):
    rng = random.Random(seed)
    return [
        "".join(
            word + rng.choice([*"        -", ". ", "。", " ?! "])
            for word in rng.choices(WORDS, k=rng.randrange(length))
        )
        for _ in range(count)
    ]


def some_phrases(seed):
    rng = random.Random(seed)
    return [tuple(rng.choices(WORDS, k=rng.choice([2, 2, 3, 4]))) for _ in range(40)]


def joined(words, phrases):
    if not words:
        return []
    length = max([1, *(len(p) for p in phrases if tuple(words[: len(p)]) == p)])
    return ["_".join(words[:length]), *joined(words[length:], phrases)]


def pairs_of(text, **options):
    vectorizer = CooccurrenceVectorizer(direction="right", **options)
    matrix, words = vectorizer.fit_transform([text]).todok(), vectorizer.get_feature_names_out()
    return {f"{words[focus]} {words[context]}" for focus, context in matrix.keys()}  # noqa: SIM118


@each_pattern
@pytest.mark.parametrize("with_phrases", [False, True])
def test_ngrams_are_those_of_each_sentence_alone(pattern, with_phrases):
    phrases = some_phrases(0) if with_phrases else []
    folded = [tuple(map(str.lower, phrase)) for phrase in phrases]

    def expected(text):
        for sentence in re.split("[.?!。]", text.lower()):
            tokens = joined(re.findall(pattern or r"\w+", sentence), folded)
            tokens = [token for token in tokens if token != "the" and (pattern or len(token) > 1)]
            yield from [*tokens, *map(" ".join, pairwise(tokens))]

    tokenizer = Tokenizer(pattern, stop_words=["the"], boundaries=".?!。", phrases=phrases)
    options = {"tokenizer": tokenizer, "ngram_range": (1, 2)}
    documents = sentences(0, 300, 20) + sentences(1, 4, 6000)  # Some span pages and batches.
    assert_finds(documents, expected, **options)
    assert_finds(documents, CountVectorizer(**options).build_analyzer(), **options)


@each_pattern
@pytest.mark.parametrize("stemmer", [None, str.upper, lambda word: word[:1]])
@pytest.mark.parametrize("split_unspaced", [False, True])
def test_single_tokens_are_the_same_in_sklearns_classes(pattern, stemmer, split_unspaced):
    options = {"stemmer": stemmer, "split_unspaced": split_unspaced, "boundaries": ".。"}
    tokenizer = Tokenizer(pattern, stop_words=["the"], phrases=some_phrases(1), **options)
    assert_finds_as_sklearn(sentences(2, 200, 20) + sentences(3, 3, 5000), tokenizer=tokenizer)


@pytest.mark.parametrize("pattern", [None, r"\S+", r"\b[\w.]{2,4}\b"])
def test_any_character_can_be_a_boundary(pattern, vector_path):
    options = {"tokenizer": Tokenizer(pattern, boundaries=".\n]^-É猫😀c"), "ngram_range": (1, 3)}
    assert runs_in_kernels(CountVectorizer(**options))
    assert_finds(noise(0, 600), CountVectorizer(**options).build_analyzer(), **options)


@each_pattern
@pytest.mark.parametrize("phrases", [None, ["zz zz"]])
def test_boundaries_add_nothing_to_a_documents_length(pattern, phrases):
    documents = ["aa. bb. . cc", "aa bb"]
    tokenizer = Tokenizer(pattern, boundaries=".", phrases=phrases)
    with_them = BM25Vectorizer(tokenizer=tokenizer).fit_transform(documents)
    assert (with_them != BM25Vectorizer().fit_transform(documents)).nnz == 0


@each_pattern
@pytest.mark.parametrize("options", [{}, {"stemmer": str.lower}, {"phrases": ["zz zz"]}], ids=str)
def test_windows_stop_at_boundaries(pattern, options):
    tokenizer = Tokenizer(pattern, stop_words=["the"], boundaries=".", **options)
    text = "aa the bb. the cc dd"
    assert pairs_of(text, tokenizer=tokenizer, window=1) == {"cc dd"}
    assert pairs_of(text, tokenizer=tokenizer, window=9) == {"aa bb", "cc dd"}
    assert pairs_of(text, tokenizer=tokenizer, window=1, close_gaps=True) == {"aa bb", "cc dd"}


@pytest.mark.parametrize("where", ["tokenizer", "analyzer"])
def test_an_unset_pattern_keeps_one_letter_words_for_windows(where):
    tokenizer = Tokenizer()
    assert pairs_of("for a moment", window=1, **{where: tokenizer}) == {"for a", "a moment"}
    assert CooccurrenceVectorizer(**{where: tokenizer}).build_analyzer()("a b") == ["a", "b"]
    assert terms_of(["for a moment"], **{where: tokenizer}) == [{"for": 1, "moment": 1}]
    assert pairs_of("for a moment", window=1, **{where: Tokenizer(r"\w\w+")}) == {"for moment"}


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        (
            {"phrases": ["New York", "new york city", "city hall"]},
            "NEW York City Hall",
            "new_york_city hall",
        ),
        ({"phrases": ["aa bb cc dd", "bb cc"]}, "aa bb cc", "aa bb_cc"),
        (
            {"phrases": ["bank of spain"], "stop_words": "english"},
            "of Bank of Spain",
            "bank_of_spain",
        ),
        ({"phrases": ["vitamin c"]}, "a vitamin C b", "vitamin_c"),
        ({"phrases": ["new york"]}, "new a york", "new york"),
        ({"phrases": ["new york"], "boundaries": "."}, "new. York", "new york"),
        ({"phrases": [("Sa\u0303o", "PAULO")], "strip_accents": True}, "são paulo", "sao_paulo"),
        ({"phrases": ["united states"], "stemmer": "english"}, "United State", "unit_state"),
        ({"phrases": [("agre", "term")], "stemmer": "english"}, "agreed terms", "agre_term"),
        ({"phrases": [("new_york", "city"), "new york"]}, "new york city", "new_york_city"),
    ],
    ids=ascii,
)
def test_phrases(options, text, expected):
    if "stemmer" in options:
        pytest.importorskip("Stemmer")
    assert Tokenizer(**options)(text) == expected.split()
    assert terms_of([text], tokenizer=Tokenizer(**options)) == [Counter(expected.split())]


def test_collocations_are_phrases_and_are_saved(tmp_path):
    found = collocations(["new york", "plan b"] * 5)
    fastvec.save(tokenizer := Tokenizer(phrases=found), tmp_path / "model")
    for copy in tokenizer, fastvec.load(tmp_path / "model"), pickle.loads(pickle.dumps(tokenizer)):
        assert copy("Plan B in New York") == ["plan_b", "in", "new_york"]


@pytest.mark.parametrize("phrase", ["york", "", "st. louis", ("new york", "city"), ("one",)])
def test_a_phrase_that_can_never_match_is_named(phrase):
    with pytest.warns(UserWarning, match=f"{re.escape(repr(phrase))}] can never match"):
        assert Tokenizer(phrases=[phrase, "aa bb"], boundaries=".")("aa bb") == ["aa_bb"]


@pytest.mark.parametrize(
    ("phrases", "error", "message"),
    [
        ("new york", ValueError, "'phrases'"),
        ([("new", 3)], TypeError, r"got \('new', 3\)"),
        (["aa " * 101], ValueError, "101 tokens; the limit is 100"),
    ],
)
def test_bad_phrases(phrases, error, message):
    with pytest.raises(error, match=message):
        Tokenizer(phrases=phrases)("text")


@pytest.mark.parametrize("cleaner", [None, Cleaner(["urls", "numbers"])])
def test_a_text_without_phrases_can_be_cut_before_any_of_its_separators(cleaner):
    tokenizer = Tokenizer(boundaries=".!。", stemmer=str.upper)
    vectorizer = CountVectorizer(preprocessor=cleaner, tokenizer=tokenizer)
    analyze, separators = vectorizer.build_analyzer(), vectorizer._analysis().separators
    assert "。" in separators
    for text in [*sentences(4, 100, 12), "www.a!bb?cc ΑΣ.Α ΑΣ!Α", *noise(1, 100)]:
        for place in (place for place, character in enumerate(text) if character in separators):
            assert analyze(text[:place]) + analyze(text[place:]) == analyze(text)
