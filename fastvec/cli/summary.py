"""A matrix or word vectors as a few lines for a person to read."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

import fastvec
from fastvec.cli.inputs import Documents
from fastvec.cli.terminal import line_cells, many, one_line, padded, shortened, width

_DOCUMENTS = 6
_TERMS = 6
_PAIRS = 10
_CELLS_OF_A_SMALL_MATRIX = 100_000
_WORDS = 8
_TERM_CELLS = 28
_LINE_CELLS = 100


def first_documents(matrix: Any, model: Any, documents: Documents) -> Iterator[str]:
    """The heaviest terms of the first rows that have any, or with no `model` their columns."""
    head = sp.csr_array(matrix[: len(documents.sample)])
    rows = np.flatnonzero(np.diff(head.indptr))[:_DOCUMENTS].tolist()
    if not rows:
        return
    if model is None:
        best = [_top_columns(head[[row]]) for row in rows]
    else:
        best = fastvec.top_terms(head[rows], model, _TERMS)
    yield f"\nTop {'columns' if model is None else 'terms'} of the first documents\n"
    if documents.formats == {"whole"}:
        titles = [documents.sources[row].name for row in rows]
    else:
        unit = "line" if documents.formats == {"lines"} and len(documents.sources) == 1 else "row"
        titles = [f"{unit} {row + 1}: {one_line(documents.sample[row])}" for row in rows]
    for title, terms in zip(titles, best, strict=True):
        yield "  " + shortened(title, line_cells(_LINE_CELLS) - 2)
        yield _fill("      ", (f"{shortened(t, _TERM_CELLS)} {_number(w)}" for t, w in terms))


def strongest_pairs(documents: Iterable[str], model: Any, cells: int) -> Iterator[str]:
    """The model's best collocations. A matrix has lost the order of a pair, so this reads again."""
    counter = fastvec.CooccurrenceVectorizer(**model.get_params(deep=False))
    counter.set_params(weighting="flat", include_focus=False, vocabulary=model.vocabulary_)
    least = 5 if cells > _CELLS_OF_A_SMALL_MATRIX else 1
    best = fastvec.collocations(documents, counter, n=10 * _PAIRS, min_count=least)
    pairs = [pair for pair in best if pair.focus != pair.context][:_PAIRS]
    if not pairs:
        return
    yield f"\nMost associated pairs {window_of(model)}, and how often each was seen\n"
    order = "{0.context} + {0.focus}" if model.direction == "left" else "{0.focus} + {0.context}"
    names = [shortened(order.format(pair), 2 * _TERM_CELLS) for pair in pairs]
    counts = [f"{pair.count:,}" for pair in pairs]
    cells, digits = max(map(width, names)), max(map(len, counts))
    for name, count in zip(names, counts, strict=True):
        yield f"  {padded(name, cells)}  {count:>{digits}}"


def window_of(model: Any) -> str:
    side = "on either side" if model.direction == "both" else f"to the {model.direction}"
    return f"within {many(model.window, 'word')} {side}"


def neighbours(model: Any) -> Iterator[str]:
    ranked = np.argsort(-model.frequencies_, kind="stable")
    ranked = ranked[model.vectors_.any(axis=1)[ranked]]
    # The most frequent words are function words, so the sample starts below them.
    ranks = np.geomspace(1 + len(ranked) // 300, 1 + max(len(ranked) // 10, _WORDS), _WORDS)
    words = model.words_[ranked[np.unique(np.minimum(ranks.astype(int), len(ranked)) - 1)]]
    names = [shortened(word, _TERM_CELLS) for word in words]
    yield "\nNearest words\n"
    for word, name in zip(words, names, strict=True):
        nearest = model.most_similar(word, topn=_TERMS)
        yield _fill(
            f"  {padded(name, max(map(width, names)))}    ",
            (f"{shortened(other, _TERM_CELLS)} {cosine:.2f}" for other, cosine in nearest),
        )


def _top_columns(row: sp.csr_array) -> list[tuple[str, float]]:
    order = np.argsort(-np.abs(row.data.astype(float)), kind="stable")[:_TERMS]
    return [(f"#{row.indices[i]}", row.data[i].item()) for i in order]


def _fill(line: str, items: Iterable[str]) -> str:
    """`line` with as many of `items` as fit after it, and at least one."""
    for index, item in enumerate(items):
        if index and width(line + item) > line_cells(_LINE_CELLS):
            break
        line += item + "   "
    return line.rstrip()


def _number(value: float) -> str:
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.2f}" if abs(value) >= 0.01 else f"{value:.1g}"
