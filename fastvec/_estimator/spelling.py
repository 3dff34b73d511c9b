"""Explains words that a user spells otherwise than a vectorizer does."""

from collections.abc import Container
from contextlib import suppress
from copy import copy
from unicodedata import normalize

import numpy as np

from fastvec._estimator.text import TextVectorizer, analysis_of
from fastvec._matrix.fitting import count_all
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.pruning import OCCURRENCES
from fastvec._terms.table import TermTable


def unknown_word(word: str, known: Container[str], vectorizer: TextVectorizer) -> str:
    """A message that gives the `known` form of `word`, if the vectorizer's own steps find one."""
    message, terms = f"The word {word!r} is not in the vocabulary.", [word]
    with suppress(Exception):  # The user's own steps may expect another kind of document.
        analyze = _for_text(vectorizer).build_analyzer()
        terms = analyze([word] if vectorizer.analyzer == "tokens" else word)
    for form in [*terms[: len(terms) == 1], word.lower()]:
        if form in known and normalize("NFC", form) == normalize("NFC", word):
            return f"{message} Did you mean {form!r}? That is {form!a}, and not {word!a}."
        if form in known:
            return f"{message} Did you mean {form!r}?"
    if not terms:
        return f"{message} It is dropped from the text, as a stop word or as no token."
    return f"{message} It is cut into {terms}." if len(terms) > 1 else message


def describe_unreachable(vectorizer: TextVectorizer, fixed: TermTable) -> str | None:
    """A message about a term of a fixed vocabulary that no token can equal, if there is one.

    Only where the kernels do all the work, and stem nothing, is a token sure to give itself back.
    """
    vectorizer = _for_text(vectorizer)
    analysis = analysis_of(vectorizer)
    if not analysis.takes_str or analysis.stem is not None:
        return None
    terms = fixed.strings()
    with ThreadPool() as pool:
        occurrences = count_all(pool, analysis, terms, fixed).view()[:, OCCURRENCES]
    stop_words = set(analysis.stop_words.strings() if analysis.stop_words else ())
    for term in (terms[i] for i in np.flatnonzero(occurrences == 0)):
        if term not in stop_words:
            tokens = vectorizer.build_analyzer()(term)
            return f"No token can equal {term!r} in vocabulary: in a document it gives {tokens}."
    return None


def describe_unstemmed(vectorizer: TextVectorizer, counts: TermCounts) -> str | None:
    """A message about a fixed term that never occurred, and that the stemmer would have changed.

    This is only likely to be a mistake, as the stem of a stem is not always itself.
    """
    vectorizer = _for_text(vectorizer)
    analysis = analysis_of(vectorizer)
    if not analysis.takes_str or analysis.stem is None:
        return None
    analyze, terms = vectorizer.build_analyzer(), counts.terms.strings()
    for term in (terms[i] for i in np.flatnonzero(counts.view()[:, OCCURRENCES] == 0)):
        if (stems := analyze(term)) not in ([], [term]):
            return f"{term!r} in vocabulary never occurs: in a document it gives the stems {stems}."
    return None


def _for_text(vectorizer: TextVectorizer) -> TextVectorizer:
    """The vectorizer, for text that is at hand and not in a file."""
    if vectorizer.input != "content":
        vectorizer = copy(vectorizer)
        vectorizer.input = "content"
    return vectorizer
