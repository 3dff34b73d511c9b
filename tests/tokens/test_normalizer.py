"""Accents that stay apart from their letters are folded by the kernels, as Python folds them."""

import random
import sys
import unicodedata

import pytest
from support import assert_finds

from fastvec import CountVectorizer, Tokenizer
from fastvec._tokens.character_rules import Rules
from fastvec._tokens.character_table import Trait
from fastvec._tokens.composition import composing_pairs
from fastvec._tokens.folding import FORMS, Folding

LETTERS = [
    character
    for character in map(chr, [*range(0x21, 0x250), *range(0x370, 0x500), *range(0x1E00, 0x2000)])
    if unicodedata.category(character)[0] in "LS"
]
COMMON = "\u0300\u0301\u0302\u0304\u0306\u0307\u0308\u030c\u0313\u031b\u0323\u0327\u0338"
MARKS = [*COMMON * 9, *map(chr, range(0x300, 0x350))]


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("strip_accents", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_any_letter_with_any_accents(form, strip_accents, lowercase):
    rng = random.Random(0)
    documents = [
        letter + "".join(rng.choices(MARKS, k=rng.choice([1, 1, 2, 3])))
        for letter in [*LETTERS * 4, *"aeiouAEIJOUиИуіІΣ𝐈ᴬ™ﬁ\u212bªｶ" * 100]
    ]
    tokenizer = Tokenizer(r"(?s).+", lowercase, form, strip_accents)
    assert_finds(documents, tokenizer, tokenizer=tokenizer, lowercase=lowercase)


@pytest.mark.parametrize("encode", [str, str.encode])
@pytest.mark.parametrize("strip_accents", [False, True])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_yoruba_and_stressed_russian_need_no_python(form, strip_accents, encode, monkeypatch):
    text = unicodedata.normalize(form, "Ẹ\u0300kọ\u0301 ọ\u0300rẹ\u0301 молоко\u0301 за\u0301мок")
    documents = [encode(" " * gap + text) for gap in range(70)]
    model = CountVectorizer(tokenizer=Tokenizer(strip_accents=strip_accents)).fit(documents)
    monkeypatch.setattr(Folding, "__call__", None)
    assert model.transform(documents).sum() == 4 * 70


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
def test_vietnamese_letters_need_no_look(form):
    traits = Rules(Folding(True, form)).describe(range(0x1E00, 0x1F00)).traits
    assert not any(each & (Trait.UNSTABLE | Trait.SECOND_HALF | Trait.REORDERS) for each in traits)


def test_every_pair_that_unicode_composes_is_listed():
    characters = map(chr, range(sys.maxunicode + 1))
    splits = map(str.split, filter(None, map(unicodedata.decomposition, characters)))
    pairs = ["".join(chr(int(code, 16)) for code in s) for s in splits if s[0][0] != "<"]
    composed = {pair: unicodedata.normalize("NFC", pair) for pair in pairs if len(pair) == 2}
    expected = {p: c for p, c in composed.items() if len(c) == 1 and not "\uac00" <= c <= "\ud7a3"}
    assert expected.items() <= composing_pairs().items()
    assert all(unicodedata.normalize("NFC", p) == c for p, c in composing_pairs().items())
