"""Measures of association, from the two-by-two table of a pair."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


class Tables(NamedTuple):
    """For each pair, its count and the sums of its row and column, out of `total`."""

    observed: Doubles
    row: Doubles
    column: Doubles
    total: float

    @property
    def expected(self) -> Doubles:
        return self.row * self.column / self.total


def pmi(tables: Tables) -> Doubles:
    return np.log2(tables.observed / tables.expected)


def normalized_pmi(tables: Tables) -> Doubles:
    """A pair that is the only one scores 1, as do any two words that are never apart."""
    surprise = np.log2(tables.total / tables.observed)
    return np.divide(pmi(tables), surprise, out=np.ones_like(surprise), where=surprise > 0)


def t_score(tables: Tables) -> Doubles:
    return (tables.observed - tables.expected) / np.sqrt(tables.observed)


def log_likelihood(tables: Tables) -> Doubles:
    """G squared, negative where the pair is rarer than expected.

    Every cell is off by the same excess, so `log1p` keeps the digits that the logarithm of a
    ratio near 1 would lose. The sum is so grouped that swapping row and column changes no bit.
    """
    observed, row, column, total = tables
    excess = observed * total - row * column

    def term(cell: Doubles, off_by: Doubles, margins: Doubles) -> Doubles:
        share = np.divide(off_by, margins, out=np.zeros_like(cell), where=cell > 0)
        return cell * np.log1p(share, out=share)

    agreeing = term(observed, excess, row * column) + term(
        total - row - column + observed, excess, (total - row) * (total - column)
    )
    differing = term(row - observed, -excess, row * (total - column)) + term(
        column - observed, -excess, (total - row) * column
    )
    return np.copysign(2 * (agreeing + differing), excess)


def log_dice(observed: Doubles, frequencies: Doubles) -> Doubles:
    """`frequencies` is the sum of the two words' occurrences."""
    return 14 + np.log2(2 * observed / frequencies)


MEASURES: dict[str, Callable[[Tables, Doubles], Doubles]] = {
    "llr": lambda tables, _: log_likelihood(tables),
    "pmi": lambda tables, _: pmi(tables),
    "npmi": lambda tables, _: normalized_pmi(tables),
    "t": lambda tables, _: t_score(tables),
    "logdice": lambda tables, frequencies: log_dice(tables.observed, frequencies),
    "count": lambda tables, _: tables.observed,
}
