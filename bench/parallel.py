"""Jobs that are hard to share out: one long document, and a tokenizer written in Python."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sklearn.feature_extraction import text as sklearn_text

import fastvec
from bench import checks, timing
from bench.checks import Output
from bench.runner import Experiment, Row, Trial
from fastvec._runtime.config import thread_count

_CHARACTERS_FOR_PYTHON = 1_000_000  # A few seconds of these tokenizers.


def _fit_transform(make: Callable[[], Any], documents: list[str], **config: Any) -> Output:
    with fastvec.config_context(**config):
        vectorizer = make()
        return Output(vectorizer.fit_transform(documents), vectorizer)


def _one_document(make: Callable[[], Any], trial: Trial) -> Iterator[Row]:
    call = partial(_fit_transform, make, [" ".join(trial.documents)])
    calls = [partial(call, num_threads=1), call]
    (alone, expected), (together, result) = timing.alternate(calls, trial.runs)
    checks.same_output(result, expected, tolerance=0)
    yield {
        "one thread, ms": alone * 1e3,
        "all threads, ms": together * 1e3,
        "speed-up": alone / together,
    }


def _jieba() -> Callable[[str], list[str]]:
    import jieba

    jieba.setLogLevel("ERROR")
    return jieba.lcut


def _nltk() -> Callable[[str], list[str]]:
    from nltk.tokenize import NLTKWordTokenizer

    return NLTKWordTokenizer().tokenize


def _python_tokenizer(
    load: Callable[[], Callable[[str], list[str]]], trial: Trial
) -> Iterator[Row]:
    step = max(sum(map(len, trial.documents)) // _CHARACTERS_FOR_PYTHON, 1)
    documents, parameters = trial.documents[::step], {"tokenizer": load(), "token_pattern": None}
    ours = partial(_fit_transform, partial(fastvec.TfidfVectorizer, **parameters), documents)
    theirs = partial(_fit_transform, partial(sklearn_text.TfidfVectorizer, **parameters), documents)
    counts = (1, thread_count())
    calls = [theirs, *(partial(ours, num_processes=count) for count in counts)]
    (baseline, expected), *timed = timing.alternate(calls, trial.runs)
    for processes, (seconds, result) in zip(counts, timed, strict=True):
        checks.same_output(result, expected)
        yield {"processes": processes, "ms": seconds * 1e3, "speed-up": baseline / seconds}


PARALLEL = [
    *(
        Experiment(f"one-long-document-{name}", "dictionary", partial(_one_document, make))
        for name, make in {
            "tfidf": fastvec.TfidfVectorizer,
            "hashing": fastvec.HashingVectorizer,
            "bigrams": partial(fastvec.TfidfVectorizer, ngram_range=(1, 2)),
            "cooccurrence": partial(fastvec.CooccurrenceVectorizer, min_count=5),
        }.items()
    ),
    Experiment("tokenizer-jieba", "chinese", partial(_python_tokenizer, _jieba)),
    Experiment("tokenizer-nltk", "manual", partial(_python_tokenizer, _nltk)),
]
