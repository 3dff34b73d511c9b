"""The limits of docs/limits.md that are cheap to reach, and runs that outgrow a page."""

import random
import re
import tracemalloc
import unicodedata

import numpy as np
import pytest
from support import assert_finds, assert_finds_as_sklearn, noise

from fastvec import CooccurrenceVectorizer, CountVectorizer, HashingVectorizer, Tokenizer
from fastvec._tokens.folding import Folding
from fastvec._tokens.patterns import WORDS, WORDS_OF_ANY_LENGTH


@pytest.mark.parametrize(
    ("analyzer", "unit", "units"),
    [("word", "ab ", 1000), ("char", "a", 1000), ("char_wb", "a", 998)],
)
def test_an_ngram_may_have_1000_units_and_no_more(analyzer, unit, units):
    model = HashingVectorizer(
        analyzer=analyzer, ngram_range=(1000, 10**30), norm=None, alternate_sign=False
    )
    assert model.transform([unit * units]).sum() == 1
    with pytest.raises(ValueError, match=r"Document 1 .* n over 1000"):
        model.transform(["", unit * (units + 1)])
    assert model.transform([unit * units]).sum() == 1


def test_a_window_may_be_any_size_on_short_documents():
    assert CooccurrenceVectorizer(2**53 - 1).fit_transform(["a b c"]).sum() == 6
    with pytest.raises(ValueError, match="window"):
        CooccurrenceVectorizer(2**53).fit(["a b c"])


def test_a_window_may_reach_100_000_positions_and_no_more():
    model = CooccurrenceVectorizer(10**6, vocabulary=["a", "z"])
    assert model.fit_transform(["a " + "x " * 99_999 + "z"]).sum() == 2
    with pytest.raises(ValueError, match="limit of 100,000 positions"):
        model.transform(["a " + "x " * 100_000 + "z"])


def test_hashing_has_at_most_2_to_the_31_less_1_columns():
    assert HashingVectorizer(n_features=2**31 - 1).transform(["aa bb"]).nnz == 2
    with pytest.raises(ValueError, match="2,147,483,647 columns"):
        HashingVectorizer(n_features=2**31).transform(["aa bb"])


def test_a_count_may_fill_its_dtype_and_no_more():
    model = CountVectorizer(dtype=np.uint8)
    assert model.fit_transform(["aa " * 255]).sum() == 255
    with pytest.raises(ValueError, match="256 does not fit"):
        model.transform(["aa " * 256])


def test_an_error_in_every_chunk_names_the_first_document():
    documents = ["ab " * 300_000] + ["\ud800"] * 100_000
    with pytest.raises(UnicodeEncodeError, match=r"in document 1$"):
        HashingVectorizer(token_pattern=r"\S+").transform(documents)


@pytest.mark.parametrize("tokens", [2**14, 2**14 + 1, 2**15, 40_000])
def test_one_run_may_hold_many_tokens(tokens):
    rng = random.Random(0)
    run = "".join(rng.choices("abc", k=2 * tokens))
    documents = ["ab", run, "", "bc ca", run + " ab", run]
    assert_finds_as_sklearn(documents, token_pattern=r"\w\w", ngram_range=(1, 2))
    tokenizer = Tokenizer(split_unspaced=True)
    documents = ["".join(rng.choices("天下雨", k=tokens + 1)), "", "ab 雨"]
    assert_finds(documents, tokenizer, tokenizer=tokenizer)


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_a_long_run_of_marks_is_normalized_as_unicodedata_does(form):
    marks = "\u0301\u0316\u0327\u0344\u0f73\uff9e\u093e\u0bcb\u0334"
    text = "e" + "".join(random.Random(0).choices(marks, k=2000)) + " é"
    assert Folding(normalize=form)(text) == unicodedata.normalize(form, text)


@pytest.mark.parametrize("strip", [None, "ascii", "unicode", "optional"])
def test_unicodedata_is_never_given_a_long_run_of_marks_to_sort(strip, monkeypatch):
    def normalize(form, text):
        assert "\u0301\u0316" not in text
        return real(form, text)

    real = unicodedata.normalize
    monkeypatch.setattr(unicodedata, "normalize", normalize)
    folded = Folding(False, None if strip else "NFD", strip)("a" + "\u0301\u0316" * 1000)
    assert folded == ("a" if strip else "a" + "\u0316" * 1000 + "\u0301" * 1000)


@pytest.mark.parametrize("pattern", [WORDS, WORDS_OF_ANY_LENGTH], ids=["two letters", "one"])
def test_a_tokenizer_called_directly_keeps_nothing_for_each_letter(pattern):
    tokenizer, token = Tokenizer(pattern, lowercase=False, normalize=None), "x" * 100_000
    for text in noise(0, 300, characters="ab \u0301\u200c\u200d"):
        assert tokenizer(text) == re.findall(pattern, text)
    tracemalloc.start()
    tokens, (_, peak) = tokenizer(token), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert tokens == [token]
    assert peak < 3 * len(token)
