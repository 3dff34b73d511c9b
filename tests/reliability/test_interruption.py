import _thread
import gc
import signal
import sys
import threading
from contextlib import contextmanager
from itertools import count

import pytest
from calls import ALL_CASES, CALLS, CASES, NEW, contents, expected, fitted
from support import no_thread_left_over

import fastvec


@pytest.fixture(autouse=True)
def three_threads():
    with fastvec.config_context(num_threads=3):
        yield


class Own(BaseException):
    pass


@pytest.mark.parametrize(("name", "call"), CASES)
@pytest.mark.parametrize("kind", [KeyError, MemoryError, KeyboardInterrupt, Own])
def test_an_iterators_error_comes_through_and_changes_nothing(name, call, kind):
    def documents():
        yield from NEW
        raise error

    model, error = fitted(name), kind("mine")
    with no_thread_left_over(), pytest.raises(kind) as caught:
        CALLS[call](model, documents())
    assert caught.value is error
    assert contents(model) == expected(name, call)[0]


@pytest.mark.parametrize("role", ["preprocessor", "tokenizer", "analyzer", "stemmer"])
@pytest.mark.parametrize("kind", [KeyError, StopIteration, KeyboardInterrupt])
@pytest.mark.parametrize("call", ["fit_transform", "transform_batches"])
@pytest.mark.filterwarnings("ignore:The parameter")
def test_a_callables_error_comes_through_and_changes_nothing(role, kind, call):
    def step(text):
        if text == "fatal":
            raise error
        return text.split() if role in ("tokenizer", "analyzer") else text

    given = {"tokenizer": fastvec.Tokenizer(stemmer=step)} if role == "stemmer" else {role: step}
    model, error = fastvec.TfidfVectorizer(**given).fit(NEW[:50]), kind("mine")
    before = contents(model)
    # Python wraps a StopIteration that leaves a generator, so that it cannot pass for the end.
    with no_thread_left_over(), pytest.raises((kind, RuntimeError)) as caught:
        CALLS[call](model, [*NEW, "fatal", *NEW])
    assert error is (caught.value.__cause__ if kind is StopIteration else caught.value)
    assert contents(model) == before


@contextmanager
def ctrl_c_at(moment):
    """Python handles a signal when a function starts or a built-in returns. Count those."""

    def watch(frame, event, _):
        ours = frame.f_globals.get("__name__", "").startswith("fastvec")
        if ours and event in ("call", "c_return") and next(moments) == moment:
            raise KeyboardInterrupt

    moments = count()
    gc.disable()  # Finalizers swallow exceptions.
    sys.setprofile(watch)
    try:
        yield moments
    finally:
        sys.setprofile(None)
        gc.enable()


@pytest.mark.parametrize(("name", "call"), ALL_CASES)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_at_any_moment_leaves_the_old_model_or_the_whole_new_one(name, call):
    (before, result, after), model = expected(name, call), fitted(name)
    with ctrl_c_at(None) as moments:
        CALLS[call](model, NEW)
    last, interrupted = next(moments), 0
    # The model is replaced near the end, so look closer there.
    for moment in {*range(0, last, last // 5 + 1), *(max(last - 3**k, 0) for k in range(5))}:
        model = fitted(name)
        try:
            with ctrl_c_at(moment):
                CALLS[call](model, NEW)
        except KeyboardInterrupt:
            interrupted += 1
        assert contents(model) in (before, after)
    assert interrupted
    assert contents(CALLS[call](fitted(name), NEW)) == result


@pytest.fixture
def ctrl_c_is_heard():
    """A shell's background jobs start with it ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("ctrl_c_is_heard")
@pytest.mark.parametrize("copies", [1, 4], ids=["alone", "with helpers"])
@pytest.mark.parametrize(
    ("model", "word"),
    [
        (fastvec.CooccurrenceVectorizer(window=100_000), "{} "),
        (fastvec.HashingVectorizer(ngram_range=(1, 1000), n_features=8), "word{} "),
        (fastvec.HashingVectorizer(analyzer="char", ngram_range=(1, 1000), n_features=8), "{}"),
        (fastvec.HashingVectorizer(token_pattern=r"\w{2,500000}\b"), "{}"),
    ],
    ids=["windows", "word n-grams", "character n-grams", "scanner"],
)
def test_ctrl_c_stops_a_kernel_that_would_run_for_many_minutes(model, word, copies):
    def documents():
        yield from [(word * copies).format(*range(copies)) * (4_000_000 // copies**2)] * copies
        timer.start()

    timer = threading.Timer(0.15, _thread.interrupt_main)
    with no_thread_left_over(), pytest.raises(KeyboardInterrupt):
        model.fit_transform(documents())
    timer.join()
