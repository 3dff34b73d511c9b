"""The scanner finds what `re.findall` does."""

import random
import re
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    AWKWARD,
    SKLEARN_PATTERN,
    assert_finds,
    assert_finds_as_sklearn,
    noise,
    runs_in_kernels,
    texts,
)

from fastvec import CountVectorizer
from fastvec._estimator.text import _shared_cache
from fastvec._tokens import pattern_shapes, patterns

COMMON_PATTERNS = [
    patterns.WORDS,
    patterns.WORDS_OF_ANY_LENGTH,
    SKLEARN_PATTERN,
    r"\b\w+\b",
    r"\w{1,}",
    r"\S+",
    r"\S\S+",
    r"[^ ]+",
    r"\b[a-zA-Z]{3,}\b",
    r"\b[a-z][a-z]{2,}\b",
    r"\b[\w-]+\b",
    r"\b[a-zA-Z]\w+\b",
    r"[A-Za-z][A-Za-z0-9+#\-]*",
    r"\d+",
    r"(?u)\b(\w\w+)\b",
    r"(\b[^\d\W]{2,15}\b)",
    r"(?a)\b\w\w\w+\b",
    r"(?ix) [a-z] [a-z']+",
    r"[#@\w](?:['’]*\w)*",
    r"(?s).",
]
OTHER_PATTERNS = [r"\w+|\S", r"#?\w+", r"\w*", r"\w+?", r"\w++", r"(\w)+", r"(\w)\w", r"^\w+", ""]
CLASSES = [r"\w", r"\W", r"\S", r"\d", ".", "a", "-", "[a-z]", "[^a]", "[ab]", r"[\w-]"]
CLASSES += [r"[^\W\d]", "[é-ÿЖ😀]", "[-'#]", r"[^\x00-\x7f]"]
REPEATS = ["", "", "+", "+", "*", "?", "{2}", "{2,}", "{3,}", "{1,3}", "{2,4}", "{0,2}"]
CHARACTERS = [*"aaabbzA19_--'#  \néЖ猫😀\u0301"]


def generated_pattern(rng):
    first, rest, joiner = rng.choices(CLASSES, k=3)
    repeats = rng.choices(REPEATS, k=2)
    body = rng.choice(
        [
            f"{first}{repeats[0]}",
            f"{first}{rest}{repeats[0]}",
            f"{first}{rest}{repeats[0]}",
            f"{first}{repeats[0]}{rng.choice([first, rest])}{repeats[1]}",
            f"{first}(?:{joiner}*{rest}){rng.choice('+*')}",
        ]
    )
    start, end = rng.choices(["", r"\b"], k=2)
    flags = rng.choice(["", "", "", "(?u)", "(?a)", "(?i)", "(?s)"])
    return flags + rng.choice(["{}{}{}", "{}{}{}", "{}({}){}", "({}{}{})"]).format(start, body, end)


def assert_as_re(documents, pattern):
    assert_finds(documents, re.compile(pattern).findall, token_pattern=pattern, lowercase=False)


@pytest.mark.parametrize("pattern", COMMON_PATTERNS, ids=ascii)
def test_common_patterns_run_in_the_kernels(pattern):
    assert runs_in_kernels(CountVectorizer(token_pattern=pattern))
    assert_as_re(noise(1, 300), pattern)


@pytest.mark.parametrize("pattern", OTHER_PATTERNS)
def test_other_patterns_go_through_re(pattern):
    assert not runs_in_kernels(CountVectorizer(token_pattern=pattern))
    assert_as_re(noise(2, 100), pattern)


def test_generated_patterns():
    rng, documents, native = random.Random(0), noise(3, 60, 30, CHARACTERS), 0
    for _ in range(300):
        pattern = generated_pattern(rng)
        native += runs_in_kernels(CountVectorizer(token_pattern=pattern, lowercase=False))
        assert_as_re(documents, pattern)
    assert native > 150


def bare_categories(parse):
    def changed(*arguments):
        parsed = parse(*arguments)
        for code, value in parsed:
            if code.name == "MAX_REPEAT" and value[2][0][0].name == "IN":
                (first, *others) = value[2][0][1]
                if first[0].name == "CATEGORY" and not others:
                    value[2][0] = first
        return parsed

    return changed


@pytest.mark.parametrize("change", ["bare categories", "unknown tree", "no module"])
def test_a_change_in_res_parser_changes_no_result(change, monkeypatch, request):
    caches = pattern_shapes.recognize, pattern_shapes._parser_is_as_expected, _shared_cache
    for cache in caches:
        cache.cache_clear()
        request.addfinalizer(cache.cache_clear)
    parser = SimpleNamespace(**vars(sys.modules["re._parser"]))
    parser.parse = bare_categories(parser.parse) if change == "bare categories" else list
    monkeypatch.setitem(sys.modules, "re._parser", None if change == "no module" else parser)
    assert runs_in_kernels(CountVectorizer())
    assert_as_re(noise(4, 50), r"\S+")
    for analyzer in ("char", "char_wb"):
        assert_finds_as_sklearn(noise(4, 50), analyzer=analyzer, ngram_range=(1, 2))


@pytest.mark.parametrize("pattern", [patterns.WORDS, patterns.WORDS_OF_ANY_LENGTH], ids="+*")
def test_the_quick_forms_of_a_default_pattern_find_its_tokens(pattern):
    find = CountVectorizer(token_pattern=pattern).build_tokenizer()
    for text in noise(5, 2000, 12, [*AWKWARD, "\U000101fd", "\U0001e94a", "\ufe2f"]):
        assert find(text) == re.findall(pattern, text)


@given(st.lists(texts, max_size=10))
def test_any_text(documents):
    assert_finds(documents, lambda text: re.findall(patterns.WORDS, text.lower()))


@pytest.mark.parametrize("pattern", [patterns.WORDS, r"\b[\w-]{2,70}\b"], ids=ascii)
@pytest.mark.parametrize("letter", "aé猫𠀀")
def test_a_token_of_any_length_at_any_place_in_a_vector(vector_path, letter, pattern):
    documents = [" " * gap + letter * size for gap in (0, 1, 31, 62, 63) for size in range(135)]
    assert_as_re(documents, pattern)


def test_every_ascii_character_on_every_path(vector_path):
    documents = [f"{character}Ab{character}yZ{character}" * 9 for character in map(chr, range(128))]
    for pattern in [SKLEARN_PATTERN, r"\S+", r"[\x00acegikmoqsuwy02468\x7f]+"]:
        cut = re.compile(pattern).findall
        assert_finds(documents, lambda text, cut=cut: cut(text.lower()), token_pattern=pattern)
