"""A result as a few lines for a person to read."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import scipy.sparse as sp

import fastvec
from fastvec.cli.terminal import padded, printable, shortened, width
from fastvec.files import Corpus

_DOCUMENTS = 6
_TERMS = 6
_PAIRS = 10
_WORDS = 8
_TERM_CELLS = 28
_ROWS_SEARCHED = 10_000


def describe(matrix: Any, model: Any, corpus: Corpus) -> str:
    if isinstance(model, fastvec.CooccurrenceVectorizer):
        sizes, lines = [_many(matrix.shape[0], "word")], _pairs(matrix, model)
    elif hasattr(model, "vectors_") and model.vectors_ is matrix:
        sizes = [_many(matrix.shape[0], "word"), _many(matrix.shape[1], "dimension")]
        lines = _neighbours(model)
    else:
        has_terms = sp.issparse(matrix) and hasattr(model, "get_feature_names_out")
        columns = _many(matrix.shape[1], "term" if has_terms else "column")
        sizes = [_many(matrix.shape[0], "document"), columns]
        lines = _documents(matrix, model if has_terms else None, corpus)
    if sp.issparse(matrix):
        sizes.append(_many(matrix.nnz, "stored value"))
    sources = corpus.sources
    origin = printable(sources[0].name) if len(sources) == 1 else _many(len(sources), "file")
    return "\n".join([f"{origin}: {', '.join(sizes)}", *lines])


def footer(matrix: Any, written: Sequence[str], unsaved_format: str | None) -> str:
    names = [printable(path) for path in written]
    if unsaved_format is None:
        names[0] += " ({:,} x {:,})".format(*matrix.shape)
    sentences = [f"Wrote {', '.join(names)}."] if names else []
    if unsaved_format:
        sentences.append(f"Add -o out{unsaved_format} to save the matrix.")
    return " ".join(sentences)


def neighbour(word: str, cosine: float) -> str:
    return f"{printable(word)}\t{cosine:.3f}"


def _documents(matrix: Any, model: Any, corpus: Corpus) -> Iterator[str]:
    head = sp.csr_array(matrix[:_ROWS_SEARCHED])
    rows = np.flatnonzero(np.diff(head.indptr))[:_DOCUMENTS].tolist()
    if not rows:
        return
    if model is None:
        best = [_top_columns(head[[row]]) for row in rows]
    else:
        best = fastvec.top_terms(head[rows], model, _TERMS)
    yield f"\nTop {'columns' if model is None else 'terms'} of the first documents\n"
    formats = set(map(corpus.format_of, corpus.sources))
    if formats == {"whole"}:
        titles = [corpus.sources[row].name for row in rows]
    else:
        unit = "line" if formats == {"lines"} and len(corpus.sources) == 1 else "row"
        texts = [text[:1000] for text in islice(corpus, rows[-1] + 1)]
        titles = [f"{unit} {row + 1}: {' '.join(texts[row].split())}" for row in rows]
    for title, terms in zip(titles, best, strict=True):
        yield "  " + shortened(title, _line_cells() - 2)
        yield _fill("      ", (f"{shortened(t, _TERM_CELLS)} {_number(w)}" for t, w in terms))


def _top_columns(row: sp.csr_array) -> list[tuple[str, float]]:
    order = np.argsort(-np.abs(row.data.astype(float)), kind="stable")[:_TERMS]
    return [(f"#{row.indices[i]}", row.data[i].item()) for i in order]


def _pairs(matrix: Any, model: Any) -> Iterator[str]:
    frequent = fastvec.top_pairs(matrix, model, _PAIRS)
    if not frequent:
        return
    # PPMI favours rare pairs, so its floor rises with the corpus.
    floor = max(frequent[-1][2] / 100, min(frequent[-1][2], 3))
    bound = fastvec.top_pairs(matrix, model, _PAIRS, by="ppmi", min_count=floor)
    left = _column("Most frequent pairs", frequent)
    right = _column("Most associated pairs (PPMI)", bound) if bound else []
    cells = max(map(width, left)) + 6
    yield ""
    for one, other in zip_longest(left, right, fillvalue=""):
        yield (padded(one, cells) + other).rstrip()


def _column(title: str, pairs: list[tuple[str, str, float]]) -> list[str]:
    names = [shortened(f"{focus} + {context}", _TERM_CELLS) for focus, context, _ in pairs]
    scores = [_number(score) for _, _, score in pairs]
    cells, digits = max(map(width, names)), max(map(len, scores))
    rows = zip(names, scores, strict=True)
    return [title, "", *(f"  {padded(name, cells)}  {score:>{digits}}" for name, score in rows)]


def _neighbours(model: Any) -> Iterator[str]:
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


def _fill(line: str, items: Iterable[str]) -> str:
    """`line` with as many of `items` as fit after it, and at least one."""
    for index, item in enumerate(items):
        if index and width(line + item) > _line_cells():
            break
        line += item + "   "
    return line.rstrip()


def _line_cells() -> int:
    return max(40, min(shutil.get_terminal_size().columns, 100))


def _number(value: float) -> str:
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.2f}" if abs(value) >= 0.01 else f"{value:.1g}"


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
