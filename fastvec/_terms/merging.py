"""Adds one set of term counts to another."""

import numpy as np

from fastvec._runtime.slices import even_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts

_LOOKUPS_PER_TASK = 1 << 15


def absorb(pool: ThreadPool, total: TermCounts, other: TermCounts) -> None:
    """Add all of `other` to `total` or, on an error, nothing."""
    ids = np.arange(len(other.terms), dtype=np.uint32)
    if other.terms is not total.terms:
        pool.run(
            lambda some: total.terms.find_terms(other.terms, ids, some.start, some.stop),
            even_slices(len(ids), _LOOKUPS_PER_TASK),
        )
    total.absorb(other, ids)


def copy_counts(counts: TermCounts) -> TermCounts:
    """A copy with no index."""
    return counts.select(np.arange(len(counts.terms), dtype=np.uint32))
