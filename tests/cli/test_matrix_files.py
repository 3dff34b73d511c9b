import zipfile
from itertools import pairwise

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from fastvec._runtime.atomic import atomic_write
from fastvec.cli.matrix_files import MATRIX_WRITERS


def write(path, matrix, cuts):
    with atomic_write(path) as (file,), MATRIX_WRITERS[path.suffix](file) as write_batch:
        for start, stop in pairwise([0, *cuts, matrix.shape[0]]):
            write_batch(matrix[start:stop])
    assert list(path.parent.glob(".*")) == []


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "uint8", "bool"])
@pytest.mark.parametrize(("rows", "density"), [(0, 0), (3, 0), (9, 0.02), (400, 0.3)])
def test_scipy_reads_a_sparse_matrix_however_it_was_cut(tmp_path, dtype, rows, density):
    random = np.random.default_rng(rows)
    dense = (random.uniform(1, 99, (rows, 9)) * (random.random((rows, 9)) < density)).astype(dtype)
    cuts = np.sort(random.integers(0, rows + 1, 4))
    write(tmp_path / "a.npz", sp.csr_matrix(dense), cuts)
    write(tmp_path / "b.npz", sp.csr_matrix(dense), [])
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    with zipfile.ZipFile(tmp_path / "a.npz") as archive:
        assert archive.testzip() is None
    read = sp.load_npz(tmp_path / "a.npz")
    read.check_format()
    np.testing.assert_array_equal(read.toarray(), dense, strict=True)
    write(tmp_path / "a.mtx", sp.csr_matrix(dense), [*cuts, rows])
    read = scipy.io.mmread(tmp_path / "a.mtx")
    np.testing.assert_array_equal(read.toarray().astype(dtype), dense)
    assert (read.dtype.kind == "f") == (dtype.startswith("float") or not dense.any())


@pytest.mark.parametrize(("name", "read"), [("a.npy", np.load), ("a.mtx", scipy.io.mmread)])
def test_a_dense_matrix_is_read_back(tmp_path, name, read):
    dense = np.random.default_rng(0).normal(size=(50, 7)).astype(np.float32)
    write(tmp_path / name, dense, [1, 20])
    np.testing.assert_array_equal(read(tmp_path / name).astype(np.float32), dense)


def test_the_checksum_of_a_long_array_is_right(tmp_path):
    write(tmp_path / "a.npz", sp.csr_matrix(np.arange(1.0, 600_001).reshape(1000, -1)), [7, 500])
    assert sp.load_npz(tmp_path / "a.npz").data.tolist() == list(range(1, 600_001))
