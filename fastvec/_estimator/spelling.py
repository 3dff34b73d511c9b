"""Explains words that a user spells otherwise than a vectorizer does."""

from collections.abc import Callable, Container
from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np

from fastvec._terms.counts import TermCounts
from fastvec._terms.pruning import OCCURRENCES
from fastvec._tokens.analysis import Analysis


def unknown_word(word: str, known: Container[str], vectorizer: Any) -> str:
    """A message that gives the `known` form of `word`, if the vectorizer's own steps find one."""
    message, terms = f"The word {word!r} is not in the vocabulary.", []
    with suppress(Exception):  # The user's own steps may expect another kind of document.
        terms = _analyzer(vectorizer)([word] if vectorizer.analyzer == "tokens" else word)
    for form in [*terms[: len(terms) == 1], word.lower()]:
        if form in known:
            return f"{message} Did you mean {form!r}?"
    return f"{message} It is cut into {terms}." if len(terms) > 1 else message


def describe_unreachable(vectorizer: Any, analysis: Analysis, counts: TermCounts) -> str | None:
    """A message about terms of a fixed vocabulary that no token can equal, if there are any.

    Only where the kernels do all the work, and stem nothing, is a token sure to give itself back.
    """
    if not analysis.takes_str or analysis.stem is not None:
        return None
    unseen = np.flatnonzero(counts.view()[:, OCCURRENCES] == 0).astype(np.uint32)
    stop_words = set(analysis.stop_words.strings() if analysis.stop_words else ())
    analyze = _analyzer(vectorizer)
    for term in counts.terms.select(unseen).strings():
        if term not in stop_words and (tokens := analyze(term)) != [term]:
            return f"No token can equal {term!r} in vocabulary: in a document it gives {tokens}."
    return None


def _analyzer(vectorizer: Any) -> Callable[[object], list[str]]:
    """The vectorizer's analyzer, for text that is at hand and not in a file."""
    return copy(vectorizer).set_params(input="content").build_analyzer()
