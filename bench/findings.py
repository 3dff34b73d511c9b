"""Collocations against NLTK, and co-occurrence on other kinds of text."""

import re
from dataclasses import replace
from typing import Any

import fastvec
from bench import workloads
from bench.comparison import Comparison, composed, has_marks, plain, with_our_pattern
from bench.runner import Mismatch, Workload

_PAIRS = 20


def nltk_collocations(documents: list[str], pattern: str = r"\w+") -> dict[tuple[str, str], int]:
    """The count of each of the best pairs."""
    from nltk import BigramAssocMeasures, BigramCollocationFinder

    find_words = re.compile(pattern).findall
    finder = BigramCollocationFinder.from_documents(find_words(text.lower()) for text in documents)
    finder.apply_freq_filter(5)
    best = finder.nbest(BigramAssocMeasures.likelihood_ratio, _PAIRS)
    return {pair: finder.ngram_fd[pair] for pair in best}


def _same_pairs(found: list[Any], expected: dict[tuple[str, str], int]) -> None:
    """NLTK's margins count a document's last word too, which moves some pairs down the list."""
    shared = [pair for pair in found if pair[:2] in expected]
    if len(shared) < 0.7 * len(expected) or any(p.count != expected[p[:2]] for p in shared):
        raise Mismatch("pairs or their counts differ")


COLLOCATIONS = Comparison(
    "collocations",
    "dictionary manual posts",
    plain(lambda documents: fastvec.collocations(documents, n=_PAIRS)),
    plain(nltk_collocations),
    lambda texts: with_our_pattern(nltk_collocations, "CooccurrenceVectorizer")(composed(texts)),
    differs=lambda documents: has_marks(documents) or composed(documents) != documents,
    check=_same_pairs,
    against="NLTK",
)

FINDINGS: list[Workload] = [
    COLLOCATIONS,
    replace(workloads.COOCCURRENCE, name="cooccurrence-other-text", corpora="manual posts"),
]
