"""Reads a vectorizer's text parameters, and decides which steps run in Python and which do not."""

import warnings
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

from fastvec._documents.python_steps import Reading, Step, Takes, is_strict_utf8, preparer
from fastvec._terms.table import TermTable
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.character_rules import Rules, character_table_for
from fastvec._tokens.folding import Folding
from fastvec._tokens.pattern_shapes import Shape, recognize
from fastvec._tokens.token_rules import TokenRules, native_rules

_WHOLE_ANALYZER = frozenset(
    {"build_analyzer", "_word_ngrams", "_char_ngrams", "_char_wb_ngrams", "_white_spaces"}
)
OVERRIDABLE = _WHOLE_ANALYZER | {
    "decode",
    "build_preprocessor",
    "build_tokenizer",
    "get_stop_words",
}
_UNFOLDED = Folding()


class _Route(NamedTuple):
    """The way from a decoded document to tokens. Python runs up to the user's last step."""

    takes: Takes
    steps: list[Step]
    rules: Rules = Rules(_UNFOLDED)  # The kernels' part. With no shape, the steps give tokens.
    tokenizer: TokenRules | None = None  # A `Tokenizer`'s, for its stop words and stemmer.


class Plan:
    """A vectorizer's analysis, with the means to tell whether it still holds."""

    def __init__(self, vectorizer: Any, overridden: set[str], leaves_gaps: bool) -> None:
        # Build it even where the kernels stand in for it, for its errors and warnings.
        analyzer = vectorizer.build_analyzer()
        self.reusable = not overridden and _has_plain_ngrams(vectorizer)
        if overridden & _WHOLE_ANALYZER or not _has_plain_ngrams(vectorizer):
            self.analysis = Analysis(
                character_table_for(Rules(_UNFOLDED)), preparer(None, [analyzer])
            )
        else:
            self.analysis = _analysis(vectorizer, overridden, leaves_gaps)
        cuts = vectorizer.analyzer if callable(vectorizer.analyzer) else vectorizer.tokenizer
        self._tokenizer, self._rules = cuts, native_rules(cuts)
        stop_words = vectorizer.stop_words
        self._stop_words = stop_words if isinstance(stop_words, list | set) else None
        self._stop_words_then = copy(self._stop_words)

    def holds(self) -> bool:
        """Whether the parameters that can change in place are as they were."""
        return self._stop_words == self._stop_words_then and (
            self._rules is None or self._rules is self._tokenizer._rules()
        )


def _has_plain_ngrams(vectorizer: Any) -> bool:
    return callable(vectorizer.analyzer) or vectorizer.ngram_range[0] >= 1


def _analysis(vectorizer: Any, overridden: set[str], leaves_gaps: bool) -> Analysis:
    route = _route(vectorizer, overridden)
    decode = vectorizer.decode if "decode" in overridden else None
    reading = Reading(vectorizer.input, vectorizer.encoding, vectorizer.decode_error, decode)
    gives_text = route.rules.shape is not None
    in_place = gives_text and not route.steps and reading.passes_strings
    return Analysis(
        character_table_for(route.rules),
        preparer(reading, route.steps, takes=route.takes, gives_text=gives_text),
        takes_str=in_place,
        takes_bytes=in_place and is_strict_utf8(reading.encoding, reading.decode_error),
        takes_rows=route.takes != "text",
        stop_words=_stop_words(vectorizer, route.tokenizer),
        leaves_gaps=leaves_gaps,
        stem=route.tokenizer.stem if route.tokenizer else None,
        unit=vectorizer.analyzer if vectorizer.analyzer in ("char", "char_wb") else "word",
        ngram_range=(1, 1) if callable(vectorizer.analyzer) else tuple(vectorizer.ngram_range),
    )


def _route(vectorizer: Any, overridden: set[str]) -> _Route:
    if callable(vectorizer.analyzer):
        return _by_callable(_UNFOLDED, vectorizer.analyzer)
    preprocess = _preprocessing(vectorizer, overridden)
    if vectorizer.analyzer == "tokens":
        return _already_cut(preprocess)
    if vectorizer.analyzer in ("char", "char_wb"):
        return _by_scanner(preprocess, recognize(r"\S+"))
    tokenize = vectorizer.build_tokenizer()
    if tokenize is vectorizer.tokenizer:
        return _by_callable(preprocess, tokenize)
    if "build_tokenizer" in overridden:
        return _by_python(preprocess, tokenize)
    if isinstance(pattern := vectorizer.token_pattern, str) and (shape := recognize(pattern)):
        return _by_scanner(preprocess, shape)
    return _Route(_first_takes(preprocess), [*_in_python(preprocess), tokenize])


def _preprocessing(vectorizer: Any, overridden: set[str]) -> Step:
    """What happens before cutting: a `Folding`, unless the user's code has a part in it."""
    if _replaces_preprocessing(vectorizer, overridden) or callable(vectorizer.strip_accents):
        return vectorizer.build_preprocessor()
    return Folding(bool(vectorizer.lowercase), None, vectorizer.strip_accents or None)


def _replaces_preprocessing(vectorizer: Any, overridden: set[str]) -> bool:
    return vectorizer.preprocessor is not None or "build_preprocessor" in overridden


def _already_cut(preprocess: Step) -> _Route:
    if isinstance(preprocess, Folding):
        return _Route("tokens", [], Rules(preprocess))
    return _Route("tokens", [lambda tokens: [preprocess(token) for token in tokens]])


def _by_scanner(preprocess: Step, shape: Shape | None) -> _Route:
    if isinstance(preprocess, Folding):
        return _Route("text", [], Rules(preprocess, shape))
    return _Route("anything", [preprocess], Rules(_UNFOLDED, shape))


def _by_python(preprocess: Step, tokenize: Step) -> _Route:
    steps = _in_python(preprocess)
    return _Route(_first_takes(preprocess) if steps else "anything", [*steps, tokenize])


def _by_callable(preprocess: Step, tokenize: Step) -> _Route:
    """The kernels stand in for a `Tokenizer`, or at least for its stop words and stemmer."""
    if (tokens := native_rules(tokenize)) is None:
        return _by_python(preprocess, tokenize)
    steps, takes = _in_python(preprocess), _first_takes(preprocess)
    if tokens.fold.lowercase and preprocess == Folding(lowercase=True):
        steps = []  # Once is enough.
    if (shape := recognize(tokens.pattern.pattern)) is None:
        return _Route(takes, [*steps, tokens.cut], tokenizer=tokens)
    return _Route(takes, steps, Rules(tokens.fold, shape, tokens.split_unspaced), tokens)


def _in_python(preprocess: Step) -> list[Step]:
    if preprocess == _UNFOLDED:
        return []
    return [str.lower if preprocess == Folding(lowercase=True) else preprocess]


def _first_takes(preprocess: Step) -> Takes:
    """Our own steps need text. The user's may take any object."""
    return "text" if isinstance(preprocess, Folding) else "anything"


def _stop_words(vectorizer: Any, tokens: TokenRules | None) -> TermTable | None:
    own = vectorizer.get_stop_words() if vectorizer.analyzer in ("word", "tokens") else None
    words = frozenset(own or ())
    if tokens is not None:
        words |= tokens.stop_words
    return _table_of(words) if words else None


@lru_cache(maxsize=8)
def _table_of(words: frozenset[Any]) -> TermTable:
    return TermTable(word for word in words if isinstance(word, str))


def check_agreement(vectorizer: Any, overridden: set[str]) -> None:
    """A `Tokenizer` and the vectorizer's own options must not quietly undo each other."""
    if (tokens := native_rules(vectorizer.tokenizer)) is None:
        return
    if tokens.stem is not None and vectorizer.get_stop_words():
        raise ValueError(
            "The vectorizer's stop_words would be compared with stems, and miss 'veri' and 'onli'. "
            "Move them into the tokenizer: Tokenizer(stop_words=..., stemmer=...)."
        )
    if _replaces_preprocessing(vectorizer, overridden):
        return
    if vectorizer.lowercase and not tokens.fold.lowercase:
        raise ValueError(
            "The vectorizer's lowercase=True would undo Tokenizer(lowercase=False). "
            "Pass lowercase=False to the vectorizer too."
        )
    if isinstance(vectorizer.strip_accents, str):
        strip = vectorizer.build_preprocessor()
        stop_words = tokens.stop_words
        if missed := [word for word in stop_words if tokens.fold(strip(word)) not in stop_words]:
            warnings.warn(
                f"The vectorizer's strip_accents runs first, so the Tokenizer's stop words "
                f"{sorted(missed)[:10]} cannot match. Use Tokenizer(strip_accents=True) instead.",
                stacklevel=2,
            )
