"""Similarity and search beside the fastest other tools, and at the size of a million names.

The two sides take turns, unless the peer needs more than a few seconds: then it runs once. It gets
a ready transpose and all threads, while fastvec's time includes its index.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import NearestNeighbors

import fastvec
from bench import baselines, runner, timing
from bench.processes import cost_of_call, in_fresh_process, matrix_megabytes
from bench.runner import Experiment, Mismatch, Row, Trial
from fastvec._runtime.config import thread_count

K, THRESHOLD = 10, 0.8
_NAMES = ("names", "places", "aliases")  # These are cut into trigrams, and the others into words.
_MOST_DOCUMENTS = 50_000
_MOST_SECONDS_TO_REPEAT = 2.5
_QUERIES, _QUERY_WORDS = 2000, 6


def _trigrams() -> fastvec.TfidfVectorizer:
    return fastvec.TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)


def _rows(trial: Trial) -> sp.csr_matrix:
    if trial.corpus in _NAMES:
        return _trigrams().fit_transform(trial.documents)
    vectorizer = fastvec.TfidfVectorizer(dtype=np.float32)
    return vectorizer.fit_transform(trial.documents[:_MOST_DOCUMENTS])


def _versus(seconds: float, peer: str, peer_seconds: float) -> Row:
    return {
        "ms": seconds * 1e3,
        "speed-up": peer_seconds / seconds,
        "baseline ms": peer_seconds * 1e3,
        "baseline": peer,
    }


def _race(
    ours: Callable[[], Any], theirs: Callable[[], Any], peer: str, trial: Trial
) -> tuple[Row, Any, Any]:
    """The figures, our result and the peer's."""
    peer_seconds, expected = timing.once(theirs)
    if peer_seconds > _MOST_SECONDS_TO_REPEAT:
        seconds, found = timing.median(ours, trial.runs)
    else:
        (seconds, found), (peer_seconds, _) = timing.alternate([ours, theirs], trial.runs)
    return _versus(seconds, peer, peer_seconds), found, expected


def _score_table(indptr: np.ndarray, scores: np.ndarray, width: int) -> np.ndarray:
    """Each row's scores in order, padded with zeros. Tools break ties differently."""
    rows = np.arange(len(indptr) - 1).repeat(np.diff(indptr))
    table = np.zeros((len(indptr) - 1, K + 1))
    table[rows, np.arange(len(scores)) - indptr[rows]] = scores
    return table[:, :width]


def _check_scores(matches: fastvec.Matches, expected: np.ndarray, threshold: float = 0) -> None:
    indptr = matches.row.searchsorted(np.arange(matches.shape[0] + 1))
    found = _score_table(indptr, matches.score, K)
    on_threshold = np.isclose(found + expected, threshold, rtol=1e-4)  # Only one tool lists it.
    if not (np.isclose(found, expected, rtol=1e-4) | on_threshold).all():
        raise Mismatch("the best scores differ")


def _join(threshold: float, peers: list[str], trial: Trial) -> Iterator[Row]:
    rows = _rows(trial)
    ours = partial(fastvec.nearest, rows, k=K, threshold=threshold)
    if not trial.baseline:
        yield {"ms": timing.median(ours, trial.runs)[0] * 1e3}
        return
    for peer in peers:
        multiply = import_module(peer.replace("-", "_")).sp_matmul_topn
        options = {"threshold": threshold or None, "sort": True, "n_threads": thread_count()}
        # A row finds itself first, so a peer is asked for one more.
        theirs = partial(multiply, rows, rows.T.tocsr(), K + 1, **options)
        row, matches, best = _race(ours, theirs, peer, trial)
        _check_scores(matches, _score_table(best.indptr, best.data, K + 1)[:, 1:], threshold)
        yield row


def _group_names(trial: Trial) -> Iterator[Row]:
    """From text to groups. string_grouper chains its groups, so only their number is shown."""
    names = trial.documents

    def ours() -> np.ndarray:
        return fastvec.deduplicate(_trigrams().fit_transform(names), THRESHOLD)

    if not trial.baseline:
        yield {"ms": timing.median(ours, trial.runs)[0] * 1e3}
        return
    group = import_module("string_grouper").group_similar_strings
    series = import_module("pandas").Series(names)
    theirs = partial(group, series, min_similarity=THRESHOLD, number_of_processes=thread_count())
    row, chosen, groups = _race(ours, theirs, "string_grouper", trial)
    yield row | {"groups": len(np.unique(chosen)), "baseline's groups": groups.iloc[:, 0].nunique()}


def _queries(documents: list[str]) -> list[str]:
    """Runs of words from the documents, so common words are as common as in real text."""
    analyze, random = fastvec.BM25Vectorizer().build_analyzer(), np.random.default_rng(0)
    queries = []
    for position in random.integers(len(documents), size=2 * _QUERIES):
        if len(words := analyze(documents[position])) >= _QUERY_WORDS:
            start = random.integers(len(words) - _QUERY_WORDS + 1)
            queries.append(" ".join(words[start : start + _QUERY_WORDS]))
    return queries[:_QUERIES]


def _search(trial: Trial) -> Iterator[Row]:
    vectorizer = fastvec.BM25Vectorizer(dtype=np.float32, normalize=None)
    index, queries = fastvec.SearchIndex(vectorizer).fit(trial.documents), _queries(trial.documents)
    calls: dict[str, list[Callable[[], object]]] = {
        "all at once": [partial(index.search, queries, K)],
        "one a call": [lambda: [index.search(query, K) for query in queries]],
    }
    if trial.baseline:
        pattern = vectorizer.token_pattern or ""
        peer, tokenize = baselines.bm25(trial.documents, pattern), import_module("bm25s").tokenize
        peer.backend = "numba"

        def retrieve(texts: list[str], threads: int) -> np.ndarray:
            options = {"stopwords": None, "return_ids": False, "show_progress": False}
            tokens = tokenize(texts, token_pattern=pattern, **options)
            return peer.retrieve(tokens, k=K, n_threads=threads, show_progress=False).scores

        for threads in (1, thread_count()):  # numba compiles once for each.
            _check_scores(index.search(queries, K), retrieve(queries, threads))
        calls["all at once"].append(partial(retrieve, queries, thread_count()))
        calls["one a call"].append(lambda: [retrieve([query], 1) for query in queries])
    for name, sides in calls.items():
        seconds = [side[0] for side in timing.alternate(sides, trial.runs)]
        row: Row = {"queries": name, "us a query": seconds[0] / len(queries) * 1e6}
        yield row | (_versus(seconds[0], "bm25s with numba", seconds[1]) if seconds[1:] else {})


def _cost(job: str, threshold: float, threads: int | None, one_in: int, trial: Trial) -> Row:
    rows, search = _rows(trial)[::one_in], getattr(fastvec, job)
    with fastvec.config_context(num_threads=threads):
        cost, result = cost_of_call(partial(search, rows, threshold=threshold))
    arrays = (result.row, result.other, result.score) if job == "nearest" else (result,)
    beyond = cost.megabytes - sum(array.nbytes for array in arrays) / 1e6
    return {
        "job": f"{job}, threshold {threshold}",
        "rows": rows.shape[0],
        "threads": threads or thread_count(),
        "ms": cost.seconds * 1e3,
        "peak MB": cost.megabytes,
        "beyond the result, over the input": beyond / matrix_megabytes(rows),
    }


def _memory(trial: Trial) -> Iterator[Row]:
    for threshold in (0, THRESHOLD):
        for threads in (1, 64):
            yield in_fresh_process(_cost, "nearest", threshold, threads, 1, trial)


def _growth(trial: Trial) -> Iterator[Row]:
    for job, threshold in [("nearest", THRESHOLD), ("deduplicate", THRESHOLD), ("nearest", 0)]:
        for one_in in (10, 1):
            yield in_fresh_process(_cost, job, threshold, None, one_in, trial)


def _uneven(trial: Trial) -> Iterator[Row]:
    """Many rows against ten, and the reverse, beside the sparse cosines with no ranking."""
    rows = _rows(trial)
    few = rows[:: rows.shape[0] // 10 + 1]
    for name, pair in {"all against ten": (rows, few), "ten against all": (few, rows)}.items():
        calls = [partial(fastvec.nearest, *pair), partial(cosine_similarity, *pair, False)]
        (seconds, _), (product_seconds, _) = timing.alternate(calls, trial.runs)
        yield {"job": name} | _versus(seconds, "scikit-learn", product_seconds)


def _dense(trial: Trial) -> Iterator[Row]:
    vectors = np.random.default_rng(0).standard_normal((20_000 // trial.shrink, 128), np.float32)
    search = NearestNeighbors(n_neighbors=K, metric="cosine")
    ours, theirs = partial(fastvec.nearest, vectors, k=K), search.fit(vectors).kneighbors
    row, matches, (distances, _) = _race(ours, theirs, "scikit-learn", trial)
    _check_scores(matches, (1 - distances).clip(0))
    yield row


def _inspection(trial: Trial) -> Iterator[Row]:
    vectorizer = fastvec.TfidfVectorizer()
    rows = vectorizer.fit_transform(trial.documents)
    calls = {
        "top_terms, one row": partial(fastvec.top_terms, rows[rows.shape[0] // 2], vectorizer),
        "to_frame, 100 rows": partial(fastvec.to_frame, rows[:100], vectorizer),
        "to_frame, all rows": partial(fastvec.to_frame, rows, vectorizer),
    }
    for name, call in calls.items():
        yield {"job": name, "terms": rows.shape[1], "ms": timing.median(call, trial.runs)[0] * 1e3}


_BOTH_PEERS = ["sp-matmul-rs", "sparse_dot_topn"]
SIMILARITY = [
    Experiment("nearest-names-threshold", "names places", partial(_join, THRESHOLD, _BOTH_PEERS)),
    Experiment("nearest-names-top-ten", "names places", partial(_join, 0, _BOTH_PEERS[:1])),
    Experiment(
        "nearest-words-threshold", "dictionary manual", partial(_join, THRESHOLD, _BOTH_PEERS[:1])
    ),
    Experiment("nearest-words-top-ten", "dictionary manual", partial(_join, 0, _BOTH_PEERS[:1])),
    Experiment("deduplicate-names", "names places", _group_names),
    Experiment("search-bm25", "dictionary", _search),
    Experiment("nearest-dense", "", _dense),
    Experiment("inspection", "dictionary", _inspection),
]
SIMILARITY_AT_SCALE = [  # These need Linux.
    Experiment("nearest-memory", "dictionary places", _memory),
    Experiment("nearest-uneven", "aliases", _uneven),
    Experiment("nearest-growth", "aliases", _growth),
]

if __name__ == "__main__":
    tables = {"similarity": SIMILARITY, "similarity-at-scale": SIMILARITY_AT_SCALE}
    sys.exit(runner.main(__doc__, tables))
