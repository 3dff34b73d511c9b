"""Results that were worked out on paper or by other tools, and inputs that have tripped others."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_matches, terms_of, twin

from fastvec import (
    BM25Vectorizer,
    CooccurrenceVectorizer,
    CountVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
    Tokenizer,
    murmur3,
)

FOX = "the quick brown fox jumps over the lazy dog"
PANGRAMS = [
    FOX,
    "waxy and quivering jocks fumble the pizza",
    "few quips galvanized the mock jury box",
    "the quick onyx goblin jumps over the lazy dwarf",
]
REVIEWS = [
    "This product is good and is affordable.",
    "This product is not good and affordable.",
    "This product is good and cheap.",
]
REVIEW_WORDS = ["this", "product", "is", "good", "and", "affordable", "not", "cheap"]


def weights(vectorizer, document):
    row = vectorizer.transform([document])
    return dict(zip(vectorizer.get_feature_names_out()[row.indices], row.data, strict=True))


def review_columns(vectorizer):
    return [vectorizer.vocabulary_[word] for word in REVIEW_WORDS]


def pairs(documents, **parameters):
    vectorizer = CooccurrenceVectorizer(**parameters)
    cells = vectorizer.fit_transform(documents).todok()
    words = vectorizer.get_feature_names_out()
    return {(words[focus], words[context]): value for (focus, context), value in cells.items()}


def test_word_shares():
    vectorizer = TfidfVectorizer(use_idf=False, norm="l1").fit([FOX])
    expected = dict.fromkeys(FOX.split(), 1 / 9) | {"the": 2 / 9}
    assert weights(vectorizer, FOX) == pytest.approx(expected)
    assert weights(vectorizer, FOX + " unseen") == pytest.approx(expected)


def test_hashed_shares():
    vectorizer = HashingVectorizer(n_features=5, norm="l1", alternate_sign=False)
    assert_allclose(vectorizer.transform([FOX]).toarray() * 9, [[2, 1, 2, 4, 0]])


def test_weights_by_collection_frequency():
    vectorizer = TfidfVectorizer(idf="collection", norm="l1").fit(PANGRAMS)
    assert len(vectorizer.vocabulary_) == 23
    assert weights(vectorizer, FOX) == pytest.approx(
        {"the": 0.0625}
        | dict.fromkeys(["quick", "jumps", "over", "lazy"], 0.09375)
        | dict.fromkeys(["brown", "fox", "dog"], 0.1875)
    )


def test_review_counts_and_distances():
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(REVIEWS).toarray()[:, review_columns(vectorizer)]
    expected = [[1, 1, 2, 1, 1, 1, 0, 0], [1, 1, 1, 1, 1, 1, 1, 0], [1, 1, 1, 1, 1, 0, 0, 1]]
    assert_array_equal(counts, expected)
    assert_allclose(np.linalg.norm(counts[1:] - counts[0], axis=1), np.sqrt([2, 3]))
    binary = CountVectorizer(binary=True, vocabulary=REVIEW_WORDS).fit_transform(REVIEWS)
    assert_array_equal(binary.toarray(), np.minimum(expected, 1))


def test_textbook_tfidf():
    vectorizer = TfidfVectorizer(tf="frequency", idf="log10", norm=None)
    matrix, columns = vectorizer.fit_transform(REVIEWS), review_columns(vectorizer)
    assert_allclose(vectorizer.idf_[columns], [0] * 5 + [0.176, 0.477, 0.477], atol=5e-4)
    expected = [[0.025, 0, 0], [0.025, 0.068, 0], [0, 0, 0.0795]]
    assert_allclose(matrix.toarray()[:, columns[5:]], expected, atol=2e-4)
    assert matrix.nnz == 4


@pytest.mark.parametrize("include_focus", [True, False])
def test_review_cooccurrence(include_focus):
    expected = np.array(
        [
            [3, 3, 3, 0, 0, 0, 0, 0],
            [3, 3, 3, 2, 0, 0, 1, 0],
            [3, 3, 4, 4, 3, 1, 1, 0],
            [0, 2, 4, 3, 3, 1, 1, 1],
            [0, 0, 3, 3, 3, 2, 1, 1],
            [0, 0, 1, 1, 2, 2, 0, 0],
            [0, 1, 1, 1, 1, 0, 1, 0],
            [0, 0, 0, 1, 1, 0, 0, 1],
        ]
    )
    if not include_focus:
        np.fill_diagonal(expected, 0)
    vectorizer = CooccurrenceVectorizer(window=2, include_focus=include_focus)
    matrix, order = vectorizer.fit_transform(REVIEWS), review_columns(vectorizer)
    assert_array_equal(matrix.toarray()[np.ix_(order, order)], expected)


def test_cooccurrence_as_glove_counts_it():
    upper = {("fox", "hen"): 1.5, ("fox", "met"): 2, ("fox", "red"): 2}
    upper |= {("hen", "met"): 1.5, ("hen", "red"): 1, ("met", "red"): 1.5}
    documents = ["red fox met red hen zzz fox", "hen met fox"]
    found = pairs(documents, window=2, weighting="harmonic", min_count=2, close_gaps=True)
    assert found == upper | {pair[::-1]: value for pair, value in upper.items()}


def test_a_word_can_be_its_own_context():
    assert pairs(["p q p"], window=2, weighting="harmonic")["p", "p"] == 1


def test_a_window_ends_with_its_document():
    assert ("tea", "wet") not in pairs(["hot tea", "wet dog"], window=2)


def test_an_unknown_word_keeps_its_position_unless_gaps_close():
    parameters = {"vocabulary": ["cat", "dog"], "window": 1}
    assert pairs(["cat zzz dog"], **parameters) == {}
    assert pairs(["cat zzz dog"], close_gaps=True, **parameters)["cat", "dog"] == 1


def test_murmur3_values():
    hashes = [murmur3(token) for token in ["", "owl", "café", "猫"]]
    assert hashes == [0, -204345903, 605818632, -1162507245]


def test_the_hash_with_no_absolute_value():
    row = HashingVectorizer(n_features=1000, norm=None).transform(["akqlrggi"])
    assert (murmur3("akqlrggi"), list(row.indices), list(row.data)) == (-(2**31), [648], [-1])


def test_signs_that_cancel_leave_a_stored_zero():
    vectorizer = HashingVectorizer(n_features=1)
    assert vectorizer.transform(["cat dog"]).data.tolist() == [0]
    assert_matches(vectorizer.transform(["cat dog"]), twin(vectorizer).transform(["cat dog"]))


@pytest.mark.parametrize(
    ("document", "parameters", "expected"),
    [
        ("किताब पानी कमल", {}, ["किताब", "पानी", "कमल"]),
        ("re\u0301sume\u0301", {}, ["re\u0301sume\u0301"]),
        ("ΟΔΟΣ ΟΔΟΣ.Α Straße", {}, ["οδος", "οδοσ", "straße"]),
        ("ab\ud800cd\x00ef", {}, ["ab", "cd", "ef"]),
        ("the last word", {}, ["the", "last", "word"]),
        ("cafe\u0301 caf\u00e9", {"strip_accents": "unicode"}, ["cafe", "cafe"]),
        ("café mp3 tea", {"token_pattern": r"\b[a-z]+\b"}, ["tea"]),
        ("-x-ray- a", {"token_pattern": r"\b[\w-]+\b"}, ["x-ray", "a"]),
        (
            "ice cream|ice|cream",
            {"token_pattern": r"[^|]+", "ngram_range": (1, 2)},
            ["ice cream", "ice cream", "ice", "cream", "ice cream ice"],
        ),
        (
            "a\tb a\t\tb",
            {"analyzer": "char", "ngram_range": (3, 3)},
            ["a\tb", "\tb ", "b a", " a ", "a b"],
        ),
        (
            "今天下雨 猫",
            {"tokenizer": Tokenizer(split_unspaced=True)},
            ["今天", "天下", "下雨", "猫"],
        ),
    ],
    ids=ascii,
)
def test_terms(document, parameters, expected):
    assert terms_of([document], **parameters) == [Counter(expected)]


def test_missing_values_are_empty_rows():
    matrix = CountVectorizer().fit_transform(["aa", None, float("nan"), pd.NA])
    assert matrix.toarray().tolist() == [[1], [0], [0], [0]]


def test_a_table_of_one_column_is_that_column():
    notes = pd.DataFrame({"note": ["aa", "bb", "cc"]})
    assert_array_equal(CountVectorizer().fit_transform(notes).toarray(), np.eye(3))


def test_a_count_too_large_for_its_dtype_is_refused():
    with pytest.raises(ValueError, match="200 does not fit dtype=int8"):
        CountVectorizer(dtype=np.int8).fit_transform(["word " * 200])


@pytest.mark.parametrize("integer", [int, np.uint8, np.uint64])
def test_ties_at_the_cut_go_to_the_first_terms(integer):
    documents = [" ".join(f"w{i:02}" for i in reversed(range(40))), "w07 w33"]
    vocabulary = CountVectorizer(max_features=integer(5)).fit(documents).vocabulary_
    assert json.dumps(vocabulary) == '{"w00": 0, "w01": 1, "w02": 2, "w07": 3, "w33": 4}'


def test_bm25_scores_a_word_that_is_in_half_the_documents():
    vectorizer = BM25Vectorizer()
    documents = vectorizer.fit_transform(["red fox", "old dog"])
    scores = (vectorizer.transform_queries(["fox"]) @ documents.T).toarray()
    assert_allclose(scores, [[np.log(2) / 2.5, 0]])
