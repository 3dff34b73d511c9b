"""Cutting and cleaning text: other scripts, stems, phrases, `Cleaner`, and calls from Python."""

import re
import statistics
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.feature_extraction import text as sklearn_text

import fastvec
from bench import timing, workloads
from bench.checks import Output
from bench.comparison import (
    Comparison,
    Side,
    composed,
    default_pattern,
    fit_transform,
    plain,
    versus_sklearn,
)
from bench.processes import in_fresh_process
from bench.runner import Experiment, Mismatch, Row, Trial, Workload
from bench.workloads import TFIDF

_PHRASES = 7000
_STOP_WORDS = 20_000
_FIND_WORDS = re.compile(r"\b\w\w+\b").findall
_FIRST_USES = {
    "Chinese": "".join(map(chr, range(0x4E00, 0x9FA0, 140))),
    "Korean": "".join(map(chr, range(0xAC00, 0xD7A0, 75))),
    "Russian": "съешь же ещё этих мягких французских булок",
    "a pattern": "the quick brown fox",
}


def _equal(ours: object, expected: object) -> None:
    if ours != expected:
        raise Mismatch("tokens differ")


def _with_phrases(job: Callable[[list[str], list[Any]], Output]) -> Side:
    def prepare(documents: list[str]) -> Callable[[], Output]:
        return partial(job, documents, fastvec.collocations(documents, n=_PHRASES))

    return prepare


def _our_phrases(documents: list[str], pairs: list[Any]) -> Output:
    vectorizer = fastvec.TfidfVectorizer(tokenizer=fastvec.Tokenizer(r"\w+", phrases=pairs))
    return Output(vectorizer.fit_transform(documents), vectorizer)


def _gensim_phrases(documents: list[str], pairs: list[Any]) -> Output:
    from gensim.models.phrases import Phrases

    frozen, find_words = Phrases().freeze(), re.compile(r"\w+").findall
    frozen.phrasegrams = {f"{pair.focus}_{pair.context}": 100.0 for pair in pairs}
    vectorizer = sklearn_text.TfidfVectorizer(
        tokenizer=lambda text: frozen[find_words(text)], token_pattern=None
    )
    return Output(vectorizer.fit_transform(documents), vectorizer)


def _decomposed(module: Any, **parameters: Any) -> Side:
    """TF-IDF on text in NFD, in which some letters have become Vietnamese or Korean ones."""
    letters = str.maketrans("aeiou" + "bcdfg", "ậếịờữ" + "한국어말글")

    def prepare(documents: list[str]) -> Callable[[], Any]:
        texts = [unicodedata.normalize("NFD", text.translate(letters)) for text in documents]
        return fit_transform(partial(module.TfidfVectorizer, **parameters))(texts)

    return prepare


def _each(make: Callable[[], Callable[[str], Any]]) -> Side:
    return plain(lambda documents: list(map(make(), documents)))


def _wrapping(base: Any, **parameters: Any) -> Side:
    class Wrapping(base):
        def build_analyzer(self) -> Callable[[str], list[str]]:
            analyze = super().build_analyzer()
            return lambda text: [token[:6] for token in analyze(text)]

    return fit_transform(partial(Wrapping, **parameters))


def _many_stop_words(make: Callable[[set[str]], Callable[[str], list[str]]]) -> Side:
    def prepare(documents: list[str]) -> Callable[[], Any]:
        tokenize = make({"the", *(f"word{number}" for number in range(_STOP_WORDS))})
        return lambda: list(map(tokenize, documents))

    return prepare


def _by_re(stop_words: set[str]) -> Callable[[str], list[str]]:
    return lambda text: [word for word in _FIND_WORDS(text.lower()) if word not in stop_words]


def _one_call_each(**parameters: Any) -> Side:
    return workloads.thousand_single_calls(
        lambda: fastvec.TfidfVectorizer(tokenizer=fastvec.Tokenizer(**parameters))
    )


def _first_use(name: str, normalize: bool) -> float:
    """The seconds of a tiny fit, in a process that has fitted only ASCII by default."""
    make = fastvec.BM25Vectorizer if normalize else fastvec.CountVectorizer
    make().fit(["warm up"])
    vectorizer = make(token_pattern=r"\b[a-z]{3,}\b") if name == "a pattern" else make()
    return timing.once(partial(vectorizer.fit, [_FIRST_USES[name]]))[0]


def first_uses(trial: Trial) -> Iterator[Row]:
    for name in _FIRST_USES:
        row: Row = {"first use of": name}
        for column, normalize in [("ms", False), ("ms with NFC", True)]:
            runs = (
                in_fresh_process(_first_use, name, normalize) for _ in range(min(trial.runs, 2))
            )
            row[column] = 1e3 * statistics.median(runs)
        yield row


_STEMMING: Any = next(workload for workload in workloads.SPEED if workload.name == "stemming")
_OUR_PATTERN = {"token_pattern": default_pattern(TFIDF)}
_COMPOSING = {"preprocessor": lambda text: unicodedata.normalize("NFC", text.lower())}

TOKENS: list[Workload] = [
    versus_sklearn("other-scripts", "russian chinese japanese german", TFIDF),
    versus_sklearn(
        "stop-words-accents-pattern",
        "posts german manual",
        TFIDF,
        stop_words="english",
        strip_accents="unicode",
        token_pattern=r"\b[a-zA-Z]{3,}\b",
    ),
    replace(_STEMMING, name="stemming-other-text", corpora="posts manual"),
    Comparison(
        "stemming-1000-calls",
        "posts",
        _one_call_each(stemmer="english"),
        _one_call_each(),
        check=lambda ours, theirs: _equal([r.nnz > 0 for r in ours], [r.nnz > 0 for r in theirs]),
        against="fastvec with no stemmer",
    ),
    Comparison(
        "phrases",
        "dictionary",
        _with_phrases(_our_phrases),
        _with_phrases(_gensim_phrases),
        lambda documents: _with_phrases(_gensim_phrases)(composed(documents)),
        differs=lambda documents: composed(documents) != documents,
        against="scikit-learn and gensim",
    ),
    versus_sklearn(
        "cleaner",
        "posts manual",
        TFIDF,
        preprocessor=fastvec.Cleaner(["html", "urls", "emails", "mentions", "numbers"]),
    ),
    Comparison(
        "decomposed",
        "posts",
        _decomposed(fastvec, tokenizer=fastvec.Tokenizer()),
        _decomposed(sklearn_text, **_COMPOSING),
        _decomposed(sklearn_text, **_COMPOSING, **_OUR_PATTERN),
    ),
    Comparison(
        "build-analyzer",
        "posts russian",
        _each(fastvec.CountVectorizer().build_analyzer),
        _each(sklearn_text.CountVectorizer().build_analyzer),
        _each(sklearn_text.CountVectorizer(**_OUR_PATTERN).build_analyzer),
        check=_equal,
    ),
    Comparison(
        "wrapped-analyzer",
        "posts russian",
        _wrapping(fastvec.CountVectorizer),
        _wrapping(sklearn_text.CountVectorizer),
        _wrapping(sklearn_text.CountVectorizer, **_OUR_PATTERN),
    ),
    Comparison(
        "tokenizer-many-stop-words",
        "posts",
        _many_stop_words(lambda words: fastvec.Tokenizer(stop_words=words)),
        _many_stop_words(_by_re),
        check=_equal,
        against="re",
    ),
    Experiment("first-use", "", first_uses),
]
