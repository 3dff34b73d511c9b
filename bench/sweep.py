"""Every public call at three sizes, to find a fixed cost or a growth that the speed table hides."""

import pickle
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from sklearn.base import clone

import fastvec
from bench import timing, workloads
from bench.command import write_lines
from bench.comparison import Comparison
from bench.runner import Experiment, Row, Trial

SIZES: dict[str, Callable[[list[str]], list[str]]] = {
    "10 documents": lambda documents: documents[:: max(1, len(documents) // 10)][:10],
    "whole": lambda documents: documents,
    "ten times": lambda documents: documents * 10,
}


class Inputs:
    """What the calls start from. Each is made when first asked for, which is in the warm-up."""

    def __init__(self, documents: list[str], folder: Path) -> None:
        self.documents, self.folder, self.output = documents, folder, folder / "output"

    @cached_property
    def tfidf(self) -> Any:
        return fastvec.TfidfVectorizer().fit(self.documents)

    @cached_property
    def weights(self) -> Any:
        return self.tfidf.transform(self.documents)

    @cached_property
    def partly_fitted(self) -> Any:
        return fastvec.TfidfVectorizer().partial_fit(self.documents)

    @cached_property
    def exported(self) -> Any:
        return self.tfidf.to_sklearn()

    @cached_property
    def bm25(self) -> Any:
        return fastvec.BM25Vectorizer().fit(self.documents)

    @cached_property
    def cooccurrence(self) -> Any:
        return fastvec.CooccurrenceVectorizer(max_features=50_000).fit(self.documents)

    @cached_property
    def pairs(self) -> Any:
        return self.cooccurrence.transform(self.documents)

    @cached_property
    def words(self) -> list[str]:
        return list(self.cooccurrence.get_feature_names_out())

    @cached_property
    def vectors(self) -> Any:
        """Sized by the vocabulary, so that ten documents are enough."""
        components = min(200, len(self.words) // 2)
        vectors = fastvec.WordVectors(n_components=components, min_count=1)
        return vectors.fit_matrix(self.pairs, self.words)

    @cached_property
    def saved(self) -> Path:
        fastvec.save(self.tfidf, path := self.folder / "model")
        return path

    @cached_property
    def lines(self) -> Path:
        write_lines(path := self.folder / "lines.txt", self.documents)
        return path


def _partial_fit(inputs: Inputs) -> Any:
    model = fastvec.TfidfVectorizer()
    for start in range(0, len(inputs.documents), 1000):
        model.partial_fit(inputs.documents[start : start + 1000])
    return model.idf_  # Pruning waits until the model is used.


def _plot(name: str, *arguments: Any) -> None:
    axes = getattr(import_module("fastvec.plot"), name)(*arguments)
    import_module("matplotlib.pyplot").close(axes.figure)


def _drain(items: Any) -> None:
    deque(items, maxlen=0)


_CALLS: dict[str, Callable[[Inputs], Any]] = {
    "tfidf-fit": lambda i: clone(i.tfidf).fit(i.documents),
    "partial-fit": _partial_fit,
    "merge": lambda i: fastvec.TfidfVectorizer().merge(i.partly_fitted).merge(i.partly_fitted).idf_,
    "term-counts": lambda i: i.tfidf.term_counts_,
    "transform-batches": lambda i: _drain(i.tfidf.transform_batches(i.documents)),
    "feature-names": lambda i: i.tfidf.get_feature_names_out(),
    "inverse-transform": lambda i: i.tfidf.inverse_transform(i.weights),
    "bm25-transform": lambda i: i.bm25.transform(i.documents),
    "bm25-queries": lambda i: i.bm25.transform_queries(i.documents),
    "cooccurrence-fit": lambda i: clone(i.cooccurrence).fit(i.documents),
    "cooccurrence-transform": lambda i: i.cooccurrence.transform(i.documents),
    "ppmi": lambda i: fastvec.ppmi(i.pairs),
    "vectors-fit-matrix": lambda i: clone(i.vectors).fit_matrix(i.pairs, i.words),
    "vectors-transform": lambda i: i.vectors.transform(i.documents),
    "similarity": lambda i: i.vectors.similarity(*i.words[:2]),
    "most-similar": lambda i: i.vectors.most_similar(i.words[0]),
    "save-word2vec": lambda i: i.vectors.save_word2vec(i.output),
    "save-glove": lambda i: fastvec.save_glove(i.pairs, i.cooccurrence, i.output, i.folder / "b"),
    "tokenizer": lambda i: _drain(map(fastvec.Tokenizer(), i.documents)),
    "murmur3": lambda i: fastvec.murmur3(i.documents),
    "to-frame": lambda i: fastvec.to_frame(i.weights, i.tfidf),
    "top-terms": lambda i: fastvec.top_terms(i.weights, i.tfidf),
    "top-pairs": lambda i: fastvec.top_pairs(i.pairs, i.cooccurrence),
    "heat-map": lambda i: _plot("heat_map", i.pairs, i.cooccurrence),
    "word-map": lambda i: _plot("word_map", i.pairs, i.cooccurrence),
    "save": lambda i: fastvec.save(i.tfidf, i.output),
    "load": lambda i: fastvec.load(i.saved),
    "pickle": lambda i: pickle.loads(pickle.dumps(i.tfidf)),
    "to-sklearn": lambda i: i.tfidf.to_sklearn(),
    "from-sklearn": lambda i: fastvec.from_sklearn(i.exported),
    "read-documents": lambda i: _drain(fastvec.read_documents(i.lines)),
    "transform-file": lambda i: i.tfidf.transform(fastvec.read_documents(i.lines)),
}


def _at_each_size(prepare: Callable[[list[str]], Callable[[], Any]], trial: Trial) -> Row:
    small, whole, tenfold = (
        timing.median(prepare(resize(trial.documents)), trial.runs)[0] for resize in SIZES.values()
    )
    return {
        "10 documents, ms": small * 1e3,
        "whole, ms": whole * 1e3,
        "ten times, ms": tenfold * 1e3,
        "growth (10 is linear)": tenfold / whole,
    }


def _call(call: Callable[[Inputs], Any], trial: Trial) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield _at_each_size(lambda documents: partial(call, Inputs(documents, Path(folder))), trial)


def _comparison(comparison: Comparison, trial: Trial) -> Iterator[Row]:
    """The speed table has the baseline on the whole corpus; this has it where overhead shows."""
    row = _at_each_size(comparison.ours, trial)
    if trial.baseline:
        few = SIZES["10 documents"](trial.documents)
        seconds, expected = timing.median(comparison.baseline(few), trial.runs)
        comparison.verify(few, comparison.ours(few)(), expected)
        row["speed-up on 10"] = seconds * 1e3 / float(row["10 documents, ms"])
    yield row


SWEEP = [
    Experiment(job.name, job.corpora.split()[-1], partial(_comparison, job))
    for job in workloads.SPEED
    # Ten documents have too few words for 200 dimensions.
    if isinstance(job, Comparison) and job is not workloads.WORD_VECTORS
] + [Experiment(name, "dictionary", partial(_call, call)) for name, call in _CALLS.items()]
