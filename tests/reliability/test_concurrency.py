import os
import pickle
import signal
import subprocess
import sys
import sysconfig
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from calls import ALL_CASES, CALLS, MODELS, NEW, OLD, contents, expected, fitted
from sklearn.base import clone
from support import assert_well_formed

import fastvec
from fastvec._runtime.threads import ThreadPool

PATIENCE = 60  # Seconds. Only a failing test waits this long.


@pytest.fixture(autouse=True)
def threads_that_switch_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with fastvec.config_context(num_threads=3):
        yield
    sys.setswitchinterval(interval)


def together(*calls):
    start = threading.Barrier(len(calls), timeout=PATIENCE)
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: (start.wait(), call())[1], calls))


def beside(meddle, call, times):
    """The results of `call`, made while another thread does `meddle` over and over."""

    def keep_meddling():
        while not done.is_set():
            meddle()

    def keep_calling():
        try:
            with fastvec.config_context(num_threads=3):
                return [call() for _ in range(times)]
        finally:
            done.set()

    done = threading.Event()
    return together(keep_meddling, keep_calling)[1]


def new_strings(documents):
    """Copies that nothing else keeps alive."""
    return [document.encode().decode() for document in documents]


def test_a_list_that_is_emptied_during_the_call_gives_the_rows_that_were_read():
    def emptying(text):
        if len(seen) == 1000:
            documents.clear()
        seen.append(None)
        return text

    documents, seen = new_strings(NEW), []
    matrix = fastvec.HashingVectorizer(preprocessor=emptying).transform(documents)
    assert contents(matrix) == contents(
        fastvec.HashingVectorizer(lowercase=False).transform(NEW[:1001])
    )


@pytest.mark.parametrize("container", [list, partial(np.array, dtype=object), np.array])
def test_documents_may_be_replaced_during_the_call(container):
    def replace():
        if container is list:
            documents.clear()
        documents[:] = new_strings(NEW)

    if container is not list and sysconfig.get_config_var("Py_GIL_DISABLED"):
        pytest.skip("NumPy does not lock an array")
    documents, model = container(NEW), fitted("count")
    for matrix in beside(replace, lambda: model.transform(documents), 3):
        assert_well_formed(matrix)
        assert contents(matrix) == contents(model.transform(NEW[: matrix.shape[0]]))


def test_a_list_of_tokens_may_change_during_the_call():
    def replace():
        tokens.clear()
        tokens.extend(new_strings(words))

    # Each new page of characters runs Python code in the middle of the list.
    words = [f"{chr(code)}word" for code in range(0x4E00, 0x9000, 64)]
    tokens, model = [], fastvec.CountVectorizer(analyzer="tokens", strip_accents="unicode")
    for terms in beside(replace, lambda: model.fit([words[:1], *[tokens] * 50]).vocabulary_, 5):
        assert set(terms) <= set(words)


@pytest.mark.parametrize("name", MODELS)
def test_threads_share_a_model_from_its_first_use(name):
    def serve(documents):
        return [contents(model.transform(documents)) for _ in range(3)]

    batches = [NEW[:400], NEW[:1], NEW[1:9], OLD]
    model = fitted(name)
    results = together(*(partial(serve, batch) for batch in batches))
    assert results == [serve(batch) for batch in batches]


@pytest.mark.parametrize("name", ["tfidf", "bm25", "cooccurrence", "vectors"])
def test_beside_fit_other_calls_see_the_old_model_or_the_new_one(name):
    def use():
        return [contents(m.transform(OLD[:9])) for m in (model, pickle.loads(pickle.dumps(model)))]

    model, corpora = fitted(name), (OLD, NEW[:60])
    either = [contents(clone(model).fit(corpus).transform(OLD[:9])) for corpus in corpora]
    for results in beside(lambda: [model.fit(corpus) for corpus in corpora], use, 30):
        assert all(result in either for result in results)


@pytest.mark.parametrize("name", MODELS)
def test_a_transform_keeps_to_the_model_that_it_began_with(name):
    def documents():
        yield from OLD
        model.fit(NEW[:200])
        yield from OLD

    model = fitted(name)
    assert contents(model.transform(documents())) == contents(fitted(name).transform(OLD * 2))


@pytest.mark.parametrize("name", ["tfidf", "cooccurrence"])
@pytest.mark.parametrize("earlier", [[], OLD], ids=["new", "fitted"])
def test_threads_may_share_partial_fit_and_use_the_model_meanwhile(name, earlier):
    def learn(documents):
        for start in range(0, len(documents), 50):
            model.partial_fit(documents[start : start + 50])
            assert_well_formed(pickle.loads(pickle.dumps(model)).transform(OLD[:9]))
            assert_well_formed(model.transform(OLD[:9]))

    model = fitted(name) if earlier else clone(MODELS[name])
    together(*(partial(learn, NEW[start::4]) for start in range(4)))
    assert contents(model) == contents(clone(model).fit(earlier + NEW))


@pytest.mark.parametrize("name", ["tfidf", "cooccurrence"])
def test_threads_may_merge_into_one_model(name):
    model = fitted(name)
    others = [clone(model).fit(NEW[start::6]) for start in range(6)]
    together(*(partial(model.merge, other) for other in others))
    assert contents(model) == contents(clone(model).fit(OLD + NEW))


@pytest.mark.parametrize("call", ["partial_fit", "merge"])
def test_beside_learning_other_calls_see_the_model_after_some_whole_call(call):
    def learn(model):
        for start in range(0, 600, 40):
            CALLS[call](model, NEW[start : start + 40])
            yield

    def use():
        return [contents(m.transform(OLD[:9])) for m in (model, pickle.loads(pickle.dumps(model)))]

    model = fitted("tfidf")
    stages = [use()[0], *(use()[0] for _ in learn(model))]
    model = fitted("tfidf")
    steps = learn(model)
    for results in beside(lambda: next(steps, None), use, 20):
        assert all(result in stages for result in results)


def test_of_two_fits_the_last_to_finish_wins():
    def slow():
        yield from OLD
        together(partial(model.fit, NEW))
        yield from OLD

    model = fitted("tfidf")
    assert contents(model.fit(slow())) == contents(clone(model).fit(OLD * 2))


def test_transforms_of_one_model_run_at_once():
    def documents():
        yield from NEW
        midway.wait()
        yield from OLD

    model, midway = fitted("tfidf"), threading.Barrier(3, timeout=PATIENCE)
    results = together(*(partial(model.transform, documents()) for _ in range(3)))
    assert contents(results) == [contents(model.transform(NEW + OLD))] * 3


def test_beside_fit_an_index_and_its_pickle_are_the_old_one_or_the_new_one():
    def use():
        return [i.search("fox").other.tolist() for i in (index, pickle.loads(pickle.dumps(index)))]

    # "fox" is document 0 of both, in another column.
    corpora, index = (["fox", "ant"], ["fox", "yak"]), fastvec.SearchIndex().fit(["fox"])
    assert beside(lambda: [index.fit(c) for c in corpora], use, 200) == [[[0], [0]]] * 200


def test_vocabulary_may_be_edited_beside_transform_and_pickling():
    def edit():
        model.vocabulary_["extra"] = width
        del model.vocabulary_["extra"]

    def use():
        return pickle.loads(pickle.dumps(model)).transform(OLD), model.transform(OLD)

    model = fastvec.CountVectorizer().fit(OLD)
    (_, width), plain = (matrix := model.transform(OLD)).shape, contents(matrix)
    for matrices in beside(edit, use, 30):
        assert [contents(matrix[:, :width]) for matrix in matrices] == [plain, plain]
    assert contents(model.transform(OLD)) == plain


def passes_in_child(check):
    if not (child := os.fork()):
        signal.alarm(PATIENCE)
        try:
            check()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="fork is missing or unsafe elsewhere")
@pytest.mark.filterwarnings("ignore:.*fork")
class TestAfterFork:
    def test_every_call_works(self):
        def check():
            for (name, call), (_, result, _) in results.items():
                assert contents(CALLS[call](fitted(name), NEW)) == result

        results = {case: expected(*case) for case in ALL_CASES}
        assert passes_in_child(check)

    def test_a_model_works_though_another_thread_was_using_it(self):
        def check():
            assert contents(model.transform(NEW)) == result

        model = fitted("count")
        result = contents(model.transform(NEW))
        assert all(beside(check, partial(passes_in_child, check), 3))

    def test_a_call_that_had_begun_ends_and_does_not_hang(self):
        def finish():
            with suppress(RuntimeError):
                list(batches)

        batches = fitted("hashing").transform_batches(NEW * 15)
        first = next(batches)
        assert passes_in_child(finish)
        assert first.shape[0] + sum(batch.shape[0] for batch in batches) == 15 * len(NEW)

    def test_a_finished_task_is_not_handed_on_either(self):
        """Whatever takes its result could wait for a lock that a lost thread holds."""

        def take():
            with pytest.raises(RuntimeError, match="before fork"):
                next(results)

        both = threading.Barrier(2, timeout=PATIENCE)
        with fastvec.config_context(num_threads=2), ThreadPool() as pool:
            results = pool.map(lambda _: both.wait(), range(2))
            next(results)
            while pool._unfinished:
                time.sleep(0.001)
            assert passes_in_child(take)


def test_python_exits_with_a_call_unfinished():
    code = (
        "import fastvec; fastvec.set_config(num_threads=3); text = str(list(range(999)));"
        "batches = fastvec.HashingVectorizer().transform_batches([text] * 9999); next(batches)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=PATIENCE)
