"""Cutting and cleaning text: other scripts, stems, phrases, `Cleaner`, and calls from Python."""

import re
import statistics
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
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
_STOP_WORDS = ["the", *(f"word{number}" for number in range(20_000))]
_VIETNAMESE = dict(zip("aeiou", "ậếịờữ", strict=True))
_KOREAN = dict(zip("bcdfg", "한국어말글", strict=True))
_YORUBA = {"a": "à", "e": "ẹ\u0301", "o": "ọ\u0300", "s": "ṣ"}  # Two have no one character.
_FIND_WORDS = re.compile(r"\b\w\w+\b").findall
_FIRST_USES = {
    "Chinese": "".join(map(chr, range(0x4E00, 0x9FA0, 140))),
    "Korean": "".join(map(chr, range(0xAC00, 0xD7A0, 75))),
    "Russian": "съешь же ещё этих мягких французских булок",
    "Hindi": "तेज़ भूरी लोमड़ी आलसी कुत्ते के ऊपर कूदती है",
    "Vietnamese": unicodedata.normalize("NFD", "con cáo nâu nhảy qua con chó lười"),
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


def _respelled(name: str, letters: Mapping[str, str], form: Any = "NFD") -> Comparison:
    """TF-IDF on English text in which some letters have become others, in this normal form."""

    def side(module: Any, **parameters: Any) -> Side:
        def prepare(documents: list[str]) -> Callable[[], Any]:
            table = str.maketrans(dict(letters))
            texts = [unicodedata.normalize(form, text.translate(table)) for text in documents]
            return fit_transform(partial(module.TfidfVectorizer, **parameters))(texts)

        return prepare

    return Comparison(
        name,
        "posts",
        side(fastvec, tokenizer=fastvec.Tokenizer()),
        side(sklearn_text, **_COMPOSING),
        side(sklearn_text, **_COMPOSING, **_OUR_PATTERN),
        differs=lambda _: True,
    )


def _analyzer(name: str, *, joined: bool = False, **parameters: Any) -> Comparison:
    """`build_analyzer()` on each document or, if `joined`, on all as one."""

    def side(module: Any, **more: Any) -> Side:
        def prepare(documents: list[str]) -> Callable[[], Any]:
            analyze = module.CountVectorizer(**parameters, **more).build_analyzer()
            texts = ["\n".join(documents)] if joined else documents
            return lambda: list(map(analyze, texts))

        return prepare

    sides = side(fastvec), side(sklearn_text), side(sklearn_text, **_OUR_PATTERN)
    return Comparison(name, "posts russian", *sides, check=_equal)


def _wrapping(base: Any, **parameters: Any) -> Side:
    class Wrapping(base):
        def build_analyzer(self) -> Callable[[str], list[str]]:
            analyze = super().build_analyzer()
            return lambda text: [token[:6] for token in analyze(text)]

    return fit_transform(partial(Wrapping, **parameters))


def _direct_calls(name: str, stop_words: Collection[str] | None) -> Comparison:
    """A `Tokenizer` called on each document, against `re` and a set."""

    def by_re(documents: list[str]) -> list[list[str]]:
        found = map(_FIND_WORDS, map(str.lower, documents))
        return [[w for w in words if w not in dropped] for words in found] if dropped else [*found]

    dropped, tokenizer = set(stop_words or ()), fastvec.Tokenizer(stop_words=stop_words)
    ours = plain(lambda documents: list(map(tokenizer, documents)))
    return Comparison(name, "posts", ours, plain(by_re), check=_equal, against="re")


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
    _respelled("decomposed", _VIETNAMESE | _KOREAN),
    _respelled("decomposed-vietnamese", _VIETNAMESE),
    _respelled("decomposed-korean", _KOREAN),
    _respelled("accents-apart", _YORUBA, "NFC"),
    _analyzer("build-analyzer"),
    _analyzer("build-analyzer-one-document", joined=True),
    _analyzer("build-analyzer-bigrams", stop_words="english", ngram_range=(1, 2)),
    Comparison(
        "wrapped-analyzer",
        "posts russian",
        _wrapping(fastvec.CountVectorizer),
        _wrapping(sklearn_text.CountVectorizer),
        _wrapping(sklearn_text.CountVectorizer, **_OUR_PATTERN),
    ),
    _direct_calls("tokenizer-calls", None),
    _direct_calls("tokenizer-many-stop-words", set(_STOP_WORDS)),
    _direct_calls("tokenizer-listed-stop-words", _STOP_WORDS),
    Experiment("first-use", "", first_uses),
]
