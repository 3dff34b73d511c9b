"""A large vocabulary's idf, which comes from a table, is what the formula gives."""

import numpy as np
import pytest

from fastvec import config_context
from fastvec._matrix import idf
from fastvec._terms.counts import TermCounts
from fastvec._terms.table import TermTable


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_frequency_has_its_own_weight(dtype, monkeypatch):
    monkeypatch.setattr(idf, "_TERMS_PER_TASK", 700)
    frequencies = np.random.default_rng(0).integers(0, 1000, (5000, 2))
    counts = TermCounts(TermTable(map(str, range(5000))), frequencies, documents=1000)
    with config_context(num_threads=3):
        weights = idf.sklearn_idf(counts, smooth=True, dtype=dtype)
    assert weights.dtype == dtype
    np.testing.assert_array_equal(weights, np.log(1001 / (frequencies[:, 0].astype(dtype) + 1)) + 1)
