"""A signal handler may use a model at any moment of a call on it, such as to save a checkpoint.

A trace function stands in for the handler: it runs on the same thread, between any two lines.
"""

import pickle
import sys
from itertools import count

import pytest
from support import assert_identical, outcome

from fastvec import TfidfVectorizer
from fastvec._estimator import learning, state

FIRST, SECOND = ["red fox", "old fox"], ["red hen", "new dog"]
CALLS = {
    "partial_fit": lambda model, other: model.partial_fit(SECOND),
    "merge": lambda model, other: model.merge(other),
}


def at_every_line(handler, call, module=state):
    def trace(frame, event, argument):
        if frame.f_code.co_filename != module.__file__:
            return None
        results.append(handler())
        return trace

    results, earlier = [], sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(earlier)
    return results


@pytest.mark.parametrize("vocabulary", [None, ["fox", "hen"]])
@pytest.mark.parametrize("start", ["fit", "partial_fit"])
@pytest.mark.parametrize("name", CALLS)
def test_a_handler_sees_the_model_from_before_the_batch_or_after(name, start, vocabulary):
    def new():
        return TfidfVectorizer(vocabulary=vocabulary)

    def weights(model):
        return tuple(zip(model.get_feature_names_out(), model.idf_, strict=True))

    def handler():
        return weights(model), weights(pickle.loads(pickle.dumps(model)))

    model, other = getattr(new(), start)(FIRST), new().fit(SECOND)
    seen = at_every_line(handler, lambda: CALLS[name](model, other).transform(FIRST))
    before, after = new().fit(FIRST), new().fit(FIRST + SECOND)
    assert set(seen) == {(weights(before),) * 2, (weights(after),) * 2}
    assert_identical(model.transform(SECOND), after.transform(SECOND))


def test_a_handlers_own_batch_is_counted_or_refused():
    model = TfidfVectorizer().partial_fit(FIRST)
    results = at_every_line(
        lambda: outcome(model.partial_fit, ["cat"])[0], lambda: model.partial_fit(SECOND)
    )
    refusals = {str(result)[:27] for result in results if result is not model}
    assert refusals == {"A signal handler cannot add"}
    assert model.term_counts_.tolist() == [results.count(model), 1, 2, 1, 1, 1, 2]


@pytest.mark.parametrize("step", range(4))
def test_a_batch_may_come_at_any_line_of_reading_the_vocabulary(step):
    """As it may from another thread."""
    model, steps = TfidfVectorizer().fit(FIRST), count()
    before, after = (TfidfVectorizer().fit(each).vocabulary_ for each in (FIRST, FIRST + SECOND))
    found = []
    at_every_line(
        lambda: next(steps) == step and model.partial_fit(SECOND),
        lambda: found.append(model.vocabulary_),
        learning,
    )
    assert found in ([before], [after])
    assert model.vocabulary_ == after
