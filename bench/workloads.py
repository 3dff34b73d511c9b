"""The speed table: from a list of strings to the finished matrix, on default threads."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.feature_extraction import text as sklearn_text

import fastvec
from bench import baselines, checks, command, corpora, timing
from bench.checks import Output
from bench.comparison import (
    Comparison,
    Side,
    composed,
    fit_transform,
    has_marks,
    on_one_thread,
    plain,
    versus_sklearn,
    with_our_pattern,
)
from bench.processes import in_fresh_process
from bench.runner import Experiment, Row, Trial, Workload

COUNT, TFIDF, HASHING = "CountVectorizer", "TfidfVectorizer", "HashingVectorizer"
ENGLISH = "manual dictionary"


def transform(make: Callable[[], Any]) -> Side:
    def prepare(documents: list[str]) -> Callable[[], Output]:
        vectorizer = make().fit(documents)
        return lambda: Output(vectorizer.transform(documents), vectorizer)

    return prepare


def thousand_single_calls(make: Callable[[], Any]) -> Side:
    """Its milliseconds are also the microseconds of one call."""

    def prepare(documents: list[str]) -> Callable[[], list[Any]]:
        vectorizer, sample = make().fit(documents), _thousand(documents)
        return lambda: [vectorizer.transform([document]) for document in sample]

    return prepare


def _thousand(documents: list[str]) -> list[str]:
    return [documents[i * len(documents) // 1000] for i in range(1000)]


def reading_vocabulary(make: Callable[[], Any]) -> Side:
    """fastvec builds ``vocabulary_`` when it is first read, so here that is on the clock."""

    def call(documents: list[str]) -> Output:
        vectorizer = make()
        matrix = vectorizer.fit_transform(documents)
        _ = vectorizer.vocabulary_
        return Output(matrix, vectorizer)

    return plain(call)


def twenty_documents(make: Callable[[], Any]) -> Side:
    def prepare(documents: list[str]) -> Callable[[], Any]:
        n = len(documents)
        joined = ["\n".join(documents[i * n // 20 : (i + 1) * n // 20]) for i in range(20)]
        return fit_transform(make)(joined)

    return prepare


def token_lists(make: Callable[[], Any]) -> Side:
    cut: Any = sklearn_text.CountVectorizer().build_analyzer()
    return lambda documents: fit_transform(make)([cut(document) for document in documents])


def top_terms(name: str, corpus_names: str, max_features: int, **parameters: Any) -> Comparison:
    """TF-IDF with `max_features`, where scikit-learn's choice among ties depends on the CPU."""

    def ties_by_spelling(documents: list[str], pattern: str) -> Output:
        counter = sklearn_text.CountVectorizer(token_pattern=pattern, **parameters)
        counts = counter.fit_transform(documents)
        totals = np.asarray(counts.sum(axis=0)).ravel()
        kept = np.sort(np.argsort(-totals, kind="stable")[:max_features])
        matrix = sklearn_text.TfidfTransformer().fit_transform(counts[:, kept])
        return Output(matrix, list(counter.get_feature_names_out()[kept]))

    return replace(
        versus_sklearn(name, corpus_names, TFIDF, max_features=max_features, **parameters),
        reference=with_our_pattern(ties_by_spelling, TFIDF),
        differs=lambda _: True,
    )


def _first_call(trial: Trial, side: str) -> tuple[float, Any]:
    return timing.once(getattr(PLAIN_TFIDF, side)(trial.documents))


def first_call(trial: Trial) -> Iterator[Row]:
    """The first call of a new process, after the imports and with no warm-up."""

    sides = ["ours", "baseline"] if trial.baseline else ["ours"]
    rounds = [
        [in_fresh_process(_first_call, trial, side) for side in sides]
        for _ in range(min(trial.runs, 3))
    ]
    timed = [
        (statistics.median(seconds for seconds, _ in runs), runs[-1][1])
        for runs in zip(*rounds, strict=True)
    ]
    yield PLAIN_TFIDF.row(trial, timed[0], lambda: timed[1])


PLAIN_COUNT = versus_sklearn("count", ENGLISH, COUNT)
PLAIN_TFIDF = versus_sklearn("tfidf", f"russian {ENGLISH}", TFIDF)
PLAIN_HASHING = versus_sklearn("hashing", ENGLISH, HASHING)
BIGRAMS = versus_sklearn("bigrams", "dictionary", TFIDF, ngram_range=(1, 2))
PRUNED_BIGRAMS = versus_sklearn("bigrams-min-df", "dictionary", TFIDF, ngram_range=(1, 2), min_df=2)
CHAR_WB = versus_sklearn("char-wb-3-5", "names", TFIDF, analyzer="char_wb", ngram_range=(3, 5))
TRANSFORM = versus_sklearn("tfidf-transform", ENGLISH, TFIDF, transform)
COOCCURRENCE = Comparison(
    "cooccurrence",
    "dictionary",
    fit_transform(
        lambda: fastvec.CooccurrenceVectorizer(
            window=baselines.WINDOW, weighting="harmonic", min_count=baselines.MIN_COUNT
        )
    ),
    plain(baselines.cooccurrence),
    with_our_pattern(baselines.cooccurrence, "CooccurrenceVectorizer"),
    check=checks.same_sums,
    against="re and SciPy",
)
BM25 = Comparison(
    "bm25",
    "dictionary",
    fit_transform(lambda: fastvec.BM25Vectorizer()),
    plain(baselines.bm25),
    with_our_pattern(baselines.bm25, "BM25Vectorizer"),
    check=checks.same_bm25,
    against="bm25s",
)
WORD_VECTORS = Comparison(
    "word-vectors",
    "dictionary",
    plain(lambda documents: fastvec.WordVectors().fit(documents)),
    plain(baselines.word_vectors),
    with_our_pattern(baselines.word_vectors, "WordVectors"),
    check=checks.same_leading_vectors,
    against="SciPy and scikit-learn",
)

SPEED: list[Workload] = [
    PLAIN_COUNT,
    on_one_thread(PLAIN_COUNT),
    PLAIN_TFIDF,
    on_one_thread(PLAIN_TFIDF),
    versus_sklearn("tfidf-vocabulary-read", "dictionary", TFIDF, reading_vocabulary),
    Experiment("tfidf-first-call", "dictionary", first_call),
    top_terms("tfidf-max-features", "dictionary", 10_000),
    versus_sklearn("count-transform", ENGLISH, COUNT, transform),
    TRANSFORM,
    PLAIN_HASHING,
    COOCCURRENCE,
    BIGRAMS,
    PRUNED_BIGRAMS,
    CHAR_WB,
    versus_sklearn("char-wb-3-5-hashing", "names", HASHING, analyzer="char_wb", ngram_range=(3, 5)),
    versus_sklearn("char-3", "names", TFIDF, analyzer="char", ngram_range=(3, 3)),
    versus_sklearn("stop-words", "manual", TFIDF, stop_words="english"),
    versus_sklearn("strip-accents", "manual", TFIDF, strip_accents="unicode"),
    versus_sklearn("pattern-letters", "manual", TFIDF, token_pattern=r"\b[a-zA-Z]{3,}\b"),
    versus_sklearn("pattern-hyphens", "manual", TFIDF, token_pattern=r"\b[\w-]+\b"),
    versus_sklearn("pattern-not-space", "manual", TFIDF, token_pattern=r"\S+"),
    Comparison(
        "stemming",
        "dictionary",
        fit_transform(
            lambda: fastvec.TfidfVectorizer(tokenizer=fastvec.Tokenizer(stemmer="english"))
        ),
        plain(baselines.stemmed_tfidf),
        lambda documents: with_our_pattern(baselines.stemmed_tfidf, TFIDF)(composed(documents)),
        differs=lambda documents: has_marks(documents) or composed(documents) != documents,
        against="scikit-learn and PyStemmer",
    ),
    Comparison(
        "token-lists",
        "dictionary",
        token_lists(lambda: fastvec.TfidfVectorizer(analyzer="tokens")),
        token_lists(lambda: sklearn_text.TfidfVectorizer(analyzer=lambda tokens: tokens)),
    ),
    versus_sklearn(
        "str-split-tokenizer", "dictionary", TFIDF, tokenizer=str.split, token_pattern=None
    ),
    replace(
        versus_sklearn("one-document-1000-calls", "names", TFIDF, thousand_single_calls),
        check=checks.same_rows,
        megabytes=lambda documents: corpora.megabytes(_thousand(documents)),
    ),
    versus_sklearn("twenty-long-documents", "dictionary", TFIDF, twenty_documents),
    BM25,
    WORD_VECTORS,
    Experiment("command-line", "dictionary", command.measure),
]
