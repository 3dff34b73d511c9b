import pytest

from fastvec._similarity import joins
from fastvec._similarity.index import Index


@pytest.fixture(params=["chosen", "scoring all", "transpose", "postings", "prefixes", "blas"])
def method(request, monkeypatch):
    """Force each method in turn, in small tasks. It gives a function that prepares a matrix."""

    def choose(index, pool, asked, queries, largest_norm):
        if request.param == "prefixes":
            return index.by_prefixes(pool, index.least_product(asked, largest_norm))
        if request.param == "transpose":
            return index.by_transpose()
        return index.by_postings(pool) if request.param == "postings" else index.by_scoring_all()

    monkeypatch.setattr(joins, "_MOST_QUERIES_PER_TASK", 37)
    if request.param not in ("chosen", "blas"):
        monkeypatch.setattr(Index, "choose", choose)
    return lambda matrix: matrix.toarray() if request.param == "blas" else matrix
