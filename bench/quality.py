"""The quality of word vectors, on the test files that gensim ships.

Similarity is Spearman's correlation with people's ratings. An analogy "a is to b as c is to d"
counts if d is the word nearest to b - a + c, those three apart. Items with a word that has no
vector are left out, and the rest are counted.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn.preprocessing import normalize

import fastvec
from bench import baselines, timing
from bench.runner import Experiment, Row, Trial
from fastvec._runtime.config import thread_count

Vectors = tuple[NDArray[np.floating], Sequence[str]]

_RATINGS = {"WordSim353": "wordsim353.tsv", "SimLex-999": "simlex999.txt"}
_SEEDS = range(3)
_ANALOGIES_AT_ONCE = 500


def _score(vectors: NDArray[np.floating], words: Sequence[str]) -> Row:
    units, rows = normalize(vectors), {word: row for row, word in enumerate(words)}
    scores: Row = {}
    for name, file in _RATINGS.items():
        known = [item for item in _items(file) if item[0] in rows and item[1] in rows]
        cosines = [units[rows[a]] @ units[rows[b]] for a, b, _ in known]
        scores[name] = float(spearmanr(cosines, [float(rating) for *_, rating in known]).statistic)
        scores[f"{name} pairs"] = len(known)
    questions = [item for item in _items("questions-words.txt") if all(w in rows for w in item)]
    solved = 0
    for start in range(0, len(questions), _ANALOGIES_AT_ONCE):
        asked = questions[start : start + _ANALOGIES_AT_ONCE]
        a, b, c, d = np.array([[rows[word] for word in item] for item in asked]).T
        nearness = (units[b] - units[a] + units[c]) @ units.T
        nearness[np.arange(len(asked)), [a, b, c]] = -np.inf
        solved += int((nearness.argmax(axis=1) == d).sum())
    return scores | {"analogies": solved / max(len(questions), 1), "questions": len(questions)}


def _items(file: str) -> list[list[str]]:
    from gensim.test.utils import datapath

    lines = Path(datapath(file)).read_text(encoding="utf-8").lower().splitlines()
    return [line.split() for line in lines if not line.startswith(("#", ":"))]


def _ours(documents: list[str], seed: int) -> Vectors:
    model = fastvec.WordVectors(random_state=seed).fit(documents)
    return model.vectors_, model.words_.tolist()


def _skip_gram(documents: list[str], seed: int) -> Vectors:
    """gensim's defaults, with our length of vector. Its window and `min_count` are ours too."""
    from gensim.models import Word2Vec

    tokens = [re.findall(r"\w+", document.lower()) for document in documents]
    model = Word2Vec(tokens, vector_size=200, sg=1, seed=seed, workers=thread_count())
    return model.wv.vectors, model.wv.index_to_key


def _measure(trial: Trial) -> Iterator[Row]:
    fits = [("fastvec", seed, _ours) for seed in _SEEDS[: trial.runs]]
    if trial.baseline:
        fits += [("SciPy and scikit-learn", seed, _by_scipy) for seed in _SEEDS[: trial.runs]]
        fits.append(("gensim's skip-gram", 0, _skip_gram))  # Once, as it takes minutes.
    for tool, seed, fit in fits:
        seconds, vectors = timing.once(partial(fit, trial.documents, seed))
        yield {"tool": tool, "seed": seed, "fit s": seconds, **_score(*vectors)}


def _by_scipy(documents: list[str], seed: int) -> Vectors:
    vectors, words = baselines.word_vectors(documents, seed=seed)
    return vectors, words


QUALITY = [Experiment("word-vectors", "dictionary", _measure)]
