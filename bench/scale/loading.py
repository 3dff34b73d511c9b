"""Loading a TF-IDF model of two million terms, against unpickling scikit-learn's."""

import pickle
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.feature_extraction import text as sklearn_text

import fastvec
from bench import checks, timing
from bench.checks import Output
from bench.comparison import speed_up
from bench.runner import Experiment, Row, Trial
from bench.scale.awkward import distinct


def _measure(trial: Trial) -> Iterator[Row]:
    """Both sides also transform a document, so that work put off until then is counted."""
    terms = 2_000_000 // trial.shrink
    documents = distinct(terms)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        fastvec.save(fastvec.TfidfVectorizer().fit(documents), path)
        seconds, result = timing.median(lambda: _used(fastvec.load(path), documents), trial.runs)
        row: Row = {"terms": terms, "file MB": path.stat().st_size / 1e6, "ms": seconds * 1e3}
        if trial.baseline:
            path.write_bytes(pickle.dumps(sklearn_text.TfidfVectorizer().fit(documents)))
            baseline_seconds, expected = timing.median(
                lambda: _used(pickle.loads(path.read_bytes()), documents), trial.runs
            )
            checks.same_output(result, expected)
            row |= speed_up(seconds, "scikit-learn and pickle", baseline_seconds)
    yield row


def _used(model: Any, documents: list[str]) -> Output:
    return Output(model.transform(documents[:1]), model)


WORKLOADS = [Experiment("load-model", "", _measure)]
