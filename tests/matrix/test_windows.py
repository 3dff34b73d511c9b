"""Co-occurrence against a plain loop."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_well_formed, prose

from fastvec import CooccurrenceVectorizer, Tokenizer
from fastvec._matrix import id_store, windows


def words_by_loop(documents, model):
    if model.vocabulary is not None:
        return model.vocabulary
    counts = Counter(word for words in documents for word in words)
    kept = [w for w in counts if counts[w] >= model.min_count and w not in (model.stop_words or ())]
    return sorted(sorted(kept, key=lambda word: (-counts[word], word))[: model.max_features])


def matrix_by_loop(documents, words, model):
    def weight(distance):
        if not isinstance(model.weighting, str):
            return model.weighting[distance - 1]
        linear = (model.window - distance + 1) / model.window
        return {"flat": 1, "harmonic": 1 / distance, "linear": linear}[model.weighting]

    columns = {word: i for i, word in enumerate(words) if word not in (model.stop_words or ())}
    sides = {"both": (-1, 1), "left": (-1,), "right": (1,)}[model.direction]
    matrix = np.zeros((len(words), len(words)))
    for document in documents:
        ids = [columns.get(word) for word in document if word in columns or not model.close_gaps]
        for position, focus in enumerate(ids):
            if focus is None:
                continue
            matrix[focus, focus] += model.include_focus
            for distance in range(1, min(model.window, len(ids)) + 1):
                for other in (position + side * distance for side in sides):
                    if 0 <= other < len(ids) and ids[other] is not None:
                        matrix[focus, ids[other]] += weight(distance)
    return matrix


def assert_as_loop(matrix, documents, words, model):
    expected = matrix_by_loop(documents, words, model)
    assert_well_formed(matrix)
    assert matrix.nnz == np.count_nonzero(expected)
    np.testing.assert_allclose(matrix.toarray(), expected, rtol=1e-12)


@st.composite
def models(draw):
    window = draw(st.sampled_from([1, 2, 3, 5, 20, 21]))
    weights = st.lists(st.sampled_from([0, 1, 2, 0.25, -1]), min_size=window, max_size=window)
    return CooccurrenceVectorizer(
        window,
        weighting=draw(st.sampled_from(["flat", "harmonic", "linear"]) | weights),
        direction=draw(st.sampled_from(["both", "left", "right"])),
        include_focus=draw(st.booleans()),
        close_gaps=draw(st.booleans()),
        min_count=draw(st.integers(1, 3)),
        max_features=draw(st.none() | st.integers(1, 5)),
        vocabulary=draw(st.sampled_from([None, None, ["é", "c", "a", "absent"]])),
        stop_words=draw(st.sampled_from([None, ["a"], ["b", "d"]])),
    )


corpora = st.lists(st.text("aabbcdeé", max_size=30).map(list), max_size=5)


@pytest.mark.parametrize("cutting", [{}, {"tokenizer": str.split}, {"analyzer": "tokens"}], ids=str)
@given(model=models(), documents=corpora, others=corpora)
def test_any_parameters(cutting, model, documents, others):
    as_given = list if "analyzer" in cutting else " ".join
    model.set_params(**cutting)
    if not (words := words_by_loop(documents, model)):
        with pytest.raises(ValueError, match=r"empty vocabulary|lower min_count"):
            model.fit(map(as_given, documents))
        return
    matrix = model.fit_transform(map(as_given, documents))
    assert model.get_feature_names_out().tolist() == words
    assert matrix.dtype == (np.int64 if model.weighting == "flat" else np.float64)
    assert_as_loop(matrix, documents, words, model)
    assert_as_loop(model.transform(map(as_given, others)), others, words, model)


@pytest.mark.parametrize("close_gaps", [False, True])
@pytest.mark.parametrize("stemmer", [None, str.lower])
@pytest.mark.parametrize("pattern", [r"\S+", r"\S+|never"])
@pytest.mark.parametrize("role", ["tokenizer", "analyzer"])
def test_a_tokenizers_stop_words_keep_their_positions(role, pattern, stemmer, close_gaps):
    texts = ["the cat and the dog", "the", "dog the cat cat the"]
    tokenizer = Tokenizer(pattern, stop_words=["the", "and"], stemmer=stemmer)
    matrix = CooccurrenceVectorizer(2, close_gaps=close_gaps, **{role: tokenizer}).fit_transform(
        texts
    )
    plain = CooccurrenceVectorizer(2, close_gaps=close_gaps)
    assert_as_loop(matrix, map(str.split, texts), ["cat", "dog"], plain)


@pytest.mark.parametrize("close_gaps", [False, True])
def test_a_corpus_of_many_blocks_that_spills_to_disk(close_gaps, monkeypatch):
    monkeypatch.setattr(windows, "BLOCK_TOKENS", 1000)
    monkeypatch.setattr(windows, "_PAIRS_PER_TASK", 1000)
    monkeypatch.setattr(id_store, "_IDS_IN_MEMORY", 5000)
    documents = [text.split() for text in prose(500)]
    model = CooccurrenceVectorizer(
        2, "harmonic", "both", True, close_gaps, min_count=3, analyzer=list
    )
    words = words_by_loop(documents, model)
    assert_as_loop(model.fit_transform(documents), documents, words, model)
    assert (model.transform(documents) != model.fit_transform(documents)).nnz == 0


def test_a_window_wider_than_any_document():
    documents, model = [[*"abcab"], [*"ca"]], CooccurrenceVectorizer(10**9, "linear", analyzer=list)
    assert_as_loop(model.fit_transform(documents), documents, [*"abc"], model)
