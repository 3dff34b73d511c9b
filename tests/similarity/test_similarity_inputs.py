import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from dense_truth import assert_same, awkward_rows, true_matches

from fastvec import deduplicate, nearest

ROWS = awkward_rows(np.random.default_rng(0), 60, 20, 4, "counts", np.float64)


def scrambled(rows):
    """Each entry as two halves, in falling order of column, with 64-bit indices."""
    order = np.lexsort((-rows.indices, rows.tocoo().row)).repeat(2)
    matrix = sp.csr_matrix((rows.data[order] / 2, rows.indices[order], 2 * rows.indptr), rows.shape)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def read_only(rows):
    rows = rows.copy()
    for array in (rows.data, rows.indices, rows.indptr):
        array.flags.writeable = False
    return rows


FORMS = {
    "csc": sp.csc_matrix,
    "coo": lambda rows: scrambled(rows).tocoo(),
    "lil": sp.lil_array,
    "scrambled": scrambled,
    "read-only": read_only,
    "int8": lambda rows: rows.astype(np.int8),
    "uint64": lambda rows: rows.astype(np.uint64),
    "long double": lambda rows: rows.astype(np.longdouble),
    "fortran": lambda rows: np.asfortranarray(rows.toarray()),
    "strided": lambda rows: rows.toarray().repeat(2, axis=1)[:, ::2],
    "big-endian": lambda rows: rows.toarray().astype(">f8"),
    "unaligned": lambda rows: np.ndarray(rows.shape, float, b"." + rows.toarray().tobytes(), 1),
    "lists": lambda rows: rows.toarray().tolist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix_gives_the_same_and_is_left_unchanged(form):
    given = FORMS[form](ROWS)
    before = pickle.dumps(given)
    assert_same(nearest(given), true_matches(ROWS))
    assert_same(nearest(ROWS, given, metric="dot"), true_matches(ROWS, ROWS, metric="dot"))
    np.testing.assert_array_equal(deduplicate(given), deduplicate(ROWS))
    assert pickle.dumps(given) == before


def test_a_vector_is_one_row():
    assert_same(nearest(ROWS.toarray()[7], ROWS), true_matches(ROWS[[7]], ROWS))


def test_a_stored_zero_is_no_term(method):
    rows = ROWS.copy()
    rows.data[::2] = 0
    assert_same(nearest(method(rows)), true_matches(rows))


def test_labels_may_be_anything_hashable_and_one_side_may_lack_some():
    found = nearest(np.ones((3, 1)), np.ones((3, 1)), groups=(["b", ("c", 1), 2], [2.0, "a", "b"]))
    assert (found.row.tolist(), found.other.tolist()) == ([0, 2], [2, 0])


def test_matches_become_a_matrix_and_a_table():
    found = nearest(ROWS, ROWS[:9], k=3)
    graph = found.to_sparse()
    assert (graph.format, graph.shape, graph.nnz) == ("csr", (60, 9), len(found))
    assert sp.csr_array((graph.data, graph.indices, graph.indptr)).has_canonical_format
    np.testing.assert_array_equal(graph.toarray()[found.row, found.other], found.score)
    pytest.importorskip("pandas")
    assert_same(found.to_frame(), (found.row, found.other, found.score))


@pytest.mark.parametrize("search", [nearest, deduplicate])
@pytest.mark.parametrize(
    ("rows", "options", "error", "message"),
    [
        (["acme", "globex"], {}, TypeError, "got text. Vectorize it first"),
        ("acme", {}, TypeError, "got text"),
        (np.array(["acme"], object), {}, TypeError, "got text"),
        ([["acme", "ltd"], ["globex"]], {}, TypeError, "got text"),
        (np.ones((2, 2, 2)), {}, ValueError, "two-dimensional"),
        (None, {}, ValueError, "got NoneType"),
        (ROWS * 1j, {}, ValueError, "real numbers"),
        (ROWS * np.nan, {}, ValueError, "NaN or infinity"),
        ([[1, -np.inf]], {}, ValueError, "NaN or infinity"),
        ([[1, 1], [1e200, 0]], {}, ValueError, "row 1 are too large or too small"),
        ([[1e-200]], {}, ValueError, "row 0 are too large or too small"),
        (ROWS, {"threshold": 80}, ValueError, "from 0 to 1; got 80"),
        (ROWS, {"threshold": np.nan}, ValueError, "from 0 to 1"),
        (ROWS, {"threshold": "0.8"}, TypeError, "must be a number"),
        (ROWS, {"groups": [1, 2]}, ValueError, "2 labels for the 60 rows"),
        (ROWS, {"groups": "country"}, TypeError, "one label for each row"),
        (ROWS, {"groups": [1, np.nan] * 30}, ValueError, "Row 1 has no label"),
    ],
)
def test_bad_input_is_refused(search, rows, options, error, message):
    with pytest.raises(error, match=message):
        search(rows, **options)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"others": ROWS[:, :5]}, ValueError, "rows has 20 columns, but others has 5"),
        ({"others": ROWS, "groups": [0] * 60}, ValueError, "must be a pair"),
        ({"others": ROWS[:3], "groups": ([0] * 60,) * 2}, ValueError, "the 3 rows of others"),
        ({"others": 5}, ValueError, "got int"),
        ({"k": None}, ValueError, "k=None needs a threshold"),
        ({"k": 0}, ValueError, "k must be 1 or more"),
        ({"k": 0.8}, TypeError, "k must be a whole number"),
        ({"metric": "euclidean"}, ValueError, "'cosine' or 'dot'"),
        ({"metric": "dot", "threshold": -1}, ValueError, "0 or more"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        nearest(ROWS, **options)


def test_products_past_float32_are_refused_but_their_cosines_are_not():
    rows = np.full((2, 2), 1e30, np.float32)
    assert nearest(rows).score.tolist() == [1, 1]
    with pytest.raises(ValueError, match="Convert them to float64"):
        nearest(rows, metric="dot")


def test_a_dask_array_is_sent_to_the_function_that_takes_it():
    blocks = pytest.importorskip("dask.array").ones((4, 2))
    with pytest.raises(TypeError, match=r"fastvec\.dask\.nearest"):
        nearest(np.ones((1, 2)), blocks)
