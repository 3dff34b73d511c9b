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
    leading = np.array([ours[word][:3] for word in words]), expected.matrix[:, :3]
    # Products of the columns with their counterparts, which do not depend on a rotation.
    overlap = np.linalg.svd(leading[0].T @ leading[1], compute_uv=False)
    singular_values = np.square(leading[1]).sum(axis=0)
    require(np.allclose(overlap, singular_values, rtol=0.05), "the leading components differ")
