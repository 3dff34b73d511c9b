"""Reads a vectorizer's text parameters, and decides which steps run in Python and which do not."""

import warnings
from collections.abc import Collection, Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from fastvec._documents.python_steps import PythonSteps, Reading, Step, Takes, is_strict_utf8
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.character_rules import Rules, character_table_for
from fastvec._tokens.cleaning import NativeCleaner, Preprocessing, cleaner_rules
from fastvec._tokens.folding import Folding, Form
from fastvec._tokens.pattern_shapes import NOT_SPACE, Shape, recognize
from fastvec._tokens.token_rules import TokenRules, native_rules, stop_table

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
_UNCHANGED = Preprocessing(_UNFOLDED)
_UNCUT = Rules(_UNFOLDED)
_LOWERCASED = Preprocessing(Folding(lowercase=True))
_UNCHANGING = type(None), str, tuple, frozenset


class _Route(NamedTuple):
    """The way from a decoded document to tokens. Python runs up to the user's last step."""

    takes: Takes
    steps: list[Step]
    rules: Rules = _UNCUT  # How the kernels cut. With no shape, the steps give tokens.
    tokenizer: TokenRules | None = None  # A `Tokenizer`'s, for its steps after cutting.
    first: Preprocessing = _UNCHANGED  # What the kernels do to the text before `rules`.


class Plan:
    """A vectorizer's analysis, with the means to tell whether it still holds."""

    def __init__(
        self, vectorizer: Any, overridden: set[str], for_windows: bool, *, is_checked: bool = False
    ) -> None:
        self.reusable = not overridden and _has_plain_ngrams(vectorizer)
        if overridden & _WHOLE_ANALYZER or not _has_plain_ngrams(vectorizer):
            steps = PythonSteps(None, [vectorizer.build_analyzer()])
            self.analysis = Analysis(character_table_for(_UNCUT), steps)
        else:
            if not is_checked:
                vectorizer.build_analyzer()  # For its errors and warnings.
            self.analysis = _analysis(vectorizer, overridden, for_windows)
        cuts = vectorizer.analyzer if callable(vectorizer.analyzer) else vectorizer.tokenizer
        self._tokenizer, self._for_windows = cuts, for_windows
        self._token_rules = native_rules(cuts, for_windows=for_windows)
        self._cleaner = vectorizer.preprocessor
        self._cleaner_rules = cleaner_rules(self._cleaner)
        editable = (vectorizer.stop_words, vectorizer.ngram_range)
        self._editable = [(each, _contents(each)) for each in editable if _can_change(each)]

    def holds(self) -> bool:
        """Whether the parameters that can change in place are as they were."""
        tokens, cleaner = self._token_rules, self._cleaner_rules
        for collection, then in self._editable:
            if (collection if isinstance(collection, list | set) else list(collection)) != then:
                return False
        return (
            tokens is None or tokens is self._tokenizer._rules(for_windows=self._for_windows)
        ) and (cleaner is None or cleaner is self._cleaner._rules())


def _can_change(value: object) -> bool:
    return not isinstance(value, _UNCHANGING) and isinstance(value, Collection)


def _contents(collection: Collection[object]) -> Collection[object]:
    return set(collection) if isinstance(collection, set) else list(collection)


def _has_plain_ngrams(vectorizer: Any) -> bool:
    return callable(vectorizer.analyzer) or vectorizer.ngram_range[0] >= 1


def _analysis(vectorizer: Any, overridden: set[str], for_windows: bool) -> Analysis:
    ngram_range = (1, 1) if callable(vectorizer.analyzer) else tuple(vectorizer.ngram_range)
    route = _route(vectorizer, overridden, for_windows, ngram_range[1] > 1)
    decode = vectorizer.decode if "decode" in overridden else None
    reading = Reading(vectorizer.input, vectorizer.encoding, vectorizer.decode_error, decode)
    gives_text = route.rules.shape is not None
    in_place = gives_text and not route.steps and reading.passes_strings
    own = vectorizer.get_stop_words() if vectorizer.analyzer in ("word", "tokens") else None
    stop_words, tokens = frozenset(own or ()), route.tokenizer
    joining = tokens.joining(route.rules) if tokens else None
    if tokens is not None and joining is None:
        stop_words = stop_words | tokens.stop_words if stop_words else tokens.stop_words
    folds_twice = not route.rules.fold.absorbs(route.first.fold)
    return Analysis(
        character_table_for(route.rules),
        PythonSteps(reading, route.steps, takes=route.takes, gives_text=gives_text),
        takes_str=in_place,
        takes_bytes=in_place and is_strict_utf8(reading.encoding, reading.decode_error),
        cleaning=route.first.cleaning,
        first_folding=character_table_for(Rules(route.first.fold)) if folds_twice else None,
        joining=joining,
        stop_words=stop_table(stop_words),
        leaves_gaps=for_windows,
        stem=tokens.stem if tokens else None,
        unit=vectorizer.analyzer if vectorizer.analyzer in ("char", "char_wb") else "word",
        ngram_range=ngram_range,
    )


def _route(vectorizer: Any, overridden: set[str], for_windows: bool, ngrams: bool) -> _Route:
    preprocess: Step
    if callable(vectorizer.analyzer):
        preprocess, tokenize = _UNCHANGED, vectorizer.analyzer
    else:
        preprocess = _preprocessing(vectorizer, overridden)
        if vectorizer.analyzer == "tokens":
            return _already_cut(preprocess)
        if vectorizer.analyzer in ("char", "char_wb"):
            return _by_scanner(preprocess, NOT_SPACE)
        if "build_tokenizer" in overridden:
            tokenize = vectorizer.build_tokenizer()
        elif (tokenize := vectorizer.tokenizer) is None:
            return _by_pattern(preprocess, vectorizer)
    if (tokens := native_rules(tokenize, for_windows=for_windows)) is None:
        return _by_python(preprocess, tokenize)
    return _by_tokenizer(preprocess, tokens, for_windows or ngrams)


def _preprocessing(vectorizer: Any, overridden: set[str]) -> Step:
    """What happens before cutting: a `Preprocessing`, unless the user's code has a part in it."""
    if _replaces_preprocessing(vectorizer, overridden) or callable(vectorizer.strip_accents):
        preprocess = vectorizer.build_preprocessor()
        return cleaner_rules(preprocess) or preprocess
    accents = vectorizer.strip_accents or None
    form = None if accents else vectorizer._normal_form()
    return Preprocessing(_folding(bool(vectorizer.lowercase), form, accents))


def _replaces_preprocessing(vectorizer: Any, overridden: set[str]) -> bool:
    return vectorizer.preprocessor is not None or "build_preprocessor" in overridden


def _already_cut(preprocess: Step) -> _Route:
    if isinstance(preprocess, Preprocessing) and preprocess.cleaning is None:
        return _Route("tokens", [], Rules(preprocess.fold))
    return _Route("tokens", [partial(clean_tokens, preprocess)])


def _by_pattern(preprocess: Step, vectorizer: Any) -> _Route:
    if isinstance(pattern := vectorizer.token_pattern, str) and (shape := recognize(pattern)):
        return _by_scanner(preprocess, shape)
    return _Route(_first_takes(preprocess), [*_in_python(preprocess), vectorizer.build_tokenizer()])


def _by_scanner(preprocess: Step, shape: Shape) -> _Route:
    if isinstance(preprocess, Preprocessing):
        cleaning = Preprocessing(_UNFOLDED, preprocess.cleaning)
        return _Route("text", [], Rules(preprocess.fold, shape), first=cleaning)
    return _Route("anything", [preprocess], Rules(_UNFOLDED, shape))


def _by_python(preprocess: Step, tokenize: Step) -> _Route:
    if isinstance(preprocess, Preprocessing):
        form = preprocess.fold.normalize
        if form and preprocess == Preprocessing(Folding(normalize=form)):
            return _Route("anything", [partial(normalize_string, form, False), tokenize])
    steps = _in_python(preprocess)
    return _Route(_first_takes(preprocess) if steps else "anything", [*steps, tokenize])


def _by_tokenizer(preprocess: Step, tokens: TokenRules, needs_boundaries: bool) -> _Route:
    """The kernels stand in for a `Tokenizer`, or at least for its steps after cutting."""
    cutter, takes = tokens.cutter, _first_takes(preprocess)
    if (rules := tokens.characters) is None:
        if isinstance(preprocess, Preprocessing) and cutter.fold.absorbs(preprocess.fold):
            preprocess = Preprocessing(_UNFOLDED, preprocess.cleaning)
        marks = cutter.boundaries and (needs_boundaries or tokens.phrases is not None)
        cut = cutter.marked_tokens if marks else cutter.tokens
        return _Route(takes, [*_in_python(preprocess), cut], tokenizer=tokens)
    if isinstance(preprocess, Preprocessing):
        return _Route(takes, [], rules, tokens, preprocess)
    return _Route(takes, [preprocess], rules, tokens)


def _in_python(preprocess: Step) -> list[Step]:
    if preprocess == _UNCHANGED:
        return []
    return [str.lower if preprocess == _LOWERCASED else preprocess]


def _first_takes(preprocess: Step) -> Takes:
    """Our own steps need text. The user's may take any object."""
    return "text" if isinstance(preprocess, Preprocessing) else "anything"


def normalize_string(form: Form, lowercase: bool, document: Any) -> Any:
    """Fold a document. One that is no string is left for the user's tokenizer, where it can be."""
    if lowercase or isinstance(document, str):
        return _folding(lowercase, form)(document)
    return document


_folding = lru_cache(Folding)


def clean_tokens(preprocess: Step, tokens: Iterable[str]) -> list[str]:
    """Preprocess each token. One that a `Cleaner` removes is dropped."""
    if isinstance(preprocess, NativeCleaner | Preprocessing):
        return list(filter(None, map(str.strip, map(preprocess, tokens))))
    return list(map(preprocess, tokens))


def check_agreement(vectorizer: Any, overridden: set[str]) -> None:
    """A `Tokenizer` and the vectorizer's own options must not quietly undo each other."""
    if (tokens := native_rules(vectorizer.tokenizer, for_windows=vectorizer._leaves_gaps)) is None:
        return
    if tokens.stem is not None and vectorizer.get_stop_words():
        raise ValueError(
            "The vectorizer's stop_words would be compared with stems, and miss 'veri' and 'onli'. "
            "Move them into the tokenizer: Tokenizer(stop_words=..., stemmer=...)."
        )
    if _replaces_preprocessing(vectorizer, overridden):
        return
    if vectorizer.lowercase and not tokens.cutter.fold.lowercase:
        raise ValueError(
            "The vectorizer's lowercase=True would undo Tokenizer(lowercase=False). "
            "Pass lowercase=False to the vectorizer too."
        )
    if isinstance(vectorizer.strip_accents, str):
        strip = vectorizer.build_preprocessor()
        stop_words = tokens.stop_words
        if missed := [
            word for word in stop_words if tokens.cutter.fold(strip(word)) not in stop_words
        ]:
            warnings.warn(
                f"The vectorizer's strip_accents runs first, so the Tokenizer's stop words "
                f"{sorted(missed)[:10]} cannot match. Use Tokenizer(strip_accents=True) instead.",
                stacklevel=2,
            )
