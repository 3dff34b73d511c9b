"""Terms are told apart, and put in order, by all of their bytes."""

import pickle
import random
from itertools import product

import numpy as np
import pytest
from sklearn.base import clone
from support import assert_finds, assert_identical, assert_matches, twin

from fastvec import CountVectorizer, config_context, load, save
from fastvec._terms.table import TermTable, unpack


def alike_terms():
    """Terms that differ only at, or just beside, the end of a word of a key."""
    ends = [
        "".join(end) for size in range(3) for end in product("\x00\x01aé\U0010ffff", repeat=size)
    ]
    stems = [fill * size for fill in "a\x00" for size in [0, 6, 7, 8, 14, 15, 16, 17, 31, 32, 300]]
    middles = [f"{'a' * place}b{'a' * (49 - place)}" for place in range(50)]
    return [*{stem + end for stem in stems for end in ends}, *middles, "\ud800", "\uffff", "\ue000"]


def many_terms(prefix):
    rng = random.Random(0)
    return [prefix + f"{rng.getrandbits(64):x}"[: rng.randint(1, 16)] for _ in range(30_000)]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "make",
    [alike_terms, lambda: many_terms(""), lambda: many_terms("https://example.org/\x00/")],
    ids=["alike", "many", "many with one prefix"],
)
def test_columns_are_the_distinct_terms_in_order(make, threads):
    terms = sorted(make()) * 2
    random.Random(0).shuffle(terms)
    documents = [terms[i : i + 100] for i in range(0, len(terms), 100)]
    vectorizer = CountVectorizer(analyzer="tokens", lowercase=False)
    with config_context(num_threads=threads):
        matrix = vectorizer.fit_transform(documents)
        assert (vectorizer.transform(documents) != matrix).nnz == 0
    expected, counts = np.unique(np.array(terms, object), return_counts=True)
    assert vectorizer.get_feature_names_out().tolist() == expected.tolist()
    np.testing.assert_array_equal(np.ravel(matrix.sum(axis=0)), counts)
    np.testing.assert_array_equal(vectorizer.term_counts_, counts)


@pytest.mark.parametrize("threads", [1, 7])
@pytest.mark.parametrize("limits", [{}, {"min_df": 2}, {"max_df": 1}], ids=str)
def test_sorted_long_terms_can_be_stored_and_added_to(limits, threads, tmp_path):
    """Their text is copied term by term if some may be dropped, and otherwise all at once."""
    rng = random.Random(0)
    terms = [f"w{rng.getrandbits(160):x}"[: rng.choice([5, 16, 17, 40])] for _ in range(30_000)]
    documents = [" ".join(rng.choices(terms, k=50)) for _ in range(800)]
    old, new = documents[:600], documents[600:]
    theirs = twin(whole := CountVectorizer(**limits))
    with config_context(num_threads=threads):
        assert_matches(expected := whole.fit_transform(documents), theirs.fit_transform(documents))
        halfway = clone(whole).partial_fit(old)
        for model, rest in [(whole, []), (halfway, new)]:
            save(model, tmp_path / "model")
            for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), model):
                if rest:
                    copy.partial_fit(rest)
                assert copy.vocabulary_ == theirs.vocabulary_
                assert_identical(copy.transform(documents), expected)


def test_a_term_like_a_known_one_is_not_taken_for_it():
    terms = sorted(alike_terms())
    known = set(terms[::2])
    assert_finds(
        [[term] for term in terms], known.intersection, analyzer=list, vocabulary=terms[::2]
    )


def test_a_stop_word_takes_no_term_like_it():
    terms = sorted(alike_terms())
    parameters = {"analyzer": "tokens", "lowercase": False, "stop_words": terms[::2]}
    assert_finds([terms], lambda _: terms[1::2], **parameters)


def test_a_table_survives_pickling():
    terms = alike_terms()
    assert pickle.loads(pickle.dumps(TermTable(terms))).strings() == terms


@pytest.mark.parametrize(("data", "lengths"), [(b"abc", [2]), (b"ab", [3]), (b"\xff", [1])])
def test_damaged_terms_are_refused(data, lengths):
    with pytest.raises(ValueError, match="damaged"):
        unpack(data, np.array(lengths, np.uint32))


def test_a_copy_grows_apart_from_its_original():
    terms = alike_terms()
    table = TermTable(terms[:-50])
    copy = table.copy(spare=1)
    copy.extend(terms[-50:])
    for holder, known in [(table, len(terms) - 50), (copy, len(terms))]:
        ids = np.empty(len(terms), np.uint32)
        holder.find_terms(TermTable(terms), ids, 0, len(terms))
        assert ids.tolist() == [*range(known), *[2**32 - 1] * (len(terms) - known)]
