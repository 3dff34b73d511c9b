"""`collocations` against a plain count of positions, SciPy's G-test and NLTK."""

import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from support import prose

from fastvec import CooccurrenceVectorizer, CountVectorizer, Tokenizer, collocations, config_context
from fastvec._matrix import id_store, windows

MEASURES = ["llr", "pmi", "npmi", "t", "logdice", "count"]
DROPPED = " It is dropped from the text, as a stop word or as no token."


def g_test(observed, row, column, total):
    table = np.array(
        [[observed, row - observed], [column - observed, total - row - column + observed]]
    )
    if not table.sum(axis=0).all() or not table.sum(axis=1).all():
        return 0
    g = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    return math.copysign(g, observed * total - row * column)


def by_loop(sentences, model, word, by, min_count):
    """Each pair's count and score, from a list of all the pairs of positions in a window."""
    frequencies = Counter(token for tokens in sentences for token in tokens)
    kept = [w for w in frequencies if w not in (model.stop_words or ())]
    if model.vocabulary is None:
        kept = [w for w in kept if frequencies[w] >= model.min_count]
        kept = sorted(kept, key=lambda w: (-frequencies[w], w))[: model.max_features]
    else:
        kept = [w for w in kept if w in model.vocabulary]
    if not kept or word not in (None, *kept):
        return None
    if model.close_gaps:
        sentences = [[token for token in tokens if token in kept] for tokens in sentences]
    forward = Counter(
        (first, second)
        for tokens in sentences
        for i, first in enumerate(tokens)
        for second in tokens[i + 1 : i + 1 + model.window]
    )
    backward = Counter({pair[::-1]: count for pair, count in forward.items()})
    pairs = {"right": forward, "left": backward, "both": forward + backward}[model.direction]
    rows, columns, total = Counter(), Counter(), pairs.total()
    for (focus, context), count in pairs.items():
        rows[focus] += count
        columns[context] += count
    found = {}
    for (a, b), count in pairs.items():
        if a not in kept or b not in kept or count < min_count or word not in (None, a):
            continue
        if model.direction == "both" and word is None and (forward[a, b], b) < (forward[b, a], a):
            continue
        expected = rows[a] * columns[b] / total
        pmi = math.log2(count / expected)
        scores = {
            "pmi": pmi,
            "npmi": pmi / -math.log2(count / total) if count < total else 1,
            "t": (count - expected) / math.sqrt(count),
            "logdice": 14 + math.log2(2 * count / (frequencies[a] + frequencies[b])),
            "count": count,
        }
        found[a, b] = (
            count,
            g_test(count, rows[a], columns[b], total) if by == "llr" else scores[by],
        )
    return found


def assert_as_loop(found, expected):
    assert sorted((p.focus, p.context, p.count) for p in found) == sorted(
        (*pair, count) for pair, (count, _) in expected.items()
    )
    np.testing.assert_allclose(
        [p.score for p in found], [expected[p[:2]][1] for p in found], rtol=1e-9, atol=1e-9
    )
    assert found == sorted(found, key=lambda p: (-p.score, p.focus, p.context))


models = st.builds(
    CooccurrenceVectorizer,
    window=st.sampled_from([1, 2, 5, 40]),
    direction=st.sampled_from(["both", "left", "right"]),
    include_focus=st.booleans(),
    close_gaps=st.booleans(),
    min_count=st.integers(1, 3),
    max_features=st.none() | st.integers(2, 5),
    vocabulary=st.sampled_from([None, None, ["é", "c", "a", "absent"]]),
    stop_words=st.sampled_from([None, ["a"], ["b", "d"]]),
    dtype=st.sampled_from([None, bool]),
)
corpora = st.lists(st.text("aabbcdeé", max_size=30).map(list), min_size=1, max_size=5)
words = st.sampled_from([None, None, "c"])


@pytest.mark.parametrize("by", MEASURES)
@given(model=models, documents=corpora, word=words, min_count=st.integers(0, 4))
def test_every_measure_for_any_window(by, model, documents, word, min_count):
    expected = by_loop(documents, model, word, by, min_count)
    options = {"word": word, "by": by, "n": None, "min_count": min_count}
    if expected is not None:
        assert_as_loop(collocations(map(" ".join, documents), model, **options), expected)
    elif model.vocabulary is not None:
        assert collocations(map(" ".join, documents), model, **options) == []
    else:
        with pytest.raises(ValueError, match=r"empty vocabulary|lower min_count|not in the vocab"):
            collocations(map(" ".join, documents), model, **options)


@pytest.mark.parametrize("by", MEASURES)
@given(model=models, sentences=corpora, word=words)
def test_a_boundary_parts_words_as_the_end_of_a_document_does(by, model, sentences, word):
    assume(expected := by_loop(sentences, model, word, by, 1))
    model.set_params(tokenizer=Tokenizer(boundaries=".?"))
    text = "?. ".join(map(" ".join, sentences))
    assert_as_loop(collocations([text], model, word=word, by=by, n=None, min_count=1), expected)


def test_the_result_goes_straight_into_phrases():
    documents = ["New York is big", "in new york", "York, new and old"]
    found = collocations(documents, CooccurrenceVectorizer(1), min_count=3)
    assert Tokenizer(phrases=found)("York New York") == ["york", "new_york"]


@pytest.mark.parametrize("direction", ["both", "left", "right"])
@pytest.mark.parametrize("word", [None, "cat"])
def test_a_stream_of_many_sections_on_any_threads(direction, word, monkeypatch):
    texts = prose(600)
    model = CooccurrenceVectorizer(2, direction=direction, stop_words=["the"], lowercase=False)
    options = {"word": word, "by": "t", "min_count": 2}
    expected = by_loop([text.split() for text in texts], model, **options)
    model.set_params(token_pattern=r"\S+")
    assert_as_loop(whole := collocations(texts, model, n=None, **options), expected)
    monkeypatch.setattr(windows, "SECTION_TOKENS", 1000)
    monkeypatch.setattr(id_store, "_IDS_IN_MEMORY", 5000)
    monkeypatch.setattr("fastvec._runtime.slices._ENTRIES_PER_TASK", 500)
    for threads in (1, 3):
        with config_context(num_threads=threads):
            assert collocations(iter(texts), model, n=30, **options) == whole[:30]


@pytest.mark.parametrize(
    ("by", "name"), [("llr", "likelihood_ratio"), ("pmi", "pmi"), ("t", "student_t")]
)
def test_the_next_word_agrees_with_nltk(by, name):
    nltk = pytest.importorskip("nltk")
    # In a ring every word has a next, so the end of the document makes a difference of one token.
    tokens = " ".join(prose(600)).split()
    tokens.append(tokens[0])
    finder = nltk.BigramCollocationFinder.from_words(tokens)
    finder.word_fd[tokens[0]] -= 1
    finder.N -= 1
    finder.apply_freq_filter(5)
    expected = dict(finder.score_ngrams(getattr(nltk.BigramAssocMeasures, name)))
    model = CooccurrenceVectorizer(1, direction="right", analyzer=list)
    found = {p[:2]: p.score for p in collocations([tokens], model, by=by, n=None)}
    if by == "llr":  # NLTK's has no sign.
        found = {pair: abs(score) for pair, score in found.items()}
    assert len(found) > 100
    assert found == pytest.approx(expected, rel=1e-7, abs=1e-7)


def test_by_default_each_word_is_paired_with_the_next():
    found = collocations(["A cat"] * 5 + ["the dog"] * 4)
    assert found == [("a", "cat", 5, pytest.approx(g_test(5, 5, 5, 9)))]
    assert [type(field) for field in found[0]] == [str, str, int, float]
    assert collocations(["a cat"] * 5, n=0) == collocations(["alone"]) == []


def test_the_vectorizer_is_left_unchanged():
    for model in (CooccurrenceVectorizer(), CooccurrenceVectorizer().fit(["other words"])):
        before = pickle.dumps(model)
        assert collocations(["a b"] * 5, model)[0][:3] == ("a", "b", 5)
        assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    ("parameters", "word", "hint"),
    [
        ({}, "Café", " Did you mean 'café'?"),
        ({"strip_accents": "unicode"}, "café", " Did you mean 'cafe'?"),
        (
            {"tokenizer": lambda text: [w[:3] for w in text.split()]},
            "cafés",
            " Did you mean 'caf'?",
        ),
        ({}, "café noir", " It is cut into ['café', 'noir']."),
        ({}, "cafe\u0301", r" Did you mean 'café'? That is 'caf\xe9', and not 'cafe\u0301'."),
        ({"stop_words": ["noir"]}, "Noir", DROPPED),
        ({"tokenizer": Tokenizer(stop_words=["noir"])}, "noir", DROPPED),
        ({}, "?", DROPPED),
        ({}, "tea", ""),
    ],
)
def test_an_unknown_word_is_refused_with_its_known_form(parameters, word, hint):
    with pytest.raises(ValueError, match="not in the vocabulary") as error:
        collocations(["café noir"], CooccurrenceVectorizer(**parameters), word=word)
    assert str(error.value) == f"The word {word!r} is not in the vocabulary.{hint}"


@pytest.mark.parametrize("entry", ["liberty", "Agreed", "civil liberti"])
def test_a_vocabulary_entry_that_is_not_stemmed_is_named(entry):
    pytest.importorskip("Stemmer")
    documents, stems = ["we agreed on civil liberty"], ["we", "agre", "absent"]
    model = CooccurrenceVectorizer(1, vocabulary=stems, tokenizer=Tokenizer(stemmer="english"))
    assert [pair[:2] for pair in collocations(documents, model, min_count=1)] == [tuple(stems[:2])]
    with pytest.warns(UserWarning, match=f"{entry!r} in vocabulary never occurs"):
        collocations(documents, model.set_params(vocabulary=[*stems, entry]))


@pytest.mark.parametrize("width", [2**16 - 2, 2**16 - 1, 2**16])
def test_unused_words_move_no_score_as_columns_outgrow_16_bits(width):
    documents, used = [[*"abzab"], [*"zz?az"], [*"b"]], [*"abz"]
    model = CooccurrenceVectorizer(2, vocabulary=used)
    expected = by_loop(documents, model, None, "llr", 1)
    model.set_params(vocabulary=used + [f"c{i}" for i in range(width - 3)])
    texts = [" ".join(tokens).replace("?", "other") for tokens in documents]
    assert_as_loop(collocations(texts, model, min_count=1), expected)


@pytest.mark.parametrize("entry", ["new york", "York", "don't", ""])
@pytest.mark.parametrize("tokenizer", [None, Tokenizer(r"\w+")])
def test_a_vocabulary_entry_that_no_token_can_equal_is_refused(entry, tokenizer):
    model = CooccurrenceVectorizer(vocabulary=["new", "absent", entry], tokenizer=tokenizer)
    with pytest.raises(ValueError, match=f"No token can equal {entry!r}"):
        collocations(["New York, don't"], model)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"by": "chi2"}, ValueError, "by must be one of 'llr', 'pmi'"),
        ({"n": -1}, ValueError, "n == -1"),
        ({"n": 1.5}, TypeError, "n must be"),
        ({"min_count": None}, TypeError, "min_count must be"),
        ({"word": ["a", "b"]}, TypeError, "one string"),
        ({"vectorizer": CountVectorizer()}, TypeError, "must be a CooccurrenceVectorizer"),
        ({"vectorizer": CooccurrenceVectorizer(0)}, ValueError, "'window'"),
        ({"vectorizer": CooccurrenceVectorizer(2, "harmonic")}, ValueError, "weighting='flat'"),
        ({"vectorizer": CooccurrenceVectorizer(2, [2, 1])}, ValueError, "weighting='flat'"),
    ],
)
def test_bad_arguments_are_refused_before_any_document_is_read(arguments, error, message):
    documents = iter(["a b"])
    with pytest.raises(error, match=message):
        collocations(documents, **arguments)
    assert list(documents) == ["a b"]
