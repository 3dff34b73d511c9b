"""The user's own Python steps in worker processes."""

import io
import multiprocessing
import os
import string
import threading
from itertools import count
from unittest import mock

import joblib
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from support import assert_identical, prose

import fastvec
from fastvec import CountVectorizer, HashingVectorizer, TfidfVectorizer, config_context
from fastvec._runtime import processes

pytestmark = pytest.mark.filterwarnings("ignore:The parameter")

HERE = str(os.getpid())


@pytest.fixture(autouse=True)
def two_processes():
    with config_context(num_processes=2):
        yield


def processes_of(documents):
    vectorizer = CountVectorizer(analyzer=lambda _: [str(os.getpid())])
    with mock.patch.object(processes, "_comparable", type):  # These results differ on purpose.
        return set(vectorizer.fit(documents).vocabulary_)


def assert_as_in_one_process(vectorizer, documents):
    found = vectorizer.fit_transform(documents())
    with config_context(num_processes=1):
        assert_identical(found, vectorizer.fit_transform(documents()))


def test_steps_run_in_workers_that_stay_warm():
    used = set().union(*(processes_of(prose(200)) for _ in range(4)))
    assert HERE not in used
    assert len(used) <= 2


def test_one_document_stays_in_this_process():
    assert processes_of(["aa"]) == {HERE}
    assert HashingVectorizer(analyzer=lambda text: [text]).transform([]).shape[0] == 0


@pytest.mark.parametrize("cls", [TfidfVectorizer, fastvec.CooccurrenceVectorizer])
@pytest.mark.parametrize("role", ["preprocessor", "tokenizer", "analyzer"])
def test_lambdas_give_the_same_rows_in_the_same_order(cls, role):
    size = 4
    step = (lambda t: t[size:]) if role == "preprocessor" else lambda t: iter(t[size:].split())
    documents = [*prose(1500), None, b"some bytes", float("nan"), ""]
    assert_as_in_one_process(cls(**{role: step}), lambda: iter(documents))


@pytest.mark.parametrize(
    "parameters",
    [
        {"strip_accents": "unicode", "tokenizer": lambda text: text.split()},
        {"preprocessor": fastvec.Cleaner(remove=["numbers"]), "tokenizer": lambda t: t.split()},
        {"preprocessor": lambda text: text[2:], "token_pattern": r"\w+|\S"},
        {
            "preprocessor": lambda text: text[2:],
            "tokenizer": fastvec.Tokenizer(r"\w+|\S", boundaries="."),
            "ngram_range": (1, 2),
        },
    ],
    ids=["folding", "Cleaner", "re", "Tokenizer"],
)
def test_our_own_steps_go_along_with_the_users(parameters):
    assert_as_in_one_process(CountVectorizer(**parameters), lambda: prose(50))


def test_a_subclass_that_wraps_the_analyzer_works_in_every_call():
    class Clipped(CountVectorizer):
        def build_analyzer(self):
            analyze = super().build_analyzer()
            return lambda text: [term[:2] for term in analyze(text)]

    vectorizer = Clipped().partial_fit(["red fox", "old fox"]).partial_fit(["hen", "fog"])
    assert vectorizer.transform(["fog fox", "red"]).toarray().tolist() == [
        [2, 0, 0, 0],
        [0, 0, 0, 1],
    ]
    assert_as_in_one_process(vectorizer, lambda: prose(50))


def test_a_function_from_a_notebook_can_be_redefined():
    cell = {"__name__": "__main__"}
    for size in (1, 2):
        exec(f"size = {size}\ndef cut(text): return [text[:size]]", cell)
        terms = CountVectorizer(analyzer=cell["cut"]).fit(["abc", "abd"]).vocabulary_
        assert list(terms) == ["ab"[:size]]


def test_a_large_callable_with_a_lock_takes_its_state_along():
    class Segmenter:
        def __init__(self):
            self.lock, self.words = threading.RLock(), {f"w{i}": i for i in range(30_000)}

        def cut(self, text):
            with self.lock:
                return [word for word in text.split() if word in self.words]

    segmenter = Segmenter()
    segmenter.words["cat"] = -1
    assert_as_in_one_process(CountVectorizer(tokenizer=segmenter.cut), lambda: prose(300))


@pytest.mark.parametrize("role", ["preprocessor", "analyzer"])
def test_a_change_to_a_module_that_workers_miss_is_an_error(role, monkeypatch):
    def step(text):
        text = text.strip(string.punctuation)
        return text if role == "preprocessor" else [text]

    monkeypatch.setattr(processes, "_FIRST_CHECKS_SECONDS", 60)
    vectorizer = CountVectorizer(**{role: step}).fit(["red", "fox"])
    monkeypatch.setattr(string, "punctuation", "x")
    with pytest.raises(RuntimeError, match="another result for document 2 in a worker"):
        vectorizer.fit(["old", "dog", "fox"])
    assert list(vectorizer.vocabulary_) == ["fox", "red"]


def test_a_callable_that_depends_on_earlier_calls_is_an_error(monkeypatch):
    class Numberer:
        calls = 0

        def __call__(self, text):
            self.calls += 1
            return [f"{text}{self.calls}"]

    def documents():
        yield from ["aa"] * 500
        numberer.calls = -1000  # In case one worker took every task.

    monkeypatch.setattr(processes, "_FIRST_CHECKS_SECONDS", 60)
    with pytest.raises(RuntimeError, match="set num_processes=1"):
        CountVectorizer(analyzer=(numberer := Numberer())).fit(documents())


def test_a_sample_from_all_through_the_corpus_is_repeated(monkeypatch):
    def analyze(text):
        repeated.append(int(text))
        return [text]

    repeated, ticks = [], count()
    # By this clock an item takes a millisecond here, and each task earns one item.
    monkeypatch.setattr(processes, "time", mock.Mock(perf_counter=lambda: next(ticks) / 1000))
    real = processes._Task.outcome
    monkeypatch.setattr(processes._Task, "outcome", lambda task: real(task)._replace(seconds=0.2))
    CountVectorizer(analyzer=analyze).fit(map(str, range(50_000)))
    assert repeated[:20] == list(range(20))
    assert max(repeated) > 40_000
    assert len(repeated) < 2500


def test_tokens_may_come_from_a_set():
    assert_as_in_one_process(CountVectorizer(analyzer=lambda t: set(t.split())), lambda: prose(50))


def test_nltk_gives_the_same_rows():
    tokenize = pytest.importorskip("nltk.tokenize").TreebankWordTokenizer().tokenize
    assert_as_in_one_process(CountVectorizer(tokenizer=tokenize), lambda: prose(100))


def test_documents_are_read_on_the_calling_thread():
    def files():
        for text in prose(300):
            threads.add(threading.get_ident())
            yield io.BufferedReader(io.BytesIO(text.encode()))  # It cannot be pickled.

    threads = set()
    assert_as_in_one_process(CountVectorizer(input="file", tokenizer=lambda t: t.split()), files)
    assert threads == {threading.get_ident()}


def test_a_call_that_finds_the_workers_busy_does_its_own_work():
    def documents():
        yield from prose(10)
        inner.update(processes_of(prose(10)))

    inner = set()
    assert HERE not in processes_of(documents())
    assert inner == {HERE}


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_nothing_multiplies_inside_a_grid_search(backend):
    def score(pipeline, *_):
        return float(set(pipeline[0].vocabulary_) == {str(os.getpid())})

    class Eager(CountVectorizer):
        def fit_transform(self, documents, y=None):
            with fastvec.config_context(num_processes=2):
                return super().fit_transform(documents)

    pipeline = make_pipeline(Eager(analyzer=lambda _: [str(os.getpid())]), DummyClassifier())
    grid = {"eager__binary": [True, False]}
    search = GridSearchCV(pipeline, grid, scoring=score, cv=2, n_jobs=2, refit=False)
    with joblib.parallel_config(backend):
        assert search.fit(prose(20), [0, 1] * 10).cv_results_["mean_test_score"].tolist() == [1, 1]


def test_the_first_error_arrives_with_its_documents_position():
    vectorizer = CountVectorizer(analyzer=lambda text: {"good": ["good"]}[text])
    with pytest.raises(KeyError, match="bad") as caught:
        vectorizer.fit(["good"] * 5000 + ["bad"] + ["worse"] * 5000)
    assert caught.value.__notes__ == ["This happened in document 5000."]


def test_an_error_that_cannot_be_pickled_still_arrives():
    class PickyError(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def fail(text):
        raise PickyError(text, "more")

    with pytest.raises(RuntimeError, match="PickyError: aa and more") as caught:
        CountVectorizer(analyzer=fail).fit(["aa", "bb"])
    assert caught.value.__notes__ == ["This happened in document 0."]


def test_what_cannot_be_pickled_is_explained():
    words = (word for word in ["aa"])
    with pytest.raises(TypeError, match=r"cannot be sent to worker processes.*generator"):
        CountVectorizer(analyzer=lambda _: words).fit(["aa", "bb"])
    with pytest.raises(TypeError, match="Documents 1 to 1 cannot be pickled"):
        CountVectorizer(analyzer=lambda item: item).fit([["aa"], words])


def test_a_killed_worker_is_an_error_and_the_next_call_works():
    vectorizer = CountVectorizer(analyzer=lambda text: os._exit(1) if text == "die" else [text])
    vectorizer.fit(["aa", "bb"])
    with pytest.raises(RuntimeError, match="A worker process ended"):
        vectorizer.fit(["cc"] * 100 + ["die"])
    assert vectorizer.transform(["bb", "aa"]).indices.tolist() == [1, 0]


def test_a_worker_that_is_killed_between_calls_is_replaced():
    victim = int(processes_of(prose(10)).pop())
    (worker,) = (child for child in multiprocessing.active_children() if child.pid == victim)
    worker.terminate()
    worker.join()
    assert HERE not in processes_of(prose(10))


def test_ctrl_c_ends_workers_that_would_run_for_ever():
    def documents():
        yield from ["aa", "bb", "cc"]
        raise KeyboardInterrupt

    warm = processes_of(prose(10))
    with pytest.raises(KeyboardInterrupt):
        CountVectorizer(analyzer=lambda _: threading.Event().wait()).fit(documents())
    assert not warm & {str(child.pid) for child in multiprocessing.active_children()}
