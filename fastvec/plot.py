"""Pictures of words, drawn with matplotlib, which the ``plot`` extra brings.

matplotlib's own font covers Latin, Greek and Cyrillic. For Chinese, Hindi and most other scripts,
first name an installed font that has them: ``matplotlib.rcParams["font.family"] = "Noto Sans SC"``.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from fastvec._matrix.validation import AnyMatrix, checked_cooccurrence, checked_csr
from fastvec._runtime.extras import import_extra
from fastvec._similarity.ranking import largest
from fastvec.cooccurrence import CooccurrenceVectorizer
from fastvec.word_vectors import WordVectors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["heat_map", "keywords", "word_map"]

_DEFAULT_WORDS = 30
_MOST_WORDS = 500
_MOST_WORDS_WITH_NUMBERS = 15
_MOST_GROUPS = 60
_MOST_PANELS_IN_A_ROW = 4
_MOST_INCHES = 200
_HIGHEST_LINEAR = 100
_LONGEST_LABEL = 30
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_GAPS_IN_PIXELS = (3, 9)
# These would break a label's line, a font's lookup or an SVG file.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# A word such as "$x$" is not mathematics.
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def heat_map(
    matrix: AnyMatrix,
    vectorizer: CooccurrenceVectorizer,
    words: Iterable[str] | None = None,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw how much each of some words occurs with each other.

    If a cell is above 100, the colours follow a logarithmic scale.

    Parameters
    ----------
    matrix : sparse matrix of shape (n_words, n_words)
        Co-occurrence counts, or their `ppmi`.
    vectorizer : CooccurrenceVectorizer
        The fitted vectorizer that made the counts.
    words : iterable of str, optional
        Up to 500, in the order to draw them. By default, the 30 most frequent.
    ax : matplotlib Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib Axes
        Save the picture with ``.figure.savefig(path)``.

    Examples
    --------
    >>> from fastvec import CooccurrenceVectorizer, plot
    >>> counter = CooccurrenceVectorizer(window=2)
    >>> counts = counter.fit_transform(["a cup of hot tea", "a cup of hot milk"])
    >>> plot.heat_map(counts, counter, ["cup", "hot", "tea"]).figure.savefig("counts.png")
    """
    counts, vocabulary = checked_cooccurrence(matrix, vectorizer)
    rows = _choose(words, vocabulary, vectorizer.term_counts_)
    cells, labels = counts[rows][:, rows].toarray(), _labels(vocabulary[rows])
    side = max(4.5, min(1.5 + 0.22 * len(rows), 40))
    ax = ax or _new_panels(1, side + 1, side)[0]
    # On a linear scale, the few huge counts of real text would leave every other cell white.
    highest = float(cells.max()) or 1
    scale = "symlog" if highest > _HIGHEST_LINEAR else "linear"
    image = ax.imshow(cells, cmap="Blues", norm=scale, vmin=0, vmax=highest)
    ax.figure.colorbar(image, ax=ax, shrink=0.8)
    ax.set_xticks(range(len(rows)), labels, rotation=90, **_LITERAL)
    ax.set_yticks(range(len(rows)), labels, **_LITERAL)
    ax.set(xlabel="context", ylabel="focus")
    if len(rows) <= _MOST_WORDS_WITH_NUMBERS:
        for row, column in zip(*cells.nonzero(), strict=True):
            value = cells[row, column]
            colour = "white" if np.asarray(image.norm(value)) > 0.6 else "black"
            ax.text(column, row, _short(value), ha="center", va="center", color=colour, size=8)
    return ax


def word_map(
    matrix: AnyMatrix,
    vectorizer: WordVectors | CooccurrenceVectorizer,
    words: Iterable[str] | None = None,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw some words on a plane, so that words with like vectors are near each other.

    The plane is the first two principal components of the chosen words' unit vectors.

    Parameters
    ----------
    matrix : array or sparse matrix with a row for each word
        The ``vectors_`` of a `WordVectors`, or co-occurrence counts, or their `ppmi`.
    vectorizer : WordVectors or CooccurrenceVectorizer
        The fitted estimator that made it.
    words : iterable of str, optional
        From 2 to 500. By default, the 30 most frequent.
    ax : matplotlib Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib Axes
        Save the picture with ``.figure.savefig(path)``.

    Examples
    --------
    >>> from fastvec import WordVectors, plot
    >>> documents = ["we drink hot tea", "we drink hot milk", "the dog ran off", "the cat ran off"]
    >>> wv = WordVectors(n_components=4, min_count=1).fit(documents)
    >>> plot.word_map(wv.vectors_, wv, ["tea", "milk", "dog", "cat"]).figure.savefig("map.png")
    """
    frequencies: NDArray[np.number]
    if isinstance(vectorizer, WordVectors):
        vocabulary, frequencies = vectorizer.words_, vectorizer.frequencies_
        table = sp.csr_array(matrix) if sp.issparse(matrix) else np.asarray(matrix)
        if table.ndim != 2 or table.shape[0] != len(vocabulary):
            raise ValueError(
                f"Expected a row for each of the {len(vocabulary):,} words, as in vectors_; "
                f"got shape {table.shape}."
            )
    else:
        table, vocabulary = checked_cooccurrence(matrix, vectorizer)
        frequencies = vectorizer.term_counts_
    rows = _choose(words, vocabulary, frequencies)
    if len(rows) < 2:
        raise ValueError("A map needs at least two words.")
    points, shares = _plane(checked_csr(table[rows]))
    ax = ax or _new_panels(1, 7, 5.5)[0]
    ax.scatter(points[:, 0], points[:, 1], s=16)
    ax.margins(0.12)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(xticks=[], yticks=[])
    ax.set_xlabel(f"first component ({shares[0]:.0%} of the variance)")
    ax.set_ylabel(f"second component ({shares[1]:.0%})")
    _label_points(ax, points, _labels(vocabulary[rows]))
    return ax


def keywords(
    found: Mapping[Any, Sequence[tuple[str, float]]], *, ax: "Axes | Sequence[Axes] | None" = None
) -> "Axes":
    """Draw each group's keywords as bars, in a panel of its own.

    Each panel has its own scale, because a larger group gets larger scores.

    Parameters
    ----------
    found : mapping
        For each label its (term, score) pairs, as `fastvec.keywords` gives them. Up to 60 groups,
        with up to 500 terms each.
    ax : matplotlib Axes or sequence of them, optional
        Where to draw, one for each group. By default, a new figure.

    Returns
    -------
    matplotlib Axes
        The first panel. Save the picture with ``.figure.savefig(path)``, and find the other panels
        in ``.figure.axes``.

    Examples
    --------
    >>> from fastvec import CountVectorizer, keywords, plot
    >>> counter = CountVectorizer()
    >>> counts = counter.fit_transform(["the sea, the whale, the sea", "the ball and the dance"])
    >>> found = keywords(counts, counter, ["Melville", "Austen"])
    >>> plot.keywords(found).figure.savefig("keywords.png")
    """
    if not isinstance(found, Mapping):
        raise TypeError(f"Expected what fastvec.keywords returns; got {type(found).__name__}.")
    longest = max(map(len, found.values()), default=0)
    if not 1 <= len(found) <= _MOST_GROUPS or longest > _MOST_WORDS:
        raise ValueError(
            f"Choose from 1 to {_MOST_GROUPS} groups of up to {_MOST_WORDS} terms to draw; got "
            f"{len(found):,} of up to {longest:,}."
        )
    if ax is None:
        panels = _new_panels(len(found), width=3.2, height=0.9 + 0.21 * longest)
    elif len(panels := list(np.ravel(np.array(ax, object)))) != len(found):
        raise ValueError(
            f"ax must hold one Axes for each of {len(found)} groups; got {len(panels)}."
        )
    for number, (panel, (label, terms)) in enumerate(zip(panels, found.items(), strict=True)):
        panel.barh(range(len(terms)), [score for _, score in terms], color=f"C{number % 10}")
        panel.set_yticks(range(len(terms)), _labels(term for term, _ in terms), **_LITERAL)
        panel.set_title(_labels([str(label)])[0], loc="left", **_LITERAL)
        panel.set(xlabel="log-likelihood", xlim=(0, None), ylim=(max(longest, 1) - 0.4, -0.6))
        panel.tick_params(axis="y", length=0)
        panel.spines[["top", "right"]].set_visible(False)
    return panels[0]


def _choose(
    words: Iterable[str] | None, vocabulary: NDArray[np.object_], frequencies: NDArray[Any]
) -> list[int]:
    if words is None:
        return largest(frequencies, _DEFAULT_WORDS).tolist()
    chosen = [words] if isinstance(words, str) else list(dict.fromkeys(words))
    if not 1 <= len(chosen) <= _MOST_WORDS:
        raise ValueError(f"Choose from 1 to {_MOST_WORDS} words to draw; got {len(chosen):,}.")
    rows = {word: row for row, word in enumerate(vocabulary)}
    if unknown := [word for word in chosen if word not in rows]:
        raise KeyError(f"These words are not in the vocabulary: {unknown}.")
    return [rows[word] for word in chosen]


def _plane(vectors: sp.csr_array) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """PCA from the cosines alone, since rows of counts are too long to make dense."""
    directions = normalize(vectors.astype(np.float64))
    cosines = (directions @ directions.T).toarray()
    cosines -= cosines.mean(axis=0)
    cosines -= cosines.mean(axis=1, keepdims=True)
    variances, axes = scipy.linalg.eigh(cosines)
    variances, axes = np.maximum(variances[::-1], 0), axes[:, :-3:-1]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    return axes * np.sqrt(variances[:2]), variances[:2] / (variances.sum() or 1)


def _label_points(ax: "Axes", points: NDArray[np.float64], labels: list[str]) -> None:
    """Put each label beside its point, on the side where it covers the fewest others."""
    ax.figure.canvas.figure.draw_without_rendering()  # Settles where the points fall.
    taken = np.tile(ax.transData.transform(points), 2) + np.array([-2, -2, 2, 2])
    for point, label in zip(points, labels, strict=True):
        text = ax.annotate(
            label, tuple(point), (0, 0), textcoords="offset pixels", ha="center", va="center",
            size=9, **_LITERAL,
        )  # fmt: skip
        box = text.get_window_extent().padded(1)
        offsets = np.vstack([_SIDES * (np.divide(box.size, 2) + gap) for gap in _GAPS_IN_PIXELS])
        places = (box.extents + np.tile(offsets, 2))[:, np.newaxis]
        shared = np.minimum(places, taken)[..., 2:] - np.maximum(places, taken)[..., :2]
        best = shared.clip(0).prod(axis=2).sum(axis=1).argmin()
        # In points, so that the label keeps its distance at any resolution.
        text.set_anncoords("offset points")
        text.xyann = tuple(offsets[best] * 72 / ax.figure.dpi)
        taken = np.vstack([taken, places[best]])


def _labels(words: Iterable[str]) -> list[str]:
    shown = (_CONTROL.sub(lambda found: repr(found[0])[1:-1], word) for word in words)
    return [w if len(w) <= _LONGEST_LABEL else w[: _LONGEST_LABEL - 1] + "…" for w in shown]


def _short(value: float) -> str:
    """A number in about four characters, which is what a cell has room for."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return _short(value / size) + suffix
    return f"{value:.0f}" if value >= 10 else f"{round(float(value), 2):.2g}"


def _new_panels(count: int, width: float, height: float) -> list["Axes"]:
    """A new figure's panels, in even rows. Each is about this wide and high, in inches."""
    pyplot = import_extra("matplotlib.pyplot", extra="plot", purpose="fastvec.plot")
    rows = -(-count // _MOST_PANELS_IN_A_ROW)
    columns = -(-count // rows)
    size = columns * width, min(rows * height, _MOST_INCHES)
    figure = pyplot.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
