"""Characters fold and class as in the running Python."""

import random
import re
import sys
import unicodedata
from functools import cache

import pytest
from support import assert_finds, assert_finds_as_sklearn, noise, terms_of

from fastvec import BM25Vectorizer, CountVectorizer, Tokenizer
from fastvec._tokens import patterns
from fastvec._tokens.character_rules import Rules
from fastvec._tokens.character_table import Trait
from fastvec._tokens.folding import Folding


@cache
def changeable():
    """Every character that lowercasing, normalizing or stripping accents has a say in."""
    return [
        character
        for character in map(chr, range(0x30000))
        if character.lower() != character
        or unicodedata.decomposition(character)
        or unicodedata.combining(character)
    ]


def test_every_code_point():
    """Between letters, a character either joins them, as lowercased, or parts them."""
    pages = [range(start, start + 256) for start in range(0, sys.maxunicode + 1, 256)]
    documents = [f"a{'a'.join(map(chr, page))}a" for page in pages]
    assert_finds_as_sklearn(documents, token_pattern=patterns.WORDS_OF_ANY_LENGTH)


@pytest.mark.parametrize("strip_accents", ["ascii", "unicode"])
def test_every_accent_is_stripped_as_sklearn_does(strip_accents):
    characters = [*changeable(), *"가각힣"]
    documents = ["a".join(characters[i : i + 50]) for i in range(0, len(characters), 50)]
    assert_finds_as_sklearn(documents, strip_accents=strip_accents, token_pattern=r"\S+")


@pytest.mark.parametrize(
    "parameters",
    [{}, {"normalize": "NFD"}, {"normalize": "NFKC", "strip_accents": True}],
    ids=repr,
)
def test_every_character_normalizes_in_the_kernels_as_in_python(parameters):
    # Each has a document to itself, because one that composes sends its document to Python.
    documents = [f"a{character}" for character in changeable()]
    documents += [unicodedata.normalize("NFD", text) for text in documents[::3]]
    tokenizer = Tokenizer(r"\S+", **parameters)
    assert_finds(documents, tokenizer, tokenizer=tokenizer)


def test_sigma_is_final_where_str_lower_says_so():
    documents = noise(0, 1500, 8, [*"ΣΣΣΣΑ1.'\u00ad\u0301\u0345ʰ𐐀"])
    documents += ["Α" + "." * 9000 + "Σ" + "." * 9000 + end for end in ["", "Α"]]
    assert_finds(documents, lambda text: text.lower().split(), token_pattern=r"\S+")
    encoded = [text.encode() for text in documents]
    assert_finds(encoded, lambda data: data.decode().lower().split(), token_pattern=r"\S+")


@pytest.mark.parametrize("cls", [CountVectorizer, BM25Vectorizer])
def test_bytes_are_valid_where_python_says_so(cls):
    rng = random.Random(0)
    edges = [0x41, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF]
    leads = [0x80, 0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xE1, 0xED, 0xEF, 0xF0, 0xF1, 0xF4, 0xF5, 0xFF]
    vectorizer, valid = cls(token_pattern=r"(?s).+", vocabulary=["a"]).fit(["a"]), []
    for _ in range(3000):
        data = b"a" * rng.choice([0, 63, 70]) + bytes([rng.choice(leads)])
        data += bytes(rng.choices(edges, k=rng.randint(0, 3)))
        if data.decode(errors="ignore").encode() == data:
            valid.append(data)
        else:
            with pytest.raises(UnicodeDecodeError, match="in document 1"):
                vectorizer.transform([b"a", data])
    assert len(valid) > 100
    assert_finds(valid, lambda data: [data.decode().lower()], token_pattern=r"(?s).+")


def test_the_default_patterns_marks_are_unicodes():
    is_mark = re.compile(f"[{patterns.MARKS}]").match
    newer = tuple(map(int, unicodedata.unidata_version.split("."))) >= (19,)
    for character in map(chr, range(0x20000)):
        category = unicodedata.category(character)
        if category in ("Mn", "Mc") and "VARIATION SELECTOR" not in unicodedata.name(character):
            assert newer or is_mark(character)
        elif category != "Cn":
            assert not is_mark(character)


def test_joiners_count_only_inside_a_word():
    assert terms_of(["\u200cمی\u200cروم\u200d ab\ufe0fcd"]) == [
        {"می\u200cروم": 1, "ab": 1, "cd": 1}
    ]


def test_reading_leaves_no_utf8_copy_on_the_users_strings():
    documents = [f"{word} " * 100 for word in ["café", "猫猫", "𠀀𠀀"]]
    sizes = list(map(sys.getsizeof, documents))
    terms_of(documents)
    terms_of([[text] for text in documents], analyzer="tokens")
    assert list(map(sys.getsizeof, documents)) == sizes


@pytest.mark.parametrize("strip_accents", [False, True])
@pytest.mark.parametrize("form", ["NFC", "NFKC", "NFD"])
def test_characters_compose_across_marks_as_in_python(form, strip_accents):
    rng = random.Random(0)
    splits = {unicodedata.normalize("NFD", character) for character in changeable()}
    splits = sorted(split for split in splits if len(split) > 1)
    marks = ["", "", "\u0323", "\u093c", "\u05b0", "\u0301", "\u1abe", "\u034f", "\u09be", "\u3160"]
    documents = []
    for split in 3 * [*splits, "\u1100\u1161", "\u1100\u1161\u11a8"]:
        cut = rng.randrange(1, len(split))
        first = rng.choice([split[:cut], unicodedata.normalize("NFC", split[:cut]), "ক", "\u1100"])
        documents.append(first + rng.choice(marks) + split[cut:] + rng.choice(marks))
    tokenizer = Tokenizer(r"\S+", normalize=form, strip_accents=strip_accents)
    assert_finds(documents, tokenizer, tokenizer=tokenizer)


@pytest.mark.parametrize("encode", [str, str.encode])
def test_decomposed_text_is_composed_by_the_kernels(encode, monkeypatch):
    text = (
        unicodedata.normalize("NFD", "Tiếng Việt 한국어 がっこう йод")
        + " viê\u0323t \u0628\u0651\u064e"
    )
    documents = [encode(" " * gap + text) for gap in range(70)]
    vectorizer = CountVectorizer(tokenizer=Tokenizer()).fit(documents)
    assert list(vectorizer.vocabulary_) == sorted(set(Tokenizer()(text)))
    monkeypatch.setattr(Folding, "__call__", None)
    assert vectorizer.transform(documents).sum() == 7 * 70


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
def test_the_characters_that_the_kernels_do_not_look_at_stand_alone(form):
    rules = Rules(Folding(lowercase=True, normalize=form))
    depends = Trait.UNSTABLE | Trait.SECOND_HALF | Trait.REORDERS
    for codes in [range(0x300), range(0x400, 0x480), range(0x2000, 0x2070)]:
        assert not any(traits & depends for traits in rules.describe(codes).traits)


def test_indic_text_in_normal_form_is_folded_by_the_kernels(monkeypatch):
    documents = ["বাংলা ভাষা", "தமிழ் நாடு", "ज़िंदगी लड़का", "മലയാളം"]
    vectorizer = CountVectorizer(tokenizer=Tokenizer()).fit(documents)
    monkeypatch.setattr(Folding, "__call__", None)
    assert vectorizer.transform(documents).sum() == 7
