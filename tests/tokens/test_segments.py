"""A long document that is cut into segments gives what it gives whole."""

import random

import pytest
from support import assert_identical, noise, prose

import fastvec
from fastvec import CountVectorizer, HashingVectorizer, TfidfVectorizer, Tokenizer, config_context
from fastvec._estimator.text import analysis_of
from fastvec._tokens import chunks
from fastvec._tokens.segments import Places

pytestmark = pytest.mark.filterwarnings("ignore:The parameter")

# Whatever lies beside white space can lie beside a cut.
HAZARDS = [
    "ΟΔΟΣ",
    "Σ",
    "\u0301",
    "¨",
    "é",
    "中文",
    "。",
    "\u3000",
    "\xa0",
    "\n",
    " ",
    "  ",
    "the",
    "a.",
]


def long_text(seed):
    rng = random.Random(seed)
    words = [*" ".join(prose(40, seed=seed)).split(), *noise(seed, 300, 4), *HAZARDS * 200]
    words = [word for word in words if word.isprintable() or word.isspace()]
    return "".join(rng.choice(words) + rng.choice(["", " ", " ", "\n"]) for _ in range(25_000))


@pytest.fixture
def cut(monkeypatch):
    """Call a function with small segments, and say how many there were."""

    def call(function):
        def counted(*arguments):
            found.extend(segments := real(*arguments))
            return segments

        found, real = [], chunks.segments_of
        with monkeypatch.context() as patch, config_context(num_threads=3):
            patch.setattr(chunks, "_LONG_DOCUMENT", 1)
            patch.setattr(chunks, "LARGEST_CHUNK", 0)
            patch.setattr(chunks, "segments_of", lambda a, chunk, _: counted(a, chunk, 1000))
            return function(), len(found)

    return call


@pytest.fixture(autouse=True)
def otherwise_whole(monkeypatch):
    monkeypatch.setattr(chunks, "_LONG_DOCUMENT", 1 << 30)


SETTINGS = [
    {},
    {"binary": True, "token_pattern": r"\S+"},
    {"ngram_range": (1, 2)},
    {"ngram_range": (3, 4), "stop_words": "english"},
    {"analyzer": "char"},
    {"analyzer": "char", "ngram_range": (2, 4), "strip_accents": "unicode"},
    {"analyzer": "char", "ngram_range": (1, 3), "strip_accents": "ascii"},
    {"analyzer": "char_wb", "ngram_range": (2, 4)},
    {"preprocessor": str.upper},
    {"tokenizer": Tokenizer(), "ngram_range": (1, 2)},
    {"tokenizer": Tokenizer(boundaries=".\n"), "ngram_range": (1, 3)},
    {"tokenizer": Tokenizer(boundaries="\n。", phrases=["the the"]), "ngram_range": (1, 2)},
    {"tokenizer": Tokenizer(phrases=["the the", "the cat the", "é the"], stop_words=["the"])},
    {"preprocessor": fastvec.Cleaner(remove=["urls", "numbers"], normalize="NFKC")},
]


@pytest.mark.parametrize("parameters", SETTINGS, ids=repr)
@pytest.mark.parametrize("encode", [str, str.encode])
def test_rows_are_those_of_the_whole_document(parameters, encode, cut):
    documents = [encode(text) for text in ["red fox", long_text(0), long_text(1), "", "old dog"]]
    fitted = TfidfVectorizer(**parameters).fit(documents)
    hashers = [HashingVectorizer(n_features=n, **parameters) for n in (64, 2**22 + 2**15)]
    for vectorize in (fitted.transform, *(hasher.transform for hasher in hashers)):
        found, segments = cut(lambda vectorize=vectorize: vectorize(documents))
        assert segments > 60
        assert_identical(found, vectorize(documents))
    again = TfidfVectorizer(**parameters)
    assert_identical(cut(lambda: again.fit_transform(documents))[0], fitted.transform(documents))
    assert again.vocabulary_ == fitted.vocabulary_


@pytest.mark.parametrize(
    "make",
    [
        fastvec.BM25Vectorizer,
        lambda: fastvec.CooccurrenceVectorizer(window=4, stop_words="english"),
        lambda: fastvec.CooccurrenceVectorizer(tokenizer=Tokenizer(phrases=["the the", "é the"])),
        lambda: CountVectorizer(token_pattern=r"[\w ]+"),
        lambda: CountVectorizer(tokenizer=Tokenizer(phrases=["the the", "the cat the"])),
        lambda: CountVectorizer(tokenizer=Tokenizer(stemmer=lambda word: word[:3])),
        lambda: CountVectorizer(preprocessor=fastvec.Cleaner(remove=["html", "numbers"])),
    ],
)
def test_what_could_reach_across_a_cut_is_unchanged(make, cut):
    documents = ["red fox", long_text(2).replace("a.", "<a b>")]
    found, _ = cut(lambda: make().fit_transform(documents))
    assert_identical(found, make().fit_transform(documents))


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 3)])
@pytest.mark.parametrize(
    "options",
    [{}, {"stop_words": ["aa"]}, {"stemmer": lambda word: word[:2]}, {"boundaries": "."}],
    ids=["plain", "stop words", "stems", "boundaries"],
)
def test_no_cut_parts_a_phrase(options, ngram_range, cut):
    rng, words = random.Random(0), ["aa", "bb", "bbs", "cc", "dd", "x", "."]
    phrases = ["aa bb", "bb aa aa", "cc x dd", "dd dd", "aa cc bb dd", "bbs cc"]
    documents = ["red fox", " ".join(rng.choices(words, k=30_000))]
    tokenizer = Tokenizer(phrases=phrases, **options)
    model = CountVectorizer(tokenizer=tokenizer, ngram_range=ngram_range)
    found, segments = cut(lambda: model.fit_transform(documents))
    assert segments > 40
    assert_identical(found, model.fit_transform(documents))


@pytest.mark.parametrize("filler", ["the ", " ", "x"])
def test_an_ngram_may_span_any_amount_of_text(filler, cut):
    documents = [f"red fox {filler * 100_000} old dog"]
    vectorizer = CountVectorizer(ngram_range=(2, 3), stop_words="english").fit(documents)
    assert_identical(
        cut(lambda: vectorizer.transform(documents))[0], vectorizer.transform(documents)
    )


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"ngram_range": (1, 2)},
        {"analyzer": "char", "ngram_range": (2, 2)},
        {"preprocessor": fastvec.Cleaner(remove=["numbers"])},
        {"tokenizer": Tokenizer(stemmer=str.upper)},
    ],
)
@pytest.mark.parametrize("ending", [b"\xff" + b" word" * 30_000, b"caf\xe9 " * 30_000], ids=len)
def test_bad_utf8_is_reported_at_its_place_in_the_document(parameters, ending, cut):
    document = b"word " * 30_000 + ending
    with pytest.raises(UnicodeDecodeError) as whole:
        document.decode()
    with pytest.raises(UnicodeDecodeError) as caught:
        cut(lambda: HashingVectorizer(**parameters).transform([b"aa", document]))
    assert str(caught.value) == f"{whole.value}, in document 1"
    assert caught.value.object == document


def test_an_earlier_documents_error_comes_before_that_of_a_cut(cut):
    documents = [b"\xff" + b"x" * 40_000, b"caf\xe9 " * 30_000]
    with pytest.raises(UnicodeDecodeError, match="in document 0"):
        cut(lambda: HashingVectorizer(ngram_range=(1, 2)).transform(documents))


@pytest.mark.parametrize("cleaner", [None, fastvec.Cleaner(["urls", "numbers"])])
@pytest.mark.parametrize("stemmer", [None, str.upper])
def test_every_place_that_is_taken_for_a_cut_keeps_the_tokens(cleaner, stemmer):
    rng, words = random.Random(0), ["aa", "ab", "the", "c", "é", "猫", "Éa", "x" * 40, "12"]
    phrases = [tuple(rng.choices(words, k=rng.choice([2, 2, 3, 4]))) for _ in range(20)]
    words += ["www.a!bb?cc", "ΑΣ.Α", "ΑΣ!Α", *noise(1, 5)]
    text = "".join(w + rng.choice([*"    -\n。", ". ", " ?! "]) for w in rng.choices(words, k=500))
    tokenizer = Tokenizer(boundaries=".!。", phrases=phrases, stemmer=stemmer)
    vectorizer = CountVectorizer(preprocessor=cleaner, tokenizer=tokenizer)
    analyze, analysis = vectorizer.build_analyzer(), analysis_of(vectorizer)
    places, whole = Places(analysis, next(analysis.chunks([text]))), analyze(text)
    cuts = [place for place in range(len(text)) if places.first_cut(place, place + 1)]
    assert {" ", "。"} <= {text[place] for place in cuts}
    for place in cuts:
        assert analyze(text[:place]) + analyze(text[place:]) == whole
