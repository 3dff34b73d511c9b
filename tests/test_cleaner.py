import html
import pickle
import random
import unicodedata
from html.entities import html5

import pytest
from cleaning_twin import FRAGMENTS, KINDS, clean
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from support import (
    assert_finds,
    assert_finds_as_sklearn,
    assert_identical,
    corpora,
    noise,
    runs_in_kernels,
    terms_of,
)

import fastvec
from fastvec import BM25Vectorizer, Cleaner, CountVectorizer, TfidfVectorizer, Tokenizer

FORMS = [None, "NFC", "NFD", "NFKC", "NFKD"]


def messy(seed, count):
    rng = random.Random(seed)
    return [
        "".join(rng.choices(rng.sample(FRAGMENTS, 12), k=rng.randrange(25))) for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("html", "one<br>two <A HREF=x>three</A>", "one two three"),
        ("html", "3 < 4 and 5 > 2, x<y, i <3 you", None),
        ("html", "<bob@example.com> <https://example.com>", None),
        ("html", "<a title=\"1 > 0\" onclick='if(a<b)f()'>link</a>", "link"),
        ("html", '<a href="unclosed>link</a> text', "link text"),
        ("html", "a<script>if (x<y) '<b>'</script >b<STYLE media=all>p{}</style>c", "a b c"),
        ("html", "put <script> in the head", "put in the head"),
        ("html", "<!DOCTYPE html><?xml v?>a<!-- <b>x</b> -->b<![endif]>c", "a b c"),
        ("html", "<![CDATA[kept]]>", "kept]]>"),
        (
            "html",
            "&lt;b&gt; caf&eacute; &#233;&#xE9; it&#146;s hy&shy;phen",
            "<b> café éé it’s hyphen",
        ),
        ("html", "r&d at&t ?a=1&copy=2 &nosuch;", None),
        ("urls", "see https://a.org/x?y=1&z=2#top, or (WWW.b.de/Köln).", "see , or ( )."),
        ("urls", "看http://t.cn/abc今天", "看 今天"),
        ("urls", "awww.nice file.txt note: this", None),
        ("emails", "ask jo.o'neil+x@mail.example.co.uk. wait...a@b.de", "ask . wait... "),
        ("emails", "me@home lib@1.2.3 @name", None),
        ("mentions", "@Jose\u0301_1: hi (@b) 谢谢@张三 @bob你好", ": hi ( ) 谢谢 你好"),
        ("mentions", "bob@example.com 3 @ 4", None),
        ("numbers", "1,000.5 at 12:30, ٢٠٢٤ 2024年 covid-19.", "at , 年 covid- ."),
        ("numbers", "mp3 3rd v1.2.3 3.5mm", None),
    ],
    ids=ascii,
)
def test_what_is_removed(kind, text, expected):
    assert Cleaner(kind)(text).split() == (expected or text).split()


@pytest.mark.parametrize("remove", [[], *([kind] for kind in KINDS), KINDS], ids=str)
def test_it_does_what_its_slow_twin_does(remove):
    cleaner = Cleaner(remove, "turkish")
    for text in messy(0, 1500):
        assert cleaner(text) == clean(text, remove, "turkish"), ascii(text)


def test_matches_are_found_at_any_place_in_a_long_text(vector_path):
    text = "".join(f"{' ' * (i % 67)}<b>&amp; 12 a@b.cd @ef www.g I" for i in range(400))
    assert Cleaner(KINDS, "turkish")(text) == clean(text, KINDS, "turkish")


def test_every_named_reference_is_decoded():
    text = " ".join(f"&{name}" for name in html5 if not name.startswith("shy"))
    assert Cleaner("html", lowercase=False, normalize=None)(text) == html.unescape(text)


@pytest.mark.parametrize(
    "unit",
    [
        "<",
        "<a ",
        '<a ="',
        '<a "="',
        "<!--",
        "<script>",
        "<![",
        "&a",
        "a.",
        "a@",
        "a.a@a-",
        "1.",
        "a:",
    ],
)
def test_text_that_invites_backtracking_is_cleaned(unit):
    """With time that grew by the square, this would not end."""
    text = f"x{unit * 500_000}x"
    assert Cleaner(KINDS)(text)[:20] == clean(f"x{unit * 50}x", KINDS)[:20]


def test_soft_hyphens_and_tatweel_always_go():
    assert Cleaner()("Zu\u00adcker كـــتاب") == "zucker كتاب"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_turkish_capitals(form):
    text = unicodedata.normalize(form, "ISPARTA İZMİR MİLLÎ")
    assert Cleaner(lowercase="turkish")(text) == "ısparta izmir millî"


cleaners = st.builds(
    Cleaner,
    remove=st.sets(st.sampled_from(KINDS)),
    lowercase=st.sampled_from([True, False, "turkish"]),
    normalize=st.sampled_from(FORMS),
    strip_accents=st.booleans(),
)
messy_corpora = corpora | st.integers(0, 999).map(lambda seed: messy(seed, 5))


@pytest.mark.parametrize(
    "options",
    [
        {"ngram_range": (1, 2)},
        {"analyzer": "char", "ngram_range": (1, 2)},
        {"analyzer": "char_wb", "ngram_range": (2, 3)},
        {"token_pattern": r"\w+|\S"},
        {"tokenizer": str.split},
        {"tokenizer": Tokenizer()},
        {"tokenizer": Tokenizer(r"\w+|\S")},
    ],
    ids=repr,
)
@given(cleaner=cleaners, documents=messy_corpora)
def test_it_gives_the_same_in_sklearns_classes(options, cleaner, documents):
    assert_finds_as_sklearn(documents, preprocessor=cleaner, **options)


@pytest.mark.parametrize("first", FORMS)
@pytest.mark.parametrize("second", FORMS)
def test_a_tokenizer_folds_what_the_cleaner_has_folded(first, second):
    for lowercase, strip in [(True, False), (False, False), (False, True)]:
        cleaner = Cleaner(lowercase=lowercase, normalize=first)
        tokenizer = Tokenizer(r"(?s).+", normalize=second, strip_accents=strip)
        assert runs_in_kernels(CountVectorizer(preprocessor=cleaner, tokenizer=tokenizer))
        assert_finds_as_sklearn(noise(3, 300, 7), preprocessor=cleaner, tokenizer=tokenizer)


def test_bytes_are_checked_even_where_they_are_removed():
    with pytest.raises(UnicodeDecodeError, match="in document 1"):
        CountVectorizer(preprocessor=Cleaner("html")).fit([b"fine", b"<a \xff>text"])


def test_tokens_that_it_removes_are_dropped():
    documents = [["New York", "42", "http://a.b", "<b>Bold</b>"]]
    options = {"analyzer": "tokens", "preprocessor": Cleaner(KINDS), "ngram_range": (1, 2)}
    assert terms_of(documents, **options) == [{"new york": 1, "bold": 1, "new york bold": 1}]
    assert_finds(documents, CountVectorizer(**options).build_analyzer(), **options)


def test_it_is_saved_pickled_and_cloned_with_its_model(tmp_path):
    documents = ["<b>ISPARTA</b> 42", "izmir"]
    model = TfidfVectorizer(preprocessor=Cleaner({"html", "numbers"}, "turkish")).fit(documents)
    fastvec.save(model, tmp_path / "model")
    copies = fastvec.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))
    for copy in [*copies, clone(model).fit(documents)]:
        assert_identical(copy.transform(documents), model.transform(documents))


def test_changes_take_effect_in_a_vectorizer_that_holds_it():
    vectorizer = BM25Vectorizer(preprocessor=Cleaner([])).fit(["<em> 42"])
    vectorizer.preprocessor.remove.append("html")
    assert vectorizer.transform(["<em> 42"]).nnz == 1
    assert vectorizer.set_params(preprocessor__remove=KINDS).transform(["<em> 42"]).nnz == 0


def test_a_subclass_that_changes_the_call_is_honoured():
    class Backwards(Cleaner):
        def __call__(self, text):
            return super().__call__(text)[::-1]

    assert terms_of(["<b>Stop"], preprocessor=Backwards("html")) == [{"pots": 1}]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"remove": ["url"]}, "Cannot remove 'url'.*urls"),
        ({"remove": None}, "'remove'"),
        ({"lowercase": "german"}, "'lowercase'"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        CountVectorizer(preprocessor=Cleaner(**parameters)).fit(["word"])


def test_it_takes_one_string():
    with pytest.raises(TypeError, match="takes one string; got a bytes"):
        Cleaner()(b"word")
