"""Adds one set of term counts to another."""

import numpy as np

from fastvec._runtime.arrays import Ids
from fastvec._runtime.slices import even_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts

LOOKUPS_PER_TASK = 1 << 15


def absorb(pool: ThreadPool, total: TermCounts, other: TermCounts, *, last: bool = False) -> Ids:
    """Add all of `other` to `total` or, on an error, nothing. Returns the new id of each term."""
    count = len(other.terms)
    if other.terms is total.terms:
        ids = np.arange(count, dtype=np.uint32)
    else:
        ids = np.empty(count, np.uint32)
        total.terms.index()
        pool.run(
            lambda stretch: total.terms.find_terms(other.terms, ids, stretch.start, stretch.stop),
            even_slices(count, LOOKUPS_PER_TASK),
        )
        if last:
            total.terms.drop_index()
    total.absorb(other, ids)
    return ids


def copy_counts(counts: TermCounts) -> TermCounts:
    return counts.select(np.arange(len(counts.terms), dtype=np.uint32))
