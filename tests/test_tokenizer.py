import pickle
import re
import sys
import threading
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from support import (
    assert_finds,
    assert_finds_as_sklearn,
    assert_matches,
    by_re,
    corpora,
    noise,
    prose,
    runs_in_kernels,
    terms_of,
    twin,
)

import fastvec
from fastvec import (
    ENGLISH_STOP_WORDS,
    BM25Vectorizer,
    CooccurrenceVectorizer,
    CountVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
    Tokenizer,
    config_context,
)
from fastvec._tokens.patterns import MARKS, WORDS
from fastvec._tokens.stop_lists import LANGUAGES

FORMS = ["NFC", "NFD", "NFKC", "NFKD"]


def first_two(word):
    return word[:2]


def assert_tokens(tokenizer, text, expected):
    assert tokenizer(text) == expected
    with by_re():
        assert tokenizer(text) == expected
    assert terms_of([text], tokenizer=tokenizer, lowercase=False) == [Counter(expected)]


@pytest.mark.parametrize("strip_accents", [False, True])
@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("form", [None, *FORMS])
def test_the_kernels_give_what_python_does(form, lowercase, strip_accents):
    # Short documents, because one character that composes sends all of its document to Python.
    documents = noise(0, 1500, 7)
    for options in [{"pattern": r"(?s).+"}, {"split_unspaced": True}]:
        tokenizer = Tokenizer(WORDS, lowercase, form, strip_accents).set_params(**options)
        assert runs_in_kernels(CountVectorizer(tokenizer=tokenizer, lowercase=lowercase))
        assert_finds(documents, tokenizer, tokenizer=tokenizer, lowercase=lowercase)


tokenizers = st.builds(
    Tokenizer,
    pattern=st.sampled_from([WORDS, r"\b[\w-]{2,4}\b", r"\w+|\S", r"(\w)\w*"]),
    normalize=st.sampled_from([None, "NFC", "NFKC"]),
    strip_accents=st.booleans(),
    stop_words=st.sampled_from([None, "english", ["CAT", "ab", "天天"]]),
    stemmer=st.sampled_from([None, first_two, lambda word: word[3:]]),
    split_unspaced=st.booleans(),
)


@pytest.mark.parametrize(
    "options",
    [{}, {"ngram_range": (1, 3)}, {"strip_accents": "ascii"}, {"preprocessor": str.upper}],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:The vectorizer's strip_accents")
@pytest.mark.filterwarnings("ignore:Your stop_words")
@given(tokenizer=tokenizers, documents=corpora)
def test_it_gives_the_same_in_sklearns_classes(options, tokenizer, documents):
    assert_finds_as_sklearn(documents, tokenizer=tokenizer, **options)


@pytest.mark.filterwarnings("ignore:Your stop_words")
@given(tokenizer=tokenizers, documents=corpora)
def test_it_can_be_the_analyzer(tokenizer, documents):
    assert_finds(documents, tokenizer, analyzer=tokenizer)


@pytest.mark.filterwarnings("ignore:Your stop_words")
@given(
    tokenizer=tokenizers,
    documents=corpora,
    boundaries=st.sampled_from([None, ".b"]),
    phrases=st.sampled_from([None, ["the cat", "a dog", "cats and dog"]]),
)
@pytest.mark.filterwarnings("ignore:The phrases")
def test_a_direct_call_gives_pythons_tokens_in_order(tokenizer, documents, boundaries, phrases):
    tokenizer.set_params(boundaries=boundaries, phrases=phrases)
    documents += [" ".join(documents) * 100, np.str_(documents[0])]
    with by_re():
        expected = list(map(tokenizer, documents))
    assert list(map(tokenizer, documents)) == expected


def test_a_call_after_a_stemmers_error_starts_afresh():
    tokenizer = Tokenizer(stemmer={"cats": "cat", "dogs": "dog"}.__getitem__)
    with pytest.raises(KeyError, match="hens"):
        tokenizer("cats " * 5000 + "hens dogs")
    assert tokenizer("dogs cats") == ["dog", "cat"]


@pytest.mark.parametrize("form", FORMS)
def test_normal_forms_are_unicodedatas(form):
    def expected(text):
        return re.findall(r"\S+", unicodedata.normalize(form, text))

    tokenizer = Tokenizer(r"\S+", lowercase=False, normalize=form)
    assert_finds(noise(1, 1000, 10), expected, tokenizer=tokenizer, lowercase=False)


@pytest.mark.parametrize("strip_accents", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_text_that_reads_the_same_gives_the_same_tokens(form, strip_accents):
    tokenizer = Tokenizer(r"\S+", normalize=form, strip_accents=strip_accents)
    for text in noise(2, 1000, 10):
        tokens = tokenizer(text)
        assert all(unicodedata.is_normalized(form, token) for token in tokens)
        assert tokenizer(unicodedata.normalize("NFC", text)) == tokens
        assert tokenizer(unicodedata.normalize("NFD", text)) == tokens


def test_compatibility_forms_are_lowercased_too():
    assert_tokens(
        Tokenizer(normalize="NFKC"), "Ｆｕｌｌ ﬁne 𝐁𝐨𝐥𝐝 ™", ["full", "fine", "bold", "tm"]
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Crème brûlée re\u0301sume\u0301 Việt", "creme brulee resume viet"),
        ("İstanbul", "istanbul"),
        ("ελληνικά ἀρχή", "ελληνικα αρχη"),
        ("ёлка доро\u0301га мой", "елка дорога мой"),
        ("كِتَابٌ أنا", "كتاب أنا"),
        ("שָׁלוֹם", "שלום"),
        ("किताब ज\u093cमीन தமிழ் น้ำ ที่", "किताब ज\u093cमीन தமிழ் น้ำ ที่"),
        ("がっこう 한국", "がっこう 한국"),
    ],
    ids=ascii,
)
def test_only_optional_marks_are_stripped(text, expected):
    assert_tokens(Tokenizer(strip_accents=True), text, expected.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("用Python写代码。好", "用 python 写代 代码 好"),
        ("東京タワーへ", "東京 京タ タワ ワー ーへ"),
        ("กินข้าว ๑๒", "กิน นข้ ข้า าว ๑๒"),
        ("ລາວ", "ລາ າວ"),
        ("ខ្មែរ", "ខ្មែ មែរ"),
        ("မြန်မာ", "မြန် န်မာ"),
        ("한국어 किताब", "한국어 किताब"),
        ("𠀀𠀁𠀂", "𠀀𠀁 𠀁𠀂"),
    ],
    ids=ascii,
)
def test_unspaced_scripts_become_pairs_of_letters(text, expected):
    assert_tokens(Tokenizer(split_unspaced=True), text, expected.split())


def test_unspaced_text_is_left_whole_by_default():
    assert_tokens(Tokenizer(), "今天下雨", ["今天下雨"])


def test_stop_words_are_folded_as_the_text_is():
    tokenizer = Tokenizer(strip_accents=True, stop_words={"Für", "e\u0301te\u0301"})
    assert_tokens(tokenizer, "FÜR fur été Haus", ["haus"])


@pytest.mark.parametrize(
    ("options", "tokens"),
    [
        ({"stop_words": ["doesn't"]}, "['doesn']"),
        ({"stop_words": {"of course", "of"}}, "['course']"),
        ({"stop_words": ["为什么"], "split_unspaced": True}, "['为什', '什么']"),
    ],
    ids=ascii,
)
def test_stop_words_that_can_never_match_are_warned_of(options, tokens):
    with pytest.warns(UserWarning, match=f"stop_words may be inconsistent.*{re.escape(tokens)}"):
        CountVectorizer(tokenizer=Tokenizer(**options)).fit(["it doesn't work"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("pattern", [None, r"[^,]+"])
def test_stop_words_that_leave_nothing_behind_are_not(pattern):
    assert Tokenizer(pattern, stop_words=["a", "Doesn't", "doesn"])("doesn't") == []


@pytest.mark.filterwarnings("error::UserWarning")
def test_each_language_has_stop_words():
    pytest.importorskip("bm25s"), pytest.importorskip("stopwordsiso")
    assert Tokenizer(stop_words="german")("Gott und die Zeit") == ["gott", "zeit"]
    assert Tokenizer(stop_words="polish")("Wojna się nie kończy") == ["wojna", "kończy"]
    for language in LANGUAGES:
        assert len(Tokenizer(stop_words=language)._rules().stop_words) > 25


def test_a_saved_model_holds_its_stop_words_and_marks(tmp_path, monkeypatch):
    pytest.importorskip("bm25s")
    with monkeypatch.context() as earlier:
        earlier.setattr(Tokenizer, "_marks", MARKS.replace("\u0711", ""))
        fastvec.save(Tokenizer(stop_words="german"), tmp_path / "model")
        pickled = pickle.dumps(Tokenizer(stop_words="german"))
    monkeypatch.setitem(sys.modules, "bm25s.stopwords", None)
    for copy in fastvec.load(tmp_path / "model"), pickle.loads(pickled):
        assert copy("und aa\u0711bb") == ["aa", "bb"]
    with pytest.raises(ImportError, match=r"pip install 'fastvec\[stopwords\]'"):
        Tokenizer(stop_words="german")("und")


def test_a_long_list_of_stop_words_can_be_edited_in_place():
    tokenizer = Tokenizer(stop_words=[f"w{number}" for number in range(1000)])
    assert tokenizer("aa bb") == ["aa", "bb"]
    tokenizer.stop_words.append("aa")
    assert tokenizer("aa bb") == ["bb"]
    tokenizer.stop_words[0] = "bb"
    assert terms_of(["aa bb cc"], tokenizer=tokenizer) == [{"cc": 1}]


@pytest.mark.parametrize("cls", [BM25Vectorizer, CooccurrenceVectorizer])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lowercase": False},
        {"token_pattern": r"\S+|-"},
        {"tokenizer": str.split},
        {"tokenizer": str.split, "lowercase": False},
        {"tokenizer": Tokenizer(normalize=None)},
        {"strip_accents": str.strip},
        {"analyzer": "tokens"},
    ],
    ids=repr,
)
def test_a_vectorizers_normal_form_comes_before_any_way_to_cut(cls, options):
    text = "café cafe\u0301 \u1112\u1161\u11ab\u1100\u1173\u11af"
    document = text.split() if "analyzer" in options else text
    assert list(cls(**options).fit([document]).vocabulary_) == ["café", "한글"]
    assert cls(**options).build_analyzer()(document) == ["café", "café", "한글"]
    assert len(cls(normalize=None, **options).fit([document]).vocabulary_) == 3


def test_a_normal_form_leaves_other_objects_to_the_users_tokenizer():
    vectorizer = BM25Vectorizer(tokenizer=list, lowercase=False)
    assert list(vectorizer.fit([("aa", "bb")]).vocabulary_) == ["aa", "bb"]
    assert vectorizer.build_analyzer()(("aa", "bb")) == ["aa", "bb"]


def test_snowball_stems_what_is_left_after_stop_words():
    stem = pytest.importorskip("Stemmer").Stemmer("english").stemWords
    tokenizer = Tokenizer(stop_words="english", stemmer="english")
    assert_tokens(tokenizer, "Only very running cats", ["run", "cat"])
    assert_finds(
        prose(400),
        lambda text: stem([w for w in Tokenizer()(text) if w not in ENGLISH_STOP_WORDS]),
        tokenizer=tokenizer,
    )


@pytest.mark.parametrize("cls", [HashingVectorizer, TfidfVectorizer])
def test_stems_are_hashed_and_weighted_like_any_terms(cls):
    ours = cls(tokenizer=Tokenizer(stemmer=first_two), token_pattern=None, ngram_range=(1, 2))
    assert_matches(ours.fit_transform(prose(300)), twin(ours).fit_transform(prose(300)))


@pytest.mark.parametrize("pattern", [WORDS, r"\w+|\S"], ids=ascii)
def test_a_stemmer_sees_each_distinct_word_once_on_the_calling_thread(pattern):
    def stemmer(word):
        calls.append((word, threading.get_ident()))
        return word[:3]

    calls, documents = [], prose(2000)
    words = dict.fromkeys(Tokenizer(pattern, stop_words=["the"])(" ".join(documents)))
    tokenizer = Tokenizer(pattern, stop_words=["the"], stemmer=stemmer)
    with config_context(num_threads=4):
        CountVectorizer(tokenizer=tokenizer).fit_transform(documents)
    assert sorted(calls) == sorted((word, threading.get_ident()) for word in words)


def test_it_can_be_pickled_and_cloned_after_use():
    pytest.importorskip("Stemmer")
    tokenizer = Tokenizer(stop_words=["the"], stemmer="english")
    assert tokenizer("the cats") == ["cat"]
    assert pickle.loads(pickle.dumps(tokenizer))("the cats") == ["cat"]
    assert clone(tokenizer)("the cats") == ["cat"]


def test_changes_take_effect_in_a_vectorizer_that_holds_it():
    vectorizer = CountVectorizer(tokenizer=Tokenizer(stop_words=[]), vocabulary=["cat", "the"])
    assert vectorizer.transform(["the cats"]).toarray().tolist() == [[0, 1]]
    vectorizer.set_params(tokenizer__stemmer=lambda word: word[:3])
    assert vectorizer.transform(["the cats"]).toarray().tolist() == [[1, 1]]
    vectorizer.tokenizer.stop_words.append("the")
    assert vectorizer.transform(["the cats"]).toarray().tolist() == [[1, 0]]


def test_a_subclass_that_changes_the_call_is_honoured():
    class Backwards(Tokenizer):
        def __call__(self, text):
            return [token[::-1] for token in super().__call__(text)]

    assert terms_of(["Stop"], tokenizer=Backwards()) == [{"pots": 1}]


@pytest.mark.parametrize("options", [{}, {"strip_accents": str.strip}, {"ngram_range": (0, 1)}])
def test_the_vectorizer_may_not_undo_lowercase_false(options):
    vectorizer = CountVectorizer(tokenizer=Tokenizer(lowercase=False), **options)
    with pytest.raises(ValueError, match="Pass lowercase=False to the vectorizer"):
        vectorizer.fit(["Aa"])
    assert "Aa" in vectorizer.set_params(lowercase=False).fit(["Aa"]).vocabulary_


def test_the_vectorizers_stop_words_may_not_follow_a_stemmer():
    vectorizer = CountVectorizer(tokenizer=Tokenizer(stemmer=first_two), stop_words=["very"])
    with pytest.raises(ValueError, match=r"Tokenizer\(stop_words=\.\.\., stemmer"):
        vectorizer.fit(["very good"])


def test_the_vectorizers_stop_words_join_those_of_one_that_does_not_stem():
    tokenizer = Tokenizer(stop_words=["aa"])
    assert terms_of(["aa bb cc"], tokenizer=tokenizer, stop_words=["bb"]) == [{"cc": 1}]


def test_stop_words_that_the_vectorizers_strip_accents_would_hide_are_named():
    vectorizer = CountVectorizer(tokenizer=Tokenizer(stop_words=["für"]), strip_accents="unicode")
    with pytest.warns(UserWarning, match=r"\['für'\] cannot match"):
        vectorizer.fit(["für dich"])


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"stemmer": "klingon"}, ValueError, "No stemmer for 'klingon'.*english"),
        ({"stemmer": len}, TypeError, "gave 4 for 'word'"),
        ({"normalize": "nfc"}, ValueError, "'normalize'"),
        ({"stop_words": "klingon"}, ValueError, "no stop_words for 'klingon'.*french"),
        ({"pattern": "(a)(b)"}, ValueError, "capturing group"),
    ],
    ids=repr,
)
def test_bad_parameters(parameters, error, message):
    if parameters.get("stemmer") == "klingon":
        pytest.importorskip("Stemmer")
    with pytest.raises(error, match=message):
        Tokenizer(**parameters)("word")
    with pytest.raises(error, match=message):
        CountVectorizer(tokenizer=Tokenizer(**parameters)).fit(["word"])


def test_it_takes_one_string():
    with pytest.raises(TypeError, match="takes one string; got a list"):
        Tokenizer()(["word"])


def test_a_missing_stemmer_package_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "Stemmer", None)
    with pytest.raises(ImportError, match=r"pip install 'fastvec\[stem\]'"):
        Tokenizer(stemmer="english")("word")


class PicklesItsDict(Tokenizer):
    def __getstate__(self):
        return self.__dict__


@pytest.mark.parametrize("stemmer", [None, first_two])
def test_a_used_subclass_can_pickle_all_its_attributes(stemmer):
    tokenizer = PicklesItsDict(stemmer=stemmer, phrases=["red fox"])
    tokens = tokenizer("A red fox ran")
    assert pickle.loads(pickle.dumps(tokenizer))("A red fox ran") == tokens
