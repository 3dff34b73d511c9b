"""A time counts only if the result is right. Each check takes ours, then the expected one."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from bench.runner import Mismatch


class Output(NamedTuple):
    """A matrix, with the vectorizer that names its columns or with the names themselves."""

    matrix: Any
    columns: Any

    def terms(self) -> list[str]:
        if isinstance(self.columns, list):
            return self.columns
        named = hasattr(self.columns, "get_feature_names_out")  # Hashed columns have no names.
        return list(self.columns.get_feature_names_out()) if named else []


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Mismatch(fault)


def same_matrix(ours: Any, expected: Any, tolerance: float = 1e-12) -> None:
    """The same stored cells, with equal integers, and floats within a relative tolerance."""
    require(ours.shape == expected.shape, f"shape {ours.shape}, not {expected.shape}")
    require(ours.dtype == expected.dtype, f"dtype {ours.dtype}, not {expected.dtype}")
    require(ours.format == expected.format, f"format {ours.format}, not {expected.format}")
    expected = expected.sorted_indices()
    require(np.array_equal(ours.indptr, expected.indptr), "rows differ in length")
    require(np.array_equal(ours.indices, expected.indices), "rows differ in their columns")
    allowed = tolerance * np.abs(expected.data) if ours.dtype.kind == "f" else 0
    require(np.all(np.abs(ours.data - expected.data) <= allowed), "values differ")


def same_output(ours: Output, expected: Output, tolerance: float = 1e-12) -> None:
    require(ours.terms() == expected.terms(), "terms differ")
    same_matrix(ours.matrix, expected.matrix, tolerance)


def same_model(ours: Any, expected: Any) -> None:
    require(ours.vocabulary_ == expected.vocabulary_, "terms differ")
    require(np.allclose(ours.idf_, expected.idf_, rtol=1e-12, atol=0), "idf differs")


def same_rows(ours: list[Any], expected: list[Any]) -> None:
    same_matrix(scipy.sparse.vstack(ours), scipy.sparse.vstack(expected))


def same_sums(ours: Output, expected: Output) -> None:
    """For weighted co-occurrence, whose cells are long sums taken in another order."""
    same_output(ours, expected, 1e-9)


def same_bm25(ours: Output, index: Any) -> None:
    """bm25s holds float32 weights by column, with the terms in the order that it met them."""
    terms, weights = ours.terms(), index.scores
    require(terms == sorted(index.vocab_dict.keys() - {""}), "terms differ")
    matrix = scipy.sparse.csc_matrix(
        (weights["data"], weights["indices"], weights["indptr"]),
        shape=(weights["num_docs"], len(weights["indptr"]) - 1),
    )
    expected = matrix[:, [index.vocab_dict[term] for term in terms]].tocsr()
    same_matrix(ours.matrix.astype(np.float32), expected, 1e-6)


def same_leading_vectors(ours: Any, expected: Output) -> None:
    """Two randomized solvers agree only on the leading components; `quality` judges the rest."""
    words = expected.terms()
    require(ours.vectors_.shape == expected.matrix.shape, "the vectors differ in shape")
    require(all(word in ours for word in words), "words differ")
    vectors = np.array([ours[word] for word in words]), expected.matrix
    # A column's squared length is its singular value.
    found, wanted = (np.square(side[:, :10], dtype=float).sum(axis=0) for side in vectors)
    require(np.allclose(found, wanted, rtol=0.01), "the leading singular values differ")
    cosine = abs(vectors[0][:, 0] @ vectors[1][:, 0]) / np.sqrt(found[0] * wanted[0])
    require(cosine > 0.999, "the first components differ")
