import copy
import io
import pickle

import numpy as np
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from fastvec import CooccurrenceVectorizer, Tokenizer, WordVectors, ppmi, word_vectors

REVIEWS = [
    "This product is good and is affordable.",
    "This product is not good and affordable.",
    "This product is good and cheap.",
]
TOPICS = [[f"{topic}{number}" for number in range(20)] for topic in ("pet", "car", "tea")]
LABELS = np.arange(150) % 3
DOCUMENTS = [
    " ".join(np.random.default_rng(seed).choice(TOPICS[label], 12))
    for seed, label in enumerate(LABELS)
]


@pytest.fixture
def model():
    return WordVectors(10).fit(DOCUMENTS)


@pytest.mark.parametrize("power", [0, 0.5, 1])
@pytest.mark.parametrize("method", ["svd", "pca"])
@pytest.mark.parametrize("association", ["ppmi", "log", "count"])
def test_agrees_with_numpy_on_a_small_matrix(association, method, power):
    counting = {"window": 2, "weighting": "flat", "include_focus": True, "min_count": 1}
    counts = CooccurrenceVectorizer(**counting).fit_transform(REVIEWS).toarray()
    dense = {"ppmi": ppmi(counts).toarray(), "log": np.log1p(counts), "count": counts}[association]
    left, values, _ = np.linalg.svd(dense - dense.mean(axis=0) * (method == "pca"))
    left *= np.sign(left[abs(left).argmax(axis=0), range(8)])
    model = WordVectors(6, association=association, method=method, power=power, **counting)
    model.fit(REVIEWS)
    assert model.vectors_.dtype == np.float32
    np.testing.assert_allclose(model.vectors_, (left * values**power)[:, :6], atol=1e-5)
    np.testing.assert_allclose(model.singular_values_, values[:6], rtol=1e-5)
    shares = (left * values).var(axis=0)[:6] / dense.var(axis=0).sum()
    np.testing.assert_allclose(model.explained_variance_ratio_, shares, atol=1e-6)


def test_pca_at_power_one_is_scikit_learns():
    counts = np.random.default_rng(0).poisson(0.3, (300, 300))
    model = WordVectors(20, association="count", method="pca", power=1)
    model.fit_matrix(counts, map(str, range(300)))
    pca = PCA(20, svd_solver="full")
    np.testing.assert_allclose(abs(model.vectors_), abs(pca.fit_transform(counts)), atol=1e-4)
    np.testing.assert_allclose(model.explained_variance_ratio_, pca.explained_variance_ratio_, 1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"window": 2, "weighting": "linear", "direction": "left"},
        {"stop_words": ["pet1"], "close_gaps": True, "max_features": 30},
        {"vocabulary": TOPICS[1], "include_focus": True},
        {"token_pattern": r"[a-z]+\d"},
    ],
)
def test_fitting_documents_is_fitting_their_matrix(options):
    counter = CooccurrenceVectorizer(**{"weighting": "harmonic", "min_count": 5} | options)
    counts, fitted = counter.fit_transform(DOCUMENTS), WordVectors(5, **options).fit(DOCUMENTS)
    np.testing.assert_array_equal(fitted.frequencies_, counter.term_counts_)
    for words in (counter.get_feature_names_out(), dict(reversed(counter.vocabulary_.items()))):
        from_matrix = WordVectors(5).fit_matrix(counts, words)
        np.testing.assert_array_equal(from_matrix.vectors_, fitted.vectors_)
        assert from_matrix.vocabulary_ == fitted.vocabulary_ == counter.vocabulary_


@pytest.mark.parametrize("integer", [np.int8, np.uint64])
def test_n_components_may_be_a_numpy_integer(integer):
    counts, words = np.random.default_rng(0).poisson(1, (200, 200)), list(map(str, range(200)))
    ours, expected = (WordVectors(n).fit_matrix(counts, words) for n in (integer(127), 127))
    np.testing.assert_array_equal(ours.vectors_, expected.vectors_)


def test_the_seed_decides_the_randomized_solver():
    counts = np.random.default_rng(0).poisson(0.01, (1100, 1100))
    first, again, other = (
        WordVectors(4, **seed).fit_matrix(counts, map(str, range(1100))).vectors_
        for seed in ({}, {}, {"random_state": 1})
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_words_of_one_topic_are_nearest():
    model = WordVectors(3).fit(DOCUMENTS)
    assert {word for word, _ in model.most_similar("pet0", topn=19)} == set(TOPICS[0][1:])


@pytest.mark.parametrize(
    ("positive", "negative", "topn"),
    [("pet1", [], 10), (["pet1", "car2"], "pet3", 5), ([], ["tea0"], 3), ("tea4", [], 1000)],
)
def test_neighbours_and_analogies_are_gensims(model, positive, negative, topn):
    keyed = pytest.importorskip("gensim.models").KeyedVectors(10)
    keyed.add_vectors(list(model.words_), model.vectors_)
    expected = keyed.most_similar(positive, negative, topn=topn)
    actual = model.most_similar(positive, negative, topn=topn)
    scores = [score for _, score in actual]
    assert scores == sorted(scores, reverse=True)
    assert scores == pytest.approx([score for _, score in expected], abs=1e-5)
    # Words of other topics tie at zero, so which of them make the cut is down to rounding.
    everyone = dict(keyed.most_similar(positive, negative, topn=len(keyed)))
    assert scores == pytest.approx([everyone[word] for word, _ in actual], abs=1e-5)
    assert model.similarity("pet1", "pet2") == pytest.approx(keyed.similarity("pet1", "pet2"), 1e-5)


def test_lookups_are_copies(model):
    row = model.vocabulary_["car3"]
    np.testing.assert_array_equal(model["car3"], model.vectors_[row])
    np.testing.assert_array_equal(model[["pet0", "car3"]][1], model.vectors_[row])
    model["car3"][:] = 0
    assert model["car3"].any()


def test_an_unknown_word_is_named(model):
    assert "pet1" in model
    assert "Pet1" not in model
    for ask in (model.__getitem__, model.most_similar, lambda word: model.similarity("pet2", word)):
        with pytest.raises(KeyError, match=r"'Pet1' is not in the vocabulary. Did you mean 'pet1'"):
            ask("Pet1")


def test_a_word_with_no_context_is_like_no_other():
    model = WordVectors(2, min_count=1).fit([*REVIEWS, "alone"])
    assert model.similarity("alone", "good") == 0
    assert dict(model.most_similar("good"))["alone"] == 0
    for positive in ("alone", []):
        with pytest.raises(ValueError, match="no direction"):
            model.most_similar(positive)


def test_a_document_is_the_mean_of_its_known_words(model):
    result = model.transform(["PET1 zzz pet1, car2", "zzz", "", "tea3"])
    expected = [model["pet1", "pet1", "car2"].mean(axis=0), [0] * 10, [0] * 10, model["tea3"]]
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, expected, atol=1e-6)


def test_missing_and_no_documents(model):
    assert not model.transform([None, float("nan")]).any()
    assert model.transform([]).shape == (0, 10)


def test_transform_keeps_one_letter_words_and_follows_set_params():
    model = WordVectors(2, min_count=1).fit(["a cat", "a dog", "I ran"])
    np.testing.assert_array_equal(model.transform(["A"])[0], model["a"])
    assert not model.set_params(lowercase=False).transform(["A"]).any()


@pytest.mark.parametrize(
    ("options", "prepare"),
    [({}, str), ({"input": "file"}, io.StringIO), ({"analyzer": "tokens"}, str.split)],
)
def test_fit_transform_takes_what_can_be_read_only_once(model, options, prepare):
    result = WordVectors(10, **options).fit_transform(map(prepare, DOCUMENTS))
    np.testing.assert_array_equal(result, model.transform(DOCUMENTS))


@pytest.mark.parametrize("container", [list, iter])
@pytest.mark.parametrize("analyzer", ["tokens", list])
def test_fit_transform_takes_documents_that_are_iterators(model, analyzer, container):
    documents = container([iter(document.split()) for document in DOCUMENTS])
    result = WordVectors(10, analyzer=analyzer).fit_transform(documents)
    np.testing.assert_array_equal(result, model.transform(DOCUMENTS))


def test_fit_transform_takes_an_arrow_stream(model):
    stream = pa.table({"text": DOCUMENTS}).to_reader(max_chunksize=40)
    np.testing.assert_array_equal(WordVectors(10).fit_transform(stream), model.transform(DOCUMENTS))


def test_a_tokenizer_serves_both_fit_and_transform():
    tokenizer = Tokenizer(stemmer="english", stop_words=["the"])
    model = WordVectors(2, min_count=1, tokenizer=tokenizer).fit(["the cats ran", "dogs barked"])
    assert list(model.words_) == ["bark", "cat", "dog", "ran"]
    np.testing.assert_array_equal(model.transform(["The barking"])[0], model["bark"])


def test_works_in_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(WordVectors(), LogisticRegression())
    search = GridSearchCV(pipeline, {"wordvectors__n_components": [3, 6]}, cv=2)
    assert search.fit(DOCUMENTS, LABELS).best_score_ == 1


def test_pandas_output_names_the_components():
    frame = WordVectors(2).set_output(transform="pandas").fit_transform(DOCUMENTS)
    assert list(frame.columns) == ["wordvectors0", "wordvectors1"]


def test_pickle_keeps_the_fit_and_clone_drops_it(model):
    size, expected = len(pickle.dumps(model)), model.transform(DOCUMENTS)
    assert "pet1" in model
    assert len(pickle.dumps(model)) == size
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).transform(DOCUMENTS), expected)
    assert clone(model).get_params() == model.get_params()
    assert not hasattr(clone(model), "vectors_")


def test_a_new_fit_forgets_the_old_words(model):
    assert model.transform(["pet1"]).any()
    assert "pet1" in model
    model.set_params(n_components=2, min_count=1).fit(REVIEWS)
    assert "pet1" not in model
    assert model.transform(["pet1", "good"]).any(axis=1).tolist() == [False, True]


@pytest.mark.parametrize(
    ("method", "step"), [("fit", "decompose"), ("fit_transform", "weighted_means")]
)
def test_an_interrupted_fit_leaves_the_last_one(model, monkeypatch, method, step):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    before = pickle.dumps(model)
    monkeypatch.setattr(word_vectors, step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        getattr(model, method)(DOCUMENTS[::3])
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model["a"],
        lambda model: "a" in model,
        len,
        lambda model: model.most_similar("a"),
        lambda model: model.transform(["a"]),
        lambda model: model.save_word2vec("unwritten"),
        lambda model: model.get_feature_names_out(),
    ],
)
def test_must_be_fitted_first(use):
    with pytest.raises(NotFittedError):
        use(WordVectors())


def test_a_small_vocabulary_is_told_what_would_fit():
    with pytest.raises(ValueError, match="n_components=8 or fewer"):
        WordVectors(min_count=1).fit(REVIEWS)
    assert WordVectors(8, min_count=1).fit(REVIEWS).vectors_.shape == (8, 8)


def test_weights_that_make_negative_counts_are_an_error():
    with pytest.raises(ValueError, match="negative"):
        WordVectors(2, window=2, weighting=[1, -1]).fit(DOCUMENTS)


def test_words_that_never_meet_are_an_error():
    with pytest.raises(ValueError, match="no two words occur together"):
        WordVectors(2, min_count=1).fit(["one", "word", "each"])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_components", 0),
        ("n_components", 2.5),
        ("association", "pmi"),
        ("method", "nmf"),
        ("power", -1),
        ("power", float("nan")),
        ("window", 0),
    ],
)
def test_names_a_bad_parameter(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        WordVectors(**{"n_components": 2, name: value}).fit(DOCUMENTS)


@pytest.mark.parametrize(
    ("matrix", "words", "message"),
    [
        (np.eye(3), ["a", "b"], "each of the 2 words"),
        (np.ones((2, 3)), ["a", "b"], "shape"),
        (-np.eye(2), ["a", "b"], "negative"),
        (np.eye(2), ["a", "a"], "Duplicate"),
        (np.eye(2), "ab", "word of each row"),
        (np.eye(2), CooccurrenceVectorizer(), "get_feature_names_out"),
    ],
)
def test_refuses_a_matrix_and_words_that_do_not_match(matrix, words, message):
    with pytest.raises((ValueError, TypeError), match=message):
        WordVectors(1).fit_matrix(matrix, words)


def test_a_model_has_the_length_and_words_of_a_mapping(model):
    assert (len(model), list(model)) == (60, sorted(word for topic in TOPICS for word in topic))
    assert WordVectors()
    search = GridSearchCV(
        make_pipeline(model, LogisticRegression()), {"wordvectors": [model, WordVectors(3)]}, cv=2
    )
    assert search.fit(DOCUMENTS, LABELS).best_score_ == 1


@pytest.mark.parametrize("form", [np.array, list, np.atleast_2d, lambda vector: [3 * vector]])
def test_a_query_may_be_a_vector(model, form):
    vector = model["pet1"] - model["car2"]
    cosines = model.vectors_ @ vector / np.linalg.norm(model.vectors_, axis=1)
    expected = dict(zip(model, cosines / np.linalg.norm(vector), strict=True))
    assert dict(model.most_similar(form(vector), topn=60)) == pytest.approx(expected, abs=1e-5)


def test_words_and_vectors_mix_and_only_words_are_left_out(model):
    by_name = model.most_similar(["pet1", "pet2"], "car2", topn=60)
    mixed = model.most_similar(["pet1", model["pet2"]], model["car2"], topn=60)
    assert [pair for pair in mixed if pair[0] not in ("pet2", "car2")] == by_name
    assert len(mixed) == 59


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("pet1", 3), TypeError, "pass topn=3"),
        ((["pet1"], np.int64(3)), TypeError, "pass topn=3"),
        ((3,), ValueError, "a word, or a vector of 10"),
        ((["pet1", None],), ValueError, "a word, or a vector of 10"),
        ((np.ones(9),), ValueError, "a vector of 10"),
        ((np.full(10, np.nan),), ValueError, "finite"),
    ],
)
def test_a_bad_query_is_explained(model, arguments, error, message):
    with pytest.raises(error, match=message):
        model.most_similar(*arguments)


def test_words_and_vectors_may_be_replaced(model):
    assert model.transform(["pet1"]).any()
    model.words_, model.vectors_ = model.words_[:2], np.eye(2, dtype=np.float32)
    assert model.transform(["pet1", "car1"]).tolist() == [[0, 0], [0, 1]]
    assert model.most_similar("car0") == [("car1", 0)]


def test_text_that_reads_the_same_gives_the_same_word():
    documents = ["caf\u00e9 noir", "cafe\u0301 au lait"]
    model = WordVectors(2, min_count=1).fit(documents)
    assert list(model) == ["au", "caf\u00e9", "lait", "noir"]
    np.testing.assert_array_equal(model.transform(["cafe\u0301"])[0], model["caf\u00e9"])
    with pytest.raises(KeyError, match="Did you mean 'caf\u00e9'"):
        model["cafe\u0301"]
    assert len(model.set_params(normalize=None).fit(documents)) == 5


def test_a_tokenizer_keeps_one_letter_words_in_fit_and_transform():
    model = WordVectors(2, min_count=1, tokenizer=Tokenizer()).fit(["a cat", "a dog", "I ran"])
    np.testing.assert_array_equal(model.transform(["A"])[0], model["a"])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("vectors_", lambda vectors: vectors.astype(np.float64) / 3),
        ("vectors_", lambda vectors: vectors[:2]),
        ("words_", lambda words: words[[0, 0, 1]]),
        ("frequencies_", lambda counts: counts[:1]),
    ],
)
def test_a_copy_keeps_assigned_attributes_as_they_are(duplicate, name, edit):
    model = WordVectors(2, min_count=1).fit(["red fox", "old fox"])
    setattr(model, name, assigned := edit(getattr(model, name)))
    np.testing.assert_array_equal(getattr(duplicate(model), name), assigned, strict=True)
