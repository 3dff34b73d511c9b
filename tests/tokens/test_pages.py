"""Nothing depends on where a page, a batch or a chunk happens to end."""

import random

import pytest
from support import AWKWARD, assert_finds, assert_finds_as_sklearn, noise

from fastvec import HashingVectorizer, Tokenizer

PAGE = 8192
BATCH = 2048

ANALYSES = [
    {},
    {"ngram_range": (1, 3), "stop_words": ["ab"]},
    {"token_pattern": r"\b[\w-]{2,5}\b", "strip_accents": "unicode"},
    {"analyzer": "char", "ngram_range": (1, 3)},
    {"analyzer": "char", "ngram_range": (2, 2), "strip_accents": "ascii"},
    {"analyzer": "char_wb", "ngram_range": (2, 4)},
    {"tokenizer": str.split, "ngram_range": (2, 3)},
    {"tokenizer": Tokenizer(split_unspaced=True, stemmer=str.upper), "ngram_range": (1, 2)},
]
each_analysis = pytest.mark.parametrize("parameters", ANALYSES, ids=lambda p: repr(p)[:60])


@each_analysis
@pytest.mark.parametrize(
    "phrase", ["ab \t\n cd-ef\t\tg\th ", "é-ΟΣ.Α\t猫天下 \u3000a\u200d\u200dbﬁ𠀀 ab\t\t"], ids=ascii
)
def test_text_that_straddles_a_page(phrase, parameters):
    # A page can run a little over its size, so the phrase repeats well past it.
    for shift in range(len(phrase.encode())):
        assert_finds_as_sklearn([" " * (PAGE - 2 - shift), phrase * 8, "ab ef"], **parameters)


@each_analysis
def test_runs_longer_than_a_page(parameters):
    documents = [f"ab{run * (PAGE + 5)}cd ef" for run in [" ", "x", "é", "-", "\u0301", "\u2003"]]
    assert_finds_as_sklearn([*documents, "天下" * PAGE], **parameters)


@each_analysis
def test_a_document_longer_than_a_chunk(parameters):
    long = " ".join(noise(0, 2000))
    assert_finds_as_sklearn(["ab cd", long, "", "ef gh"], **parameters)


@each_analysis
def test_more_documents_than_fit_a_page_or_a_batch(parameters):
    documents = random.Random(0).choices(["", "", "", " ", "a", "ab cd ef"], k=BATCH + 600)
    assert_finds_as_sklearn([*documents, *[""] * (2 * BATCH + 1), "cd cd"], **parameters)


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2), (3, 3)])
def test_lists_of_tokens_that_end_around_a_batch(ngram_range):
    sizes = [BATCH - 1, 1, 0, BATCH, 0, 0, BATCH + 1, 2, 2 * BATCH - 3, 5]
    texts = [" ".join(f"w{i % 50}" for i in range(size)) for size in sizes]
    assert_finds_as_sklearn(texts, tokenizer=str.split, ngram_range=ngram_range)


def test_a_token_of_a_megabyte():
    documents = ["a" * 2**20 + " bb", "Ж" * 2**19, "a" * 2**20 + "b"]
    assert_finds(documents, lambda text: text.lower().split())


def test_characters_that_fold_to_many_bytes_fill_a_page_safely():
    documents = ["\ufdfa" * 1000, "a" * (PAGE - 1) + "\ufdfa" * 30]
    assert_finds_as_sklearn(documents, strip_accents="unicode")
    assert_finds_as_sklearn([[text] for text in documents], analyzer=list)


def test_utf8_gives_what_strings_do():
    characters = [c for c in AWKWARD if not "\ud800" <= c <= "\udfff"]
    documents = [text.encode() for text in noise(1, 40, 3000, characters)]
    assert_finds_as_sklearn(documents)


@pytest.mark.parametrize("parameters", [{"analyzer": "char"}, {"token_pattern": r"\S+"}], ids=repr)
@pytest.mark.parametrize("bad", [b"ab\xff", "ab\ud800"], ids=ascii)
@pytest.mark.parametrize("position", [0, 511, 512, 9000])
def test_an_error_names_its_document_in_any_page(position, bad, parameters):
    documents = ["some words"] * position + [bad, "more words", bad]
    with pytest.raises(UnicodeError, match=f"in document {position}$"):
        HashingVectorizer(ngram_range=(1, 2), **parameters).transform(documents)
