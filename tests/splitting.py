"""Corpora cut into parts, and models that must not notice the cuts."""

from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

from fastvec import BM25Vectorizer, CooccurrenceVectorizer, CountVectorizer, TfidfVectorizer

WORDS = ["aa", "ab", "b", "the", "Zz", "éa", "猫猫", "x" * 16, "x" * 17, "x" * 40, "cc", "dd"]
_documents = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)
parts = st.lists(st.lists(_documents, max_size=4), min_size=1, max_size=10)

_shared = {
    "max_features": st.integers(1, 6),
    "stop_words": st.just(["the"]),
    "vocabulary": st.just(["dd", "unseen", "aa"]),
}
_rows = {
    **_shared,
    "min_df": st.sampled_from([2, 3, 0.3]),
    "max_df": st.sampled_from([4, 0.6]),
    "ngram_range": st.just((1, 2)),
}
vectorizers = st.one_of(
    st.fixed_dictionaries({}, optional=options).map(lambda chosen, kind=kind: kind(**chosen))
    for kind, options in [
        (CountVectorizer, {**_rows, "binary": st.just(True)}),
        (TfidfVectorizer, {**_rows, "idf": st.just("collection")}),
        (BM25Vectorizer, _rows),
        (CooccurrenceVectorizer, {**_shared, "min_count": st.integers(2, 4)}),
    ]
)


def learned(learn, documents):
    """All that can be seen of the model that `learn` returns, or the message of its error."""
    try:
        model = learn()
        matrix = model.transform(documents)
    except ValueError as error:
        return str(error)
    weights = getattr(model, "idf_", np.empty(0)).tolist(), getattr(model, "mean_length_", None)
    return model.vocabulary_, model.term_counts_.tolist(), weights, matrix.toarray().tolist()


def corpus(size, seed=0):
    """Documents of 0 to 59 words, with a long tail of rare ones."""
    random = np.random.default_rng(seed)
    ends = random.integers(0, 60, size).cumsum()
    words = [f"w{rank % 5000}" for rank in random.zipf(1.3, ends[-1])]
    return [" ".join(words[start:stop]) for start, stop in pairwise([0, *ends])]
