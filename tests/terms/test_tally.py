"""Threads that count in one table lose no term and no count, however they interleave."""

import random
from collections import Counter
from itertools import cycle

import numpy as np
import pytest
from sklearn.base import clone
from support import assert_identical

from fastvec import CooccurrenceVectorizer, CountVectorizer, config_context
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.pruning import OCCURRENCES, Limits, Pruning
from fastvec._terms.row_counts import RowCollector
from fastvec._terms.table import TermTable
from fastvec._terms.tally import SharedCounts, Tally


def new_words_throughout(padding):
    """Neighbouring documents bring the same new words, so threads race to add them."""
    rng = random.Random(0)
    return [
        [f"{padding}{rng.randrange(20 * i, 20 * i + 4000)}" for _ in range(50)] + ["the"] * (i % 3)
        for i in range(4000)
    ]


@pytest.mark.parametrize("threads", [1, 16])
@pytest.mark.parametrize("padding", ["w", "w" * 30])
def test_counts_while_the_table_grows(threads, padding):
    words = new_words_throughout(padding)
    documents = [" ".join(some) for some in words]
    occurrences = Counter(word for some in words for word in some)
    frequencies = Counter(word for some in words for word in set(some))
    terms = sorted(occurrences)
    with config_context(num_threads=threads):
        models = [
            CountVectorizer().fit(documents),
            CountVectorizer().partial_fit(documents),
            CountVectorizer(vocabulary=terms).fit(documents),
            CooccurrenceVectorizer().fit(documents),
        ]
        pruned = CountVectorizer(min_df=3).fit(documents)
    for model in models:
        assert model.get_feature_names_out().tolist() == terms
        assert model.term_counts_.tolist() == [occurrences[term] for term in terms]
    assert pruned.get_feature_names_out().tolist() == [t for t in terms if frequencies[t] >= 3]


@pytest.mark.parametrize("size", [65_535, 65_536, 65_537, 80_000])
@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("collector", [RowCollector, IdCollector])
def test_counts_where_the_cache_of_early_ids_ends(size, fixed, collector):
    """Two tallies take turns on one thread, so both are sure to use their caches."""
    rng, terms = random.Random(0), [f"w{i}" for i in range(size)]
    words = terms + rng.choices([*terms[:3], *terms[65_530:65_540], terms[-1]], k=5000)
    words += rng.choices(terms, k=20_000) + ["unknown"] * 50 * fixed
    rng.shuffle(words)
    documents = [words[i : i + 100] for i in range(0, len(words), 100)]
    analysis = CountVectorizer()._analysis()
    shared = SharedCounts(TermTable(terms) if fixed else None)
    tallies = [Tally(shared), Tally(shared)]
    pipelines = cycle([analysis.pipeline(collector(tally, tally, False)) for tally in tallies])
    for number, chunk in enumerate(analysis.chunks(map(" ".join, documents))):
        next(pipelines)(chunk)
        if number == 8:  # A flushed cache must start again from zero.
            tallies[0].flush()
    for tally in tallies:
        tally.flush()
    counts = shared.finish(tallies)
    counts.drop_unseen()
    occurrences = Counter(words)
    frequencies = Counter(word for some in documents for word in set(some))
    expected = {t: [frequencies[t] * (collector is RowCollector), occurrences[t]] for t in terms}
    same = dict(zip(counts.terms.strings(), counts.view().tolist(), strict=True)) == expected
    assert same


def test_ids_that_threads_left_unused_do_not_count_as_pruned_terms():
    documents = [" ".join(some) for some in new_words_throughout("w")]
    with config_context(num_threads=8):
        model = CountVectorizer().fit(documents[:3000]).partial_fit(documents[3000:])
    assert_identical(model.transform(documents), clone(model).fit_transform(documents))


@pytest.mark.parametrize("max_features", [1, 10, 300, 4000, 4999])
def test_the_cut_for_max_features_is_the_nth_largest_total(max_features):
    totals = np.random.default_rng(0).zipf(1.3, 5000)
    frequencies = np.stack([np.ones_like(totals), totals], axis=1)
    limits = Pruning(max_features=max_features, ranked_by=OCCURRENCES).tighten(
        ThreadPool(), Limits(), np.array_split(frequencies, 2)
    )
    assert limits.fewest_occurrences == np.sort(totals)[-max_features]
