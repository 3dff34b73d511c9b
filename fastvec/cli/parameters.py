"""The estimators' parameters as options, written out so that ``--help`` needs no scikit-learn."""

from argparse import ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from typing import Any, NamedTuple

Option = dict[str, Any]  # Arguments for `add_argument`.


class UsageError(Exception):
    """The command line itself is wrong."""


def flag(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def takes(metavar: str, kind: Callable[[str], object], help: str) -> Option:
    return {"metavar": metavar, "type": kind, "help": help}


def one_of(choices: str, help: str) -> Option:
    return {"choices": choices.split(), "help": help}


def switch(help: str) -> Option:
    return {"action": BooleanOptionalAction, "help": help}


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _number(text: str) -> int | float:
    """As in Python, 1 is a count and 1.0 a share."""
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def _weighting(text: str) -> str | list[int | float]:
    return text if text.isalpha() else [_number(weight) for weight in text.split(",")]


# An option that is not given is not passed on, so the estimators' defaults are the only ones.
PARAMETERS = {
    "lowercase": switch("lowercase the text (default: yes); or --lowercase turkish"),
    "remove": {
        **takes("KINDS", names, "any of html,urls,emails,mentions,numbers"),
        "action": "extend",
    },
    "normalize": one_of("NFC NFKC NFD NFKD none", "Unicode normalization (default: NFC)"),
    "strip_accents": one_of(
        "optional unicode ascii", "remove accents; optional keeps the vowel marks of Indic and Thai"
    ),
    "token_pattern": takes("REGEX", str, "what a word is"),
    "stop_words": takes("LANGUAGE|FILE", str, "words to leave out; a file has one a line"),
    "stemmer": takes("LANGUAGE", str, "a Snowball stemmer, such as english"),
    "split_unspaced": switch("cut Chinese, Japanese, Thai and the like into character pairs"),
    "boundaries": takes("CHARS", str, "characters that no n-gram or window crosses, such as '.!?'"),
    "phrases": takes("FILE", str, "runs of words to join with _, one a line"),
    "analyzer": one_of("word char char_wb", "what n-grams are made of (default: word)"),
    "ngram_range": {"nargs": 2, "metavar": ("MIN", "MAX"), "type": int, "help": "(default: 1 1)"},
    "binary": switch("count a term once in a document"),
    "min_df": takes("N", _number, "keep terms in at least N documents; 0.01 is a share"),
    "max_df": takes("N", _number, "keep terms in at most N documents; 1 is a count, 1.0 all"),
    "max_features": takes("N", int, "keep the N most frequent terms"),
    "vocabulary": takes("FILE", str, "use these terms: one a line, or a .terms.json"),
    "n_features": takes("N", int, "columns to hash into (default: 1048576)"),
    "alternate_sign": switch("let the hash choose a sign too (default: yes)"),
    "norm": one_of("l2 l1 none", "scale each row to length 1 (default: l2)"),
    "use_idf": switch("weigh by inverse document frequency (default: yes)"),
    "smooth_idf": switch("add one to document frequencies (default: yes)"),
    "sublinear_tf": switch("use 1 + ln(count)"),
    "tf": one_of("frequency", "divide counts by the document's length"),
    "idf": one_of("ln log2 log10 collection", "a textbook idf, or 1 / the term's total count"),
    "k1": takes("X", float, "how slowly a count saturates (default: 1.5)"),
    "b": takes("X", float, "how much length matters, from 0 to 1 (default: 0.75)"),
    "window": takes("N", int, "how many words away context reaches (default: 5)"),
    "weighting": takes("KIND", _weighting, "flat, harmonic, linear, or weights such as 1,0.5"),
    "direction": one_of("both left right", "the side that context is on (default: both)"),
    "include_focus": switch("count each word as its own context"),
    "close_gaps": switch("let words that are left out take no position"),
    "min_count": takes("N", int, "keep words that occur at least N times"),
    "n_components": takes("N", int, "the length of a vector (default: 200)"),
    "association": one_of("ppmi log count", "what is reduced (default: ppmi)"),
    "method": one_of("svd pca", "how it is reduced (default: svd)"),
    "power": takes("X", float, "the power of the singular values (default: 0.5)"),
    "random_state": takes("N", int, "the solver's seed (default: 0)"),
    "dtype": takes("TYPE", str, "the type of the values, such as float32 or int32"),
}

# The parameters that say how text becomes tokens. Every command that makes a model has them.
TEXT = (
    "lowercase remove normalize strip_accents token_pattern stop_words stemmer split_unspaced "
    "boundaries phrases"
)
_TERMS = "analyzer ngram_range dtype"
_PRUNING = "min_df max_df max_features vocabulary"
_WINDOWS = "window weighting direction include_focus close_gaps min_count max_features vocabulary"


class Estimator(NamedTuple):
    """A class of fastvec's, and its parameters beside those of `TEXT`."""

    name: str
    parameters: str


ESTIMATORS = {
    "count": Estimator("CountVectorizer", f"{_TERMS} binary {_PRUNING}"),
    "hash": Estimator("HashingVectorizer", f"{_TERMS} binary n_features alternate_sign norm"),
    "tfidf": Estimator(
        "TfidfVectorizer", f"{_TERMS} binary {_PRUNING} norm use_idf smooth_idf sublinear_tf tf idf"
    ),
    "bm25": Estimator("BM25Vectorizer", f"{_TERMS} {_PRUNING} k1 b"),
    "cooccur": Estimator("CooccurrenceVectorizer", f"{_WINDOWS} dtype"),
    "vectors": Estimator(
        "WordVectors", f"n_components association method power random_state {_WINDOWS}"
    ),
}
