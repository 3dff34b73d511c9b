"""The best plain way to do, without fastvec, the jobs that scikit-learn has no class for."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from bench.checks import Output

SKLEARN_PATTERN = r"(?u)\b\w\w+\b"
WINDOW = 5
MIN_COUNT = 5


def cooccurrence(documents: list[str], pattern: str = r"\w+") -> Output:
    """Harmonic weights: `re` and a dict give ids, and SciPy sums the pairs at each distance."""
    find_words = re.compile(pattern).findall
    ids: defaultdict[str, int] = defaultdict()
    ids.default_factory = ids.__len__
    stream: list[int] = []
    for document in documents:
        stream += map(ids.__getitem__, find_words(document.lower()))
        stream += [-1] * WINDOW  # Keeps a window inside its document.
    tokens = np.array(stream, np.int32)
    frequent = (np.bincount(tokens[tokens >= 0]) >= MIN_COUNT).tolist()
    words = sorted(word for word, number in ids.items() if frequent[number])
    columns = np.full(len(ids) + 1, -1, np.int32)
    columns[[ids[word] for word in words]] = np.arange(len(words))
    tokens = columns[tokens]
    matrix = scipy.sparse.csr_matrix((len(words), len(words)))
    for distance in range(1, WINDOW + 1):
        focus, context = tokens[:-distance], tokens[distance:]
        known = (focus >= 0) & (context >= 0)
        weights = np.full(known.sum(), 1 / distance)
        matrix += scipy.sparse.csr_matrix((weights, (focus[known], context[known])), matrix.shape)
    return Output(matrix + matrix.T, words)


def word_vectors(documents: list[str], pattern: str = r"\w+", seed: int = 0) -> Output:
    """`cooccurrence`, PPMI, and scikit-learn's randomized SVD in float32."""
    matrix, words = cooccurrence(documents, pattern)
    totals = np.asarray(matrix.sum(axis=1)).ravel()
    smoothed = totals**0.75
    expected = np.repeat(totals, np.diff(matrix.indptr)) * smoothed[matrix.indices] / smoothed.sum()
    matrix.data = np.maximum(np.log(matrix.data / expected), 0).astype(np.float32)
    matrix.eliminate_zeros()
    left, singular_values, _ = randomized_svd(matrix, 200, n_iter=5, random_state=seed)
    return Output(left * np.sqrt(singular_values), words)


def bm25(documents: list[str], pattern: str = SKLEARN_PATTERN) -> Any:
    import bm25s

    tokens = bm25s.tokenize(documents, token_pattern=pattern, stopwords=None, show_progress=False)
    index = bm25s.BM25(method="lucene", k1=1.5, b=0.75)
    index.index(tokens, show_progress=False)
    return index


def stemmed_tfidf(documents: list[str], pattern: str = SKLEARN_PATTERN) -> Output:
    import Stemmer

    find_words, stem = re.compile(pattern).findall, Stemmer.Stemmer("english").stemWords
    vectorizer = TfidfVectorizer(tokenizer=lambda text: stem(find_words(text)), token_pattern=None)
    return Output(vectorizer.fit_transform(documents), vectorizer)
