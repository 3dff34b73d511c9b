"""Divides counts by term, so that each shard of a vocabulary can be merged and pruned alone.

Other tasks may be reading the counts that these functions are given, so none changes them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.merging import absorb, copy_counts
from fastvec._terms.murmur import hash_packed
from fastvec._terms.pruning import Pruning, choose_columns


class Survivors(NamedTuple):
    """The terms of one shard that may become columns."""

    counts: TermCounts
    seen: int  # Terms in the shard before it was pruned.


def split_counts(counts: TermCounts, shards: int) -> list[TermCounts]:
    """Divide counts into shards, alike in every process. Each keeps the documents' totals."""
    if shards == 1:
        return [counts]
    homes = hash_packed(*counts.terms.pack()) % np.uint32(shards)
    return [counts.select(np.flatnonzero(homes == i).astype(np.uint32)) for i in range(shards)]


def merge_counts(pool: ThreadPool, counts: Sequence[TermCounts]) -> TermCounts:
    total = copy_counts(counts[0])
    for other in counts[1:]:
        absorb(pool, total, other)
    total.terms.drop_index()
    return total


def prune_shard(pool: ThreadPool, shard: TermCounts, pruning: Pruning) -> Survivors:
    """The shard's terms that may become columns.

    A term among the best `max_features` of all is among as many of its shard, ties included.
    """
    seen = len(shard.terms)
    if seen:
        shard = shard.select(pruning.within_limits(shard.view(), shard.documents))
    if pruning.max_features is not None and len(shard.terms) > pruning.max_features:
        shard, _ = choose_columns(pool, shard, pruning)
    return Survivors(shard, seen)


def join_shards(pool: ThreadPool, shards: Sequence[Survivors], pruning: Pruning) -> Survivors:
    """The columns that one `choose_columns` would have chosen from the undivided counts."""
    first, seen = shards[0].counts, sum(shard.seen for shard in shards)
    joined = merge_counts(pool, [shard.counts for shard in shards])
    joined.documents, joined.length = first.documents, first.length
    if seen and not len(joined.terms):
        raise pruning.refuse_empty()
    return Survivors(choose_columns(pool, joined, pruning)[0], seen)
