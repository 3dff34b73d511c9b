import numpy as np
import pytest
import scipy.sparse as sp

from fastvec import config_context, ppmi


def dense_ppmi(counts, smoothing=0.75, shift=1, min_count=0):
    counts = counts.astype(float)
    contexts = counts.sum(axis=0) ** smoothing * counts.any(axis=0)
    with np.errstate(all="ignore"):
        pmi = np.log(counts * contexts.sum() / np.outer(counts.sum(axis=1), contexts) / shift)
    return np.where((counts > 0) & (counts >= min_count) & (pmi > 0), pmi, 0)


def random_counts(seed, shape=(30, 40)):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 120, shape) * (random.random(shape) < 0.3)
    counts[3] = counts[:, 5] = 0
    return counts


@pytest.mark.parametrize("smoothing", [0, 0.75, 1])
@pytest.mark.parametrize(("shift", "min_count"), [(1, 0), (2.5, 0), (0.5, 60)])
def test_agrees_with_the_dense_formula(smoothing, shift, min_count):
    counts = random_counts(0)
    result = ppmi(sp.csr_matrix(counts), smoothing, shift, min_count)
    expected = dense_ppmi(counts, smoothing, shift, min_count)
    np.testing.assert_allclose(result.toarray(), expected, atol=1e-13)
    assert result.nnz == np.count_nonzero(expected) > 0


@pytest.mark.parametrize("container", [sp.csr_matrix, sp.csc_array, sp.coo_matrix, np.array])
@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float32, np.float64, bool])
def test_takes_any_layout_and_number_type(container, dtype):
    counts = random_counts(1).astype(dtype)
    result = ppmi(container(counts))
    assert type(result) is (sp.csr_array if container is sp.csc_array else sp.csr_matrix)
    assert result.dtype == (np.float32 if dtype is np.float32 else np.float64)
    np.testing.assert_allclose(result.toarray(), dense_ppmi(counts), atol=1e-6)


def test_adds_up_repeated_cells_and_leaves_the_input_alone():
    data, indices = [1.0, 0.0, 3.0, 5.0, 1.0], [0, 1, 0, 1, 0]
    matrix = sp.csr_matrix((data, indices, [0, 3, 5]))
    np.testing.assert_allclose(ppmi(matrix).toarray(), dense_ppmi(np.array([[4, 0], [1, 5]])))
    assert (matrix.data.tolist(), matrix.indices.tolist()) == (data, indices)


def test_independent_words_store_nothing():
    assert ppmi(np.outer(np.arange(1, 50), np.arange(3, 40)), smoothing=1).nnz == 0


@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (3, 3)])
def test_no_counts_give_no_scores(shape):
    result = ppmi(sp.csr_matrix(shape))
    assert (result.shape, result.nnz) == (shape, 0)


def test_threads_change_no_bit():
    counts = random_counts(2, (1500, 1500))
    with config_context(num_threads=1):
        alone = ppmi(counts).toarray()
    with config_context(num_threads=7):
        np.testing.assert_array_equal(ppmi(counts).toarray(), alone)
    np.testing.assert_allclose(alone, dense_ppmi(counts), atol=1e-12)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, -1]], "negative"),
        ([[1, np.nan]], "NaN"),
        ([[1, np.inf]], "infinity"),
        ([[[1, 2]]], "two-dimensional"),
        ([["a"]], "real numbers"),
        (sp.csr_matrix(([1], [9], [0, 1]), shape=(1, 2)), "must be < 2"),
    ],
)
def test_refuses_what_is_not_a_matrix_of_counts(matrix, message):
    with pytest.raises(ValueError, match=message):
        ppmi(matrix)


@pytest.mark.parametrize(
    ("name", "value"),
    [("smoothing", -1), ("smoothing", 2), ("shift", 0), ("shift", np.nan), ("min_count", -1)],
)
def test_names_a_bad_parameter(name, value):
    with pytest.raises(ValueError, match=name):
        ppmi([[1]], **{name: value})


@pytest.mark.parametrize("form", [sp.csr_matrix, np.array])
@pytest.mark.parametrize("part", [0, [0], np.s_[:, 1], np.s_[:, [1]]], ids=str)
def test_one_row_or_column_is_refused_as_its_margins_are_gone(form, part):
    with pytest.raises(ValueError, match="needs the whole matrix"):
        ppmi(form([[4, 1], [1, 3]])[part])
