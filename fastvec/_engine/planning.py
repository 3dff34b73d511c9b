"""Reads a vectorizer's text parameters, and decides which steps run in Python and which do not."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any

from fastvec._engine.alphabets import Rules, alphabet_for
from fastvec._engine.analysis import Analysis
from fastvec._engine.folding import Folding
from fastvec._engine.preparation import Step, is_strict_utf8, preparer
from fastvec._engine.shapes import recognize
from fastvec._engine.token_rules import TokenRules, native_rules
from fastvec._kernels.table import TermTable

_WHOLE_ANALYZER = frozenset(
    {"build_analyzer", "_word_ngrams", "_char_ngrams", "_char_wb_ngrams", "_white_spaces"}
)
OVERRIDABLE = _WHOLE_ANALYZER | {
    "decode",
    "build_preprocessor",
    "build_tokenizer",
    "get_stop_words",
}
_AS_IT_IS = Rules(Folding())


class Plan:
    """A vectorizer's analysis, with the means to tell whether it still holds."""

    def __init__(self, vectorizer: Any, overridden: set[str], leaves_gaps: bool) -> None:
        # Build it even where the kernels stand in for it, for its errors and warnings.
        analyzer = vectorizer.build_analyzer()
        if overridden & _WHOLE_ANALYZER or not _has_plain_ngrams(vectorizer):
            self.analysis = Analysis(alphabet_for(_AS_IT_IS), preparer(None, [analyzer], empty=()))
            self.reusable = False
        else:
            analysis = _analysis(vectorizer, overridden)
            self.analysis = replace(analysis, leaves_gaps=leaves_gaps)
            self.reusable = not overridden  # An override may depend on anything.
        self._tokenizer = vectorizer.tokenizer
        self._rules = native_rules(self._tokenizer)
        stop_words = vectorizer.stop_words
        self._stop_words = stop_words if isinstance(stop_words, list | set) else None
        self._stop_words_then = copy(self._stop_words)

    def holds(self) -> bool:
        """Whether the parameters that can change in place are as they were."""
        return self._stop_words == self._stop_words_then and (
            self._rules is None or self._rules is self._tokenizer._rules()
        )


def _has_plain_ngrams(vectorizer: Any) -> bool:
    return (
        callable(vectorizer.analyzer) or 1 <= vectorizer.ngram_range[0] <= vectorizer.ngram_range[1]
    )


def _analysis(vectorizer: Any, overridden: set[str]) -> Analysis:
    decode = vectorizer.decode if "decode" in overridden else None
    reading = (vectorizer.input, vectorizer.encoding, vectorizer.decode_error, decode)
    if callable(vectorizer.analyzer):
        return Analysis(alphabet_for(_AS_IT_IS), preparer(reading, [vectorizer.analyzer], empty=()))

    # Steps run in Python up to the user's last one. The kernels do the rest.
    folding = _own_folding(vectorizer, overridden)
    steps: list[Step] = [] if folding else [vectorizer.build_preprocessor()]
    unit = "word" if vectorizer.analyzer == "tokens" else vectorizer.analyzer
    stop_words = set(vectorizer.get_stop_words() or ()) if unit == "word" else set()
    stem = None
    if vectorizer.analyzer == "tokens":
        rules, steps = Rules(folding or Folding()), [_each_token(steps)] if steps else []
    elif unit != "word":
        rules = Rules(folding or Folding(), recognize(r"\S+"))
    elif "build_tokenizer" not in overridden and (tokens := native_rules(vectorizer.tokenizer)):
        _check_agreement(folding, stop_words, tokens)
        if folding and folding.strip_accents:
            steps.append(folding)
        stop_words, stem = stop_words | tokens.stop_words, tokens.stem
        rules = Rules(tokens.fold, recognize(tokens.pattern.pattern), tokens.split_unspaced)
        if rules.shape is None:
            rules, steps = _AS_IT_IS, [*steps, tokens.cut]
    else:
        by_pattern = vectorizer.tokenizer is None and "build_tokenizer" not in overridden
        by_pattern = by_pattern and isinstance(vectorizer.token_pattern, str)
        rules = Rules(
            folding or Folding(), (by_pattern and recognize(vectorizer.token_pattern)) or None
        )
        if rules.shape is None:
            if folding and folding != Folding():
                steps.append(folding if folding.strip_accents else str.lower)
            rules, steps = _AS_IT_IS, [*steps, vectorizer.build_tokenizer()]

    gives_text = rules.shape is not None
    in_place = gives_text and not steps and decode is None and vectorizer.input == "content"
    prepare = preparer(
        reading,
        steps,
        empty="" if gives_text else (),
        takes=_what_it_takes(vectorizer, overridden, folding),
    )
    return Analysis(
        alphabet_for(rules),
        prepare,
        takes_str=in_place,
        takes_bytes=in_place and is_strict_utf8(vectorizer.encoding, vectorizer.decode_error),
        stop_words=TermTable(w for w in stop_words if isinstance(w, str)) if stop_words else None,
        stem=stem,
        unit=unit,
        ngram_range=tuple(vectorizer.ngram_range),
    )


def _own_folding(vectorizer: Any, overridden: set[str]) -> Folding | None:
    """What the vectorizer does before cutting, unless the user's code has a part in that."""
    if vectorizer.preprocessor is not None or "build_preprocessor" in overridden:
        return None
    if callable(vectorizer.strip_accents):
        return None
    return Folding(bool(vectorizer.lowercase), None, vectorizer.strip_accents or None)


def _what_it_takes(vectorizer: Any, overridden: set[str], folding: Folding | None) -> Any:
    if vectorizer.analyzer == "tokens":
        return "tokens"
    users_tokenizer = "build_tokenizer" in overridden or not (
        vectorizer.tokenizer is None or native_rules(vectorizer.tokenizer)
    )
    if folding is None or (
        folding == Folding() and vectorizer.analyzer == "word" and users_tokenizer
    ):
        return "anything"  # The user's own code is the first to see it.
    return "text"


def _each_token(steps: list[Step]) -> Callable[[Any], list[Any]]:
    (preprocess,) = steps
    return lambda tokens: [preprocess(token) for token in tokens]


def _check_agreement(folding: Folding | None, stop_words: set[str], tokens: TokenRules) -> None:
    if folding and folding.lowercase and not tokens.fold.lowercase:
        raise ValueError(
            "The vectorizer's lowercase=True would undo Tokenizer(lowercase=False). "
            "Pass lowercase=False to the vectorizer too."
        )
    if stop_words and tokens.stem is not None:
        raise ValueError(
            "The vectorizer's stop_words would be compared with stems, and miss 'veri' and 'onli'. "
            "Move them into the tokenizer: Tokenizer(stop_words=..., stemmer=...)."
        )
