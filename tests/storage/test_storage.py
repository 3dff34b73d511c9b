import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.feature_extraction import text as sklearn_text
from sklearn.pipeline import make_pipeline

import fastvec
from fastvec import (
    BM25Vectorizer,
    CooccurrenceVectorizer,
    CountVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
    Tokenizer,
    WordVectors,
    load,
    save,
)
from fastvec.storage import read_model, write_model
from fastvec.storage.archive import Archive, read_archive, write_archive

DOCUMENTS = ["the red fox met the hen", "a café, incomprehensibilities", "the hen and the red café"]
LEARNERS = [CountVectorizer, TfidfVectorizer, BM25Vectorizer, CooccurrenceVectorizer]
MODELS = {
    "count": lambda: CountVectorizer(ngram_range=(1, 2), min_df=2).partial_fit(DOCUMENTS),
    "hashing": lambda: HashingVectorizer(n_features=16, dtype=np.float32),
    "tfidf": lambda: TfidfVectorizer(tokenizer=Tokenizer(stop_words={"the"})).fit(DOCUMENTS),
    "bm25": lambda: BM25Vectorizer(k1=1.2).fit(DOCUMENTS),
    "cooccurrence": lambda: CooccurrenceVectorizer(2, (1, 0.5)).fit(DOCUMENTS),
    "vectors": lambda: WordVectors(2, min_count=1).fit(DOCUMENTS),
    "tokenizer": lambda: Tokenizer(strip_accents=True),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fastvec"


def saved(model, path):
    save(model, path)
    return path.read_bytes()


def reloaded(model, path):
    data = saved(model, path)
    twin = load(path)
    assert saved(twin, path) == data
    return twin


def assert_same_output(model, expected, tolerance=0):
    assert type(model) is type(expected)
    if isinstance(model, Tokenizer):
        assert list(map(model, DOCUMENTS)) == list(map(expected, DOCUMENTS))
        return
    ours, theirs = (sp.csr_array(m.transform(DOCUMENTS)).toarray() for m in (model, expected))
    np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=0)
    assert ours.dtype == theirs.dtype
    assert getattr(model, "vocabulary_", None) == getattr(expected, "vocabulary_", None)


@pytest.mark.parametrize("name", MODELS)
def test_each_estimator_survives_saving_and_pickling(name, path):
    model = MODELS[name]()
    before = saved(model, path)
    assert_same_output(reloaded(model, path), model)
    assert_same_output(pickle.loads(pickle.dumps(model)), model)
    assert saved(model, path) == before
    assert repr(reloaded(type(model)(), path)) == repr(type(model)())


@pytest.mark.parametrize("kind", LEARNERS)
@pytest.mark.parametrize("settings", [{}, {"max_features": 3}, {"vocabulary": ["red", "hen"]}])
def test_a_model_in_parts_has_the_same_bytes_in_any_order_and_continues(kind, settings, path):
    first = kind(**settings).partial_fit(DOCUMENTS[:2])
    second = kind(**settings).partial_fit(DOCUMENTS[1:2])
    second.merge(kind(**settings).partial_fit(DOCUMENTS[:1]))
    assert saved(first, path) == saved(second, path)
    assert_same_output(load(path).partial_fit(DOCUMENTS[2:]), kind(**settings).fit(DOCUMENTS))


@pytest.mark.parametrize("start", [[], DOCUMENTS[:1]])
def test_a_model_that_pruning_would_empty_is_saved(start, path):
    model = reloaded(TfidfVectorizer(min_df=2).partial_fit(start), path)
    expected = TfidfVectorizer(min_df=2).fit(start + DOCUMENTS)
    assert_same_output(model.partial_fit(DOCUMENTS), expected)


def test_edited_and_carried_models_are_saved_and_cannot_continue(path):
    edited = CountVectorizer().fit(DOCUMENTS)
    for term in ("", "\ud83d\ude00", "\0"):
        edited.vocabulary_[term] = len(edited.vocabulary_)
    carried = fastvec.from_sklearn(sklearn_text.TfidfVectorizer().fit(DOCUMENTS))
    for model, reason in ((edited, "edited"), (carried, "scikit-learn")):
        assert_same_output(twin := reloaded(model, path), model)
        with pytest.raises(ValueError, match=reason):
            twin.partial_fit(DOCUMENTS)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ngram_range", (1, 2)),
        ("stop_words", frozenset({"a", "b"})),
        ("stop_words", ["\ud83d\ude00", "a"]),
        ("vocabulary", {"a", "b"}),
        ("vocabulary", {"a": np.int64(1), "b": 0}),
        ("vocabulary", np.array(["b", "a"], object)),
        ("min_df", np.float64(0.1)),
        ("max_df", 1),
        ("lowercase", np.False_),
        *[("dtype", dtype) for dtype in (float, np.int8, np.dtype("float32"), "int32")],
    ],
)
def test_parameters_keep_their_types(name, value, path):
    back = getattr(reloaded(CountVectorizer(**{name: value}), path), name)
    assert type(back) is type(value)
    assert np.all(back == value)


def test_a_named_stop_list_is_saved_as_its_words(path, monkeypatch):
    monkeypatch.setattr(fastvec.tokenizer, "stop_list", lambda language: ["der", "und"])
    model = HashingVectorizer(tokenizer=Tokenizer(stop_words="german"))
    save(model, path)
    pickled = pickle.dumps(model)
    monkeypatch.setattr(fastvec.tokenizer, "stop_list", lambda language: ["hund"])
    for again in (load(path), pickle.loads(pickled)):
        assert again.build_analyzer()("der Hund und die Katze") == ["hund", "die", "katze"]


def test_attachments_come_back_and_load_passes_over_them(path):
    write_model(CountVectorizer().fit(["aa"]), path, {"ids": b"007", "none": b""})
    assert read_model(path).attachments == {"ids": b"007", "none": b""}
    assert load(path).vocabulary_ == {"aa": 0}


def test_a_random_state_goes_on_where_it_was(path):
    model = WordVectors(random_state=np.random.RandomState(3))
    assert reloaded(model, path).random_state.rand() == model.random_state.rand()


class Stemming(CountVectorizer):
    pass


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (Stemming(), "Stemming"),
        (make_pipeline(CountVectorizer()), "Pipeline"),
        (CountVectorizer(tokenizer=str.split), "tokenizer.*str.split"),
        (CountVectorizer(tokenizer=Tokenizer(stemmer=str.lower)), "stemmer.*str.lower"),
    ],
)
def test_code_is_refused_by_name_and_the_old_file_stays(model, name, path):
    before = saved(HashingVectorizer(), path)
    with pytest.raises(TypeError, match=f"{name}.*pickle"):
        save(model, path)
    assert path.read_bytes() == before


def test_any_cut_or_changed_byte_is_noticed(path):
    data = saved(TfidfVectorizer(token_pattern=r"\w+").fit(DOCUMENTS), path)
    for place in range(len(data)):
        path.write_bytes(data[:place])
        with pytest.raises(ValueError, match="truncated"):
            load(path)
        path.write_bytes(data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :])
        with pytest.raises(ValueError, match="newer" if 8 <= place < 12 else "Cannot load"):
            load(path)


@pytest.mark.parametrize(
    ("name", "array", "fault"),
    [
        ("vocabulary.text", np.frombuffer(b"aaaa", np.uint8), "the same"),
        ("vocabulary.text", np.frombuffer("aéb".encode(), np.uint8), "UTF-8"),
        ("vocabulary.lengths", np.array([2, 2**31], np.uint32), "add up"),
        ("vocabulary.counts", np.full((2, 2), 2**63, np.uint64), "contradict"),
        ("idf", np.ones(1), "shape"),
    ],
)
def test_wrong_content_under_a_right_checksum_is_refused(name, array, fault, path):
    save(TfidfVectorizer().fit(["aa bb"]), path)
    description, arrays, _ = read_archive(path)
    write_archive(path, Archive(description, arrays | {name: array}))
    with pytest.raises(ValueError, match=fault):
        load(path)


def test_a_pickle_is_smaller_than_scikit_learns():
    documents = [" ".join(f"w{number}" for number in range(5000))]
    ours, theirs = (m.CountVectorizer().fit(documents) for m in (fastvec, sklearn_text))
    assert ours.vocabulary_ == theirs.vocabulary_
    assert len(pickle.dumps(ours)) < len(pickle.dumps(theirs))
