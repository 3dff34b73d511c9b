"""Counts pairs of words for `collocations`, with margins that no dropped word changes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._matrix.pair_lists import count_neighbours, count_position_pairs, list_pairs
from fastvec._matrix.sections import Section
from fastvec._matrix.validation import kernel_indices
from fastvec._matrix.window_weights import WindowRule
from fastvec._matrix.windows import count_windows
from fastvec._runtime.arrays import Ids
from fastvec._runtime.slices import row_slices
from fastvec._runtime.threads import ThreadPool

Counts = NDArray[np.int64]

_POSITIONS_PER_TASK = 1 << 18


class Margins(NamedTuple):
    """Pairs of positions within the window: by focus, by context, and all. Then occurrences."""

    focuses: Counts
    contexts: Counts
    total: int
    frequencies: Counts


def count_pairs(
    pool: ThreadPool,
    streams: Iterator[Ids],
    rule: WindowRule,
    width: int,
    moves: Ids | None,
    focus: int | None,
    min_count: int,
) -> tuple[list[Callable[[], Counts]], Margins]:
    """Tasks that each give a row of (focus, context, count) for some pairs, and the margins.

    Pairs come in order of focus and then context. `focus` keeps one word's alone. Without it, a
    window to both sides gives each pair once, in the order that it has more often in the text.
    """
    direction, unordered = rule.direction, rule.direction == "both" and focus is None
    rule = replace(
        rule,
        direction="right" if unordered else direction,
        include_focus=False,
        dtype=np.dtype(np.float64),
    )
    before, after, frequencies = np.zeros((3, width), np.int64)
    total = 0

    def add_margins(section: Section) -> None:
        nonlocal total, frequencies
        total += _count_neighbours(pool, section, before, after)
        frequencies += np.diff(section.starts)

    only = None if focus is None else slice(focus, focus + 1)
    matrix = count_windows(pool, streams, rule, width, moves, only, add_margins)
    if direction == "both":
        margins = Margins(before + after, before + after, 2 * total, frequencies)
    elif direction == "left":
        margins = Margins(before, after, total, frequencies)
    else:
        margins = Margins(after, before, total, frequencies)
    indptr, indices = kernel_indices(matrix)
    listing = partial(list_pairs, indptr, indices, matrix.data)
    return [
        partial(listing, rows.start, rows.stop, min_count, unordered) for rows in row_slices(indptr)
    ], margins


def _count_neighbours(pool: ThreadPool, section: Section, before: Counts, after: Counts) -> int:
    """Add each word's neighbours, and return the section's pairs of positions in one direction."""
    pool.run(
        lambda words: count_neighbours(
            section.text, section, words.start, words.stop, before, after
        ),
        row_slices(section.starts),
    )
    stop = section.focuses.stop
    return sum(
        pool.map(
            lambda i: count_position_pairs(
                section.text, section, i, min(i + _POSITIONS_PER_TASK, stop)
            ),
            range(section.focuses.start, stop, _POSITIONS_PER_TASK),
        )
    )
