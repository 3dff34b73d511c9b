"""How much more often words meet, or stand in a group of documents, than chance would have it."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import copy
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar

from fastvec._estimator.learning import rules_of
from fastvec._estimator.spelling import describe_unreachable, describe_unstemmed, unknown_word
from fastvec._estimator.types import Documents
from fastvec._linalg.measures import MEASURES, Doubles, Tables, log_likelihood
from fastvec._linalg.pmi import positive_pmi
from fastvec._matrix.fitting import fit_ids
from fastvec._matrix.groups import number_labels, sum_by_group
from fastvec._matrix.id_store import IdStore
from fastvec._matrix.pairs import Counts, count_pairs
from fastvec._matrix.validation import AnyMatrix, checked_csr, column_terms
from fastvec._runtime.slices import even_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._similarity.ranking import largest, largest_of_rows
from fastvec._terms.table import TermTable
from fastvec._terms.vocabulary import given_terms
from fastvec.cooccurrence import CooccurrenceVectorizer, window_rule

_SCORES_PER_TASK = 1 << 14
_ONE_LINE = (
    "ppmi needs the whole matrix: one {} does not tell how often the words occur elsewhere. "
    "Pick from the result instead, as in ppmi(matrix)[[i]]."
)


class Collocation(NamedTuple):
    """Two words, how often they met, and how strongly they are associated."""

    focus: str
    context: str
    count: int  # type: ignore[assignment]
    score: float


class Keyword(NamedTuple):
    """A term, and how strongly it marks a group of documents."""

    term: str
    score: float


def collocations(
    documents: Documents,
    vectorizer: CooccurrenceVectorizer | None = None,
    *,
    word: str | None = None,
    by: str = "llr",
    n: int | None = 20,
    min_count: int = 5,
) -> list[Collocation]:
    """Find the pairs of words that keep each other's company, best first.

    The documents are read once. Chance is reckoned from all their words, so a stop list,
    `min_count` or a `vocabulary` changes which pairs are listed, and never a score. Only
    ``close_gaps=True`` takes the vectorizer's dropped words out of the text first.

    Parameters
    ----------
    documents : iterable
        Anything that a vectorizer takes.
    vectorizer : CooccurrenceVectorizer, optional
        Gives the window, which must not be weighted, and the text settings. It is left unchanged,
        and what it has learned plays no part. By default, each word is paired with the next.
        With ``direction="both"`` and no `word`, a pair is listed once, in its commoner order.
    word : str, optional
        List only the pairs with this focus. Spell it as the vectorizer does, which by default is
        in lower case.
    by : {"llr", "pmi", "npmi", "t", "logdice", "count"}, default="llr"
        The score. See the notes.
    n : int or None, default=20
        How many pairs to give at most. None gives all.
    min_count : int, default=5
        Leave out pairs that met fewer times than this.

    Returns
    -------
    list of named tuples (focus, context, count, score)
        Equal scores are in the order of their focus and then their context, as strings sort.
        The list can be passed to ``Tokenizer(phrases=...)``, which reads each pair as the focus
        and then the context. The default window suits that; one to the left does not.

    See Also
    --------
    keywords : The terms that set groups of documents apart.

    Notes
    -----
    O is the pair's count. R, C and N count pairs of positions within the window: those with this
    focus, those with this context, and all. Chance would give the count E = R C / N.

    ========= ==========================================================================
    "llr"     G squared (log-likelihood) of the two-by-two table, negative where O < E
    "pmi"     log2(O / E), which favours rare pairs
    "npmi"    PMI over -log2(O / N), which is at most 1
    "t"       (O - E) / sqrt(O), which favours common pairs
    "logdice" 14 + log2(2 O / (f1 + f2)), where f1 and f2 are the two words' frequencies
    "count"   O
    ========= ==========================================================================

    Examples
    --------
    >>> from fastvec import CooccurrenceVectorizer, collocations
    >>> documents = ["New York is big", "I love New York", "York is old", "a new car is big"]
    >>> for focus, context, count, score in collocations(documents, min_count=2, n=2):
    ...     print(focus, context, count, round(score, 1))
    is big 2 7.0
    new york 2 7.0
    >>> around = CooccurrenceVectorizer(window=2)
    >>> [pair.context for pair in collocations(documents, around, word="york", min_count=2)]
    ['is', 'new']
    """
    if not isinstance(by, str) or by not in MEASURES:
        raise ValueError(f"by must be one of {', '.join(map(repr, MEASURES))}; got {by!r}.")
    if not isinstance(word, str | None):
        raise TypeError(f"word must be one string, or None for all words; got {word!r:.80}.")
    _check_n(n)
    check_scalar(min_count, "min_count", Integral, min_val=0)
    counter, fixed = _flat_counter(vectorizer)
    analysis, _, _, pruning = rules_of(counter)
    rule = window_rule(counter)
    if fixed is not None and (problem := describe_unreachable(counter, fixed)):
        raise ValueError(problem)
    with ThreadPool() as pool, IdStore() as store:
        (counts, _), moves = fit_ids(pool, analysis, documents, pruning, fixed, store.append)
        if fixed is not None and (problem := describe_unstemmed(counter, counts)):
            warnings.warn(problem, stacklevel=2)
        terms, focus = counts.terms, None
        if word is not None:
            if word not in (words := terms.strings()):
                raise ValueError(unknown_word(word, words, counter))
            focus = words.index(word)
        tasks, margins = count_pairs(pool, store.drain(), rule, len(terms), moves, focus, min_count)

        def best_of(task: Callable[[], Counts]) -> tuple[Counts, Doubles]:
            pairs = task()
            rows, columns, observed = pairs.T
            by_focus, by_context = margins.focuses[rows], margins.contexts[columns]
            tables = Tables(1.0 * observed, 1.0 * by_focus, 1.0 * by_context, margins.total)
            scores = MEASURES[by](tables, margins.frequencies[rows] + margins.frequencies[columns])
            best = largest(scores, len(scores) if n is None else n)
            return pairs[best], scores[best]

        pairs, scores = map(np.concatenate, zip(*pool.map(best_of, tasks), strict=True))
    best = np.argsort(-scores, kind="stable")[:n]
    ids, places = np.unique(pairs[best, :2].ravel(), return_inverse=True)
    names = np.array(terms.select(ids.astype(np.uint32)).strings(), object)[places]
    fields = names[::2], names[1::2], pairs[best, 2].tolist(), scores[best].tolist()
    return list(map(Collocation, *fields))


def keywords(
    counts: AnyMatrix | Iterator[AnyMatrix],
    vectorizer: BaseEstimator,
    groups: Iterable[Hashable],
    *,
    n: int | None = 10,
) -> dict[Hashable, list[Keyword]]:
    """Find the terms that most set each group of documents apart from the rest.

    A term's score is G squared (log-likelihood) of the two-by-two table that sets this term
    against all others, and this group against all others. Only terms that the group uses more
    than the rest do are listed.

    Parameters
    ----------
    counts : sparse matrix or array of shape (n_documents, n_terms), or an iterator of them
        Counts of terms, as from `CountVectorizer`. For a corpus of any size, pass its
        ``transform_batches(documents)``.
    vectorizer : fitted vectorizer
        The one that made the columns.
    groups : sequence of n_documents labels
        Each document's group, such as its author. There must be at least two groups.
    n : int or None, default=10
        How many terms to give for each group at most. None gives all.

    Returns
    -------
    dict
        For each label, in order of first appearance, a list of named tuples (term, score), best
        first. Ties go to the earlier column.

    See Also
    --------
    collocations : The pairs of words that keep each other's company.
    fastvec.plot.keywords : Draws the result.

    Examples
    --------
    >>> from fastvec import CountVectorizer, keywords
    >>> documents = ["the sea, the sea", "the whale and the sea", "the ball and the dance, dance"]
    >>> counter = CountVectorizer()
    >>> counts = counter.fit_transform(documents)
    >>> found = keywords(counts, counter, ["Melville", "Melville", "Austen"], n=1)
    >>> {author: best[0].term for author, best in found.items()}
    {'Melville': 'sea', 'Austen': 'dance'}
    """
    _check_n(n)
    labels, numbers = number_labels(groups)
    batches = counts if isinstance(counts, Iterator) else [counts]
    sums = sum_by_group(map(_whole_counts, batches), numbers, len(labels))
    terms = column_terms(sums, vectorizer)
    if len(labels) < 2:
        raise ValueError(
            f"keywords sets each group against the rest, so it needs two or more; got {labels}."
        )
    sizes, frequencies = sums @ np.ones(sums.shape[1]), np.ones(sums.shape[0]) @ sums
    rows, total = np.repeat(sizes, np.diff(sums.indptr)), sizes.sum()
    scores = np.empty(sums.nnz)

    def score(cells: slice) -> None:
        columns = frequencies[sums.indices[cells]]
        scores[cells] = log_likelihood(Tables(sums.data[cells], rows[cells], columns, total))

    with ThreadPool() as pool:
        pool.run(score, even_slices(sums.nnz, _SCORES_PER_TASK))
    best, bounds = largest_of_rows(scores, sums.indptr, sums.shape[1] if n is None else n)
    found = {}
    for label, cells in zip(labels, np.split(best, bounds[1:-1]), strict=True):
        cells = cells[scores[cells] > 0]
        found[label] = list(map(Keyword, terms[sums.indices[cells]], scores[cells].tolist()))
    return found


def ppmi(
    matrix: AnyMatrix, smoothing: float = 0.75, shift: float = 1, min_count: float = 0
) -> sp.csr_matrix | sp.csr_array:
    """Positive pointwise mutual information of each pair in a matrix of counts.

    For a cell n with row sum r and column sum c, and a = `smoothing`, this is
    ``max(0, ln(n * sum(c**a) / (r * c**a)) - ln(shift))``.

    Parameters
    ----------
    matrix : sparse matrix or array of shape (n_words, n_contexts)
        Counts, or weighted counts, such as `CooccurrenceVectorizer` gives. Pass all of it, and
        pick rows from the result: chance is reckoned from the sums of the rows and columns.
    smoothing : float, default=0.75
        The power of the column sums, from 0 to 1. Below 1 it damps rare contexts, and makes
        the result asymmetric. 1 gives textbook PPMI.
    shift : float, default=1
        A pair must be this many times more frequent than chance to score above zero.
    min_count : float, default=0
        Cells below this are left out of the result. They still count in the sums.

    Returns
    -------
    sparse matrix of the same shape
        CSR with no stored zeros; a sparse array if `matrix` is one. It is float32 if `matrix`
        is, and otherwise float64.

    See Also
    --------
    collocations : The strongest pairs of a corpus, by this and other measures.

    Examples
    --------
    >>> from fastvec import ppmi
    >>> ppmi([[4, 0], [1, 3]], smoothing=1).toarray().round(2).tolist()
    [[0.47, 0.0], [0.0, 0.69]]
    """
    for name, value in {"smoothing": smoothing, "shift": shift, "min_count": min_count}.items():
        if not np.isfinite(check_scalar(value, name, Real, min_val=0)):
            raise ValueError(f"{name} must be finite; got {value}.")
    check_scalar(smoothing, "smoothing", Real, max_val=1)
    check_scalar(shift, "shift", Real, min_val=0, include_boundaries="neither")
    if np.ndim(matrix) == 1:
        raise ValueError(_ONE_LINE.format("row"))
    counts = checked_csr(matrix, counts=True)
    if min(counts.shape) == 1 < max(counts.shape):
        raise ValueError(_ONE_LINE.format("row" if counts.shape[0] == 1 else "column"))
    dtype = np.float32 if counts.dtype == np.float32 else np.float64
    result = positive_pmi(counts, dtype, smoothing=smoothing, shift=shift, min_count=min_count)
    return result if isinstance(matrix, sp.sparray) else sp.csr_matrix(result)


def _check_n(n: int | None) -> None:
    if n is not None:
        check_scalar(n, "n", Integral, min_val=0)


def _flat_counter(
    vectorizer: CooccurrenceVectorizer | None,
) -> tuple[CooccurrenceVectorizer, TermTable | None]:
    """A copy without its `vocabulary`, and those terms in the order that breaks ties."""
    if vectorizer is None:
        return CooccurrenceVectorizer(window=1, direction="right"), None
    if not isinstance(vectorizer, CooccurrenceVectorizer):
        raise TypeError(
            f"vectorizer must be a CooccurrenceVectorizer, which gives the window; got "
            f"{type(vectorizer).__name__}."
        )
    if not isinstance(vectorizer.weighting, str) or vectorizer.weighting != "flat":
        raise ValueError(
            f"The measures of association need counts, but weighting={vectorizer.weighting!r:.80} "
            "gives sums of weights. Use weighting='flat'."
        )
    counter, fixed = copy(vectorizer), vectorizer.vocabulary
    counter.vocabulary = None
    return counter, None if fixed is None else TermTable(sorted(given_terms(fixed).strings()))


def _whole_counts(matrix: AnyMatrix) -> sp.csr_array:
    counts = checked_csr(matrix, counts=True)
    if counts.dtype.kind == "f" and (fractions := counts.data[counts.data % 1 != 0]).size:
        raise ValueError(
            f"keywords needs counts, as CountVectorizer gives, but the matrix holds "
            f"{fractions[0]:.3g}. Weights such as TF-IDF do not tell how often a term occurs."
        )
    return counts
