"""The fastvec command, timed and weighed as a whole process."""

import math
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import scipy.sparse

from bench import checks, corpora
from bench.comparison import composed, default_pattern, has_marks, speed, speed_up
from bench.processes import cost_of_python, matrix_megabytes
from bench.runner import Experiment, Row, Trial

_COPIES = 10
_STREAMED_MEGABYTES = 4000
_SCRIPT = """
import json, sys
from scipy.sparse import save_npz
from sklearn.feature_extraction.text import TfidfVectorizer

source, target, *pattern = sys.argv[1:]
vectorizer = TfidfVectorizer(token_pattern=pattern[0]) if pattern else TfidfVectorizer()
with open(source, encoding="utf-8") as lines:
    save_npz(target, vectorizer.fit_transform(lines), compressed=False)
with open(target + ".json", "w") as terms:
    json.dump(vectorizer.get_feature_names_out().tolist(), terms)
"""


def write_lines(path: Path, documents: list[str], copies: int = 1) -> None:
    text = "".join(" ".join(document.splitlines()) + "\n" for document in documents).encode()
    with path.open("wb") as file:
        file.writelines([text] * copies)


def measure(trial: Trial) -> Iterator[Row]:
    """From lines to an .npz file, against a scikit-learn script."""
    documents = trial.documents
    with tempfile.TemporaryDirectory() as folder:
        lines, ours, theirs = (Path(folder, name) for name in ("lines.txt", "a.npz", "b.npz"))
        write_lines(lines, documents, _COPIES)
        _warm_up, *costs = [
            cost_of_python("-m", "fastvec", "tfidf", lines, "-o", ours)
            for _ in range(1 + min(trial.runs, 3))
        ]
        seconds = statistics.median(cost.seconds for cost in costs)
        matrix = scipy.sparse.load_npz(ours)
        row = speed(seconds, lines.stat().st_size / 1e6)
        memory: Row = {
            "result MB": matrix_megabytes(matrix),
            "peak MB": max(cost.megabytes for cost in costs),
        }
        if trial.baseline:
            # One run, since it is long, and ours have warmed the file and the imports.
            script = cost_of_python("-c", _SCRIPT, lines, theirs)
            if has_marks(documents) or composed(documents) != documents:
                write_lines(lines, composed(documents), _COPIES)
                cost_of_python("-c", _SCRIPT, lines, theirs, default_pattern("TfidfVectorizer"))
            checks.same_matrix(matrix, scipy.sparse.load_npz(theirs))
            row |= speed_up(seconds, "scikit-learn script", script.seconds)
            memory["baseline peak MB"] = script.megabytes
    yield row | memory


def _measure_each(commands: list[str], megabytes: int, trial: Trial) -> Iterator[Row]:
    """Run commands in order on the corpus as lines, repeated to reach `megabytes`."""
    copies = max(1, math.ceil(megabytes / trial.shrink / corpora.megabytes(trial.documents)))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_lines(lines := Path("in.txt"), trial.documents, copies)
        for command in commands:
            runs = 1 if megabytes else min(trial.runs, 3)
            costs = [cost_of_python("-m", "fastvec", *command.split()) for _ in range(runs)]
            yield {
                "command": command,
                "MB": lines.stat().st_size / 1e6,
                "s": statistics.median(cost.seconds for cost in costs),
                "peak MB": max(cost.megabytes for cost in costs),
            }
            for output in Path().glob("out.*"):
                output.unlink()


_STREAMED = [
    "tfidf in.txt --save-model model",
    "tfidf in.txt -o out.parquet",
    "tfidf in.txt -o out.npz",
    "hash in.txt -o out.npz",
    "transform model in.txt -o out.npz",
]
_OF_NAMES = ["match in.txt --threshold 0.8 -o out.csv", "dedupe in.txt -o out.csv"]
_OF_PROSE = [
    "index in.txt -o index",
    "search index whale",
    "collocations in.txt",
    "tfidf in.txt --top-terms 10 -o out.jsonl",
]
WORKLOADS = [
    Experiment(name, corpus, partial(_measure_each, commands, megabytes))
    for name, corpus, commands, megabytes in [
        ("commands-streamed", "dictionary", _STREAMED, _STREAMED_MEGABYTES),
        ("commands-on-names", "names places", _OF_NAMES, 0),
        ("commands-on-prose", "dictionary", _OF_PROSE, 0),
    ]
]
