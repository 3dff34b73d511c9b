"""Word vectors against people's ratings: Spearman correlation on the files that gensim ships."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr

import fastvec
from bench import baselines
from bench.runner import Experiment, Row, Trial

_RATINGS = {"WordSim353": "wordsim353.tsv", "SimLex-999": "simlex999.txt"}
_SEEDS = range(3)


def _score(vectors: Any) -> Row:
    """A pair with a word that has no vector is left out, and the rest are counted."""
    from gensim.test.utils import datapath

    row: Row = {}
    for name, file in _RATINGS.items():
        lines = Path(datapath(file)).read_text(encoding="utf-8").lower().splitlines()
        pairs = [line.split("\t") for line in lines if not line.startswith("#")]
        known = [(a, b, float(rating)) for a, b, rating in pairs if a in vectors and b in vectors]
        cosines = [_cosine(vectors[a], vectors[b]) for a, b, _ in known]
        row[name] = float(spearmanr(cosines, [rating for *_, rating in known]).statistic)
        row[f"{name} pairs"] = len(known)
    return row


def _cosine(a: Any, b: Any) -> float:
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))


def _measure(trial: Trial) -> Iterator[Row]:
    for seed in _SEEDS[: trial.runs]:
        vectors = fastvec.WordVectors(random_state=seed).fit(trial.documents)
        yield {"tool": "fastvec", "seed": seed, **_score(vectors)}
        if trial.baseline:
            matrix, words = baselines.word_vectors(trial.documents, seed=seed)
            scores = _score(dict(zip(words, matrix, strict=True)))
            yield {"tool": "SciPy and scikit-learn", "seed": seed, **scores}


QUALITY = [Experiment("word-vectors", "dictionary", _measure)]
