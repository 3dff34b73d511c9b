import gc
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from fastvec import (
    CooccurrenceVectorizer,
    CountVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
    WordVectors,
    ppmi,
    to_frame,
    top_pairs,
    top_terms,
)

DOCUMENTS = ["tea pot tea", "", "hot tea pot"]


def fitted(vectorizer, documents=DOCUMENTS):
    return vectorizer.fit_transform(documents), vectorizer


def test_a_frame_of_documents_has_terms_for_columns():
    expected = pd.DataFrame({"hot": [0, 0, 1], "pot": [1, 0, 1], "tea": [2, 0, 1]}, list("abc"))
    pd.testing.assert_frame_equal(to_frame(*fitted(CountVectorizer()), list("abc")), expected)


def test_a_square_frame_has_words_for_rows_only_if_its_rows_are_words():
    words = ["hot", "pot", "tea"]
    assert to_frame(*fitted(CooccurrenceVectorizer())).loc["pot", "tea"] == 3
    assert list(to_frame(*fitted(TfidfVectorizer())).index) == [0, 1, 2]
    documents, model = fitted(WordVectors(2, min_count=1))
    assert list(to_frame(documents, model).index) == [0, 1, 2]
    assert list(to_frame(model.vectors_, model).index) == words
    assert not np.shares_memory(to_frame(model.vectors_, model).to_numpy(), model.vectors_)


def test_hashed_columns_are_numbered():
    matrix, vectorizer = fitted(HashingVectorizer(n_features=4))
    pd.testing.assert_frame_equal(to_frame(matrix, vectorizer), pd.DataFrame(matrix.toarray()))


def test_a_large_frame_stays_sparse_with_zeros_for_gaps():
    matrix, vectorizer = fitted(TfidfVectorizer())
    frame = to_frame(sp.vstack([matrix, sp.csr_matrix((4_000_000, 3))]), vectorizer)
    assert frame.memory_usage().sum() < 1000
    assert gc.isenabled()
    np.testing.assert_array_equal(frame.head(3).to_numpy(), matrix.toarray())


def test_a_few_wide_rows_are_dense_because_that_is_smaller():
    matrix, vectorizer = fitted(HashingVectorizer(n_features=2**22, dtype=np.float32))
    assert to_frame(matrix, vectorizer).iloc[:, 0].dtype == np.float32


def test_without_pandas_the_message_has_the_install_command(monkeypatch):
    result = fitted(CountVectorizer())
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"fastvec\[frames\]"):
        to_frame(*result)


def test_top_terms_are_heaviest_first_with_ties_in_column_order():
    result = top_terms(*fitted(CountVectorizer()), n=2)
    assert result == [[("tea", 2), ("pot", 1)], [], [("hot", 1), ("pot", 1)]]
    assert type(result[0][0][1]) is int


def test_top_terms_take_dense_weights_and_skip_zeros():
    matrix, vectorizer = fitted(CountVectorizer())
    assert top_terms([[-1.5, 0, 2]], vectorizer) == [[("tea", 2), ("hot", -1.5)]]
    matrix.data[matrix.data == 1] = 0
    assert top_terms(matrix, vectorizer) == [[("tea", 2)], [], []]
    assert matrix.nnz == 5


@pytest.mark.parametrize("vector", [np.array, list, pd.Series])
def test_one_dimension_is_one_row(vector):
    vectorizer = fitted(CountVectorizer())[1]
    assert top_terms(vector([1.5, 0, 2]), vectorizer) == [[("tea", 2), ("hot", 1.5)]]
    assert to_frame(vector([1.5, 0, 2]), vectorizer).shape == (1, 3)


def test_one_row_of_a_sparse_array_is_one_row():
    matrix, vectorizer = fitted(CountVectorizer())
    row = sp.csr_array(matrix).sum(axis=0)
    assert top_terms(row, vectorizer, n=1) == [[("tea", 3)]]
    assert top_terms(sp.coo_array(row), vectorizer, n=1) == [[("tea", 3)]]
    assert to_frame(sp.coo_array(row), vectorizer).to_numpy().tolist() == [[1, 2, 3]]


@pytest.mark.parametrize("copies", [1, 9])
def test_top_terms_follow_edits_to_the_vocabulary_and_a_subclasss_names(copies):
    class Shouting(CountVectorizer):
        def get_feature_names_out(self, input_features=None):
            return [term.upper() for term in super().get_feature_names_out()]

    assert top_terms([[0, 0, 1]] * copies, fitted(Shouting())[1])[-1] == [("TEA", 1)]
    vectorizer = fitted(CountVectorizer())[1]
    vectorizer.vocabulary_["chai"] = vectorizer.vocabulary_.pop("tea")
    assert top_terms([[0, 0, 1]] * copies, vectorizer)[-1] == [("chai", 1)]


@pytest.mark.parametrize("direction", ["both", "right"])
@pytest.mark.parametrize(
    ("by", "min_count"), [("count", 0), ("count", 9), ("ppmi", 0), ("ppmi", 4)]
)
@pytest.mark.parametrize("n", [0, 7, 10_000])
def test_top_pairs_agree_with_sorting_every_cell(direction, by, min_count, n):
    text = " ".join(map(str, np.random.default_rng(0).geometric(0.1, 1500)))
    vectorizer = CooccurrenceVectorizer(window=1, direction=direction, include_focus=True)
    matrix, words = vectorizer.fit_transform([text]), vectorizer.get_feature_names_out()
    scores = (ppmi(matrix) if by == "ppmi" else matrix).toarray() * (matrix.toarray() >= min_count)
    expected = {}
    for (row, column), score in sorted(np.ndenumerate(scores), key=lambda cell: -cell[1]):
        if row != column and score > 0 and not (direction == "both" and (column, row) in expected):
            expected[row, column] = (words[row], words[column], score)
    actual = top_pairs(matrix, vectorizer, n, by=by, min_count=min_count)
    assert actual == list(expected.values())[:n]


@pytest.mark.parametrize("look", [to_frame, top_terms, top_pairs])
def test_another_vectorizers_matrix_is_refused(look):
    with pytest.raises(ValueError, match="4 columns, but the vectorizer has 3"):
        look(sp.eye(4), fitted(CooccurrenceVectorizer())[1])


def test_hashed_columns_have_no_top_terms():
    with pytest.raises(TypeError, match="HashingVectorizer keeps no terms"):
        top_terms(*fitted(HashingVectorizer()))


@pytest.mark.parametrize("documents", [DOCUMENTS, DOCUMENTS[1:]], ids=["square", "wide"])
def test_documents_have_no_top_pairs(documents):
    with pytest.raises(TypeError, match="CooccurrenceVectorizer"):
        top_pairs(*fitted(CountVectorizer(), documents))
