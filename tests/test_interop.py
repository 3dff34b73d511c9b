import pickle

import numpy as np
import pytest
from sklearn.feature_extraction import text as sklearn_text

import fastvec
from fastvec import from_sklearn

DOCUMENTS = ["The red fox met the hen", "a hen and an old dog", "the dog, the red red dog"]
UNSEEN = [*DOCUMENTS, "किताब red café", ""]


def assert_same_matrix(first, second):
    one, other = first.transform(UNSEEN), second.transform(UNSEEN)
    assert one.dtype == other.dtype
    np.testing.assert_allclose(one.toarray(), other.toarray(), rtol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("CountVectorizer", {"ngram_range": (1, 2), "max_features": 5}),
        ("CountVectorizer", {"vocabulary": ["red", "dog"], "binary": True}),
        ("HashingVectorizer", {"n_features": 32, "analyzer": "char"}),
        ("TfidfVectorizer", {"sublinear_tf": True, "dtype": np.float32}),
        ("TfidfVectorizer", {"use_idf": False, "norm": "l1", "stop_words": "english"}),
    ],
)
def test_a_carried_model_gives_the_same_matrix(name, settings):
    theirs = getattr(sklearn_text, name)(**settings).fit(DOCUMENTS)
    carried = from_sklearn(theirs)
    assert type(carried) is getattr(fastvec, name)
    assert_same_matrix(carried, theirs)
    assert_same_matrix(carried.to_sklearn(), theirs)
    ours = getattr(fastvec, name)(**settings).partial_fit(DOCUMENTS)
    exported = ours.to_sklearn()
    assert b"fastvec" not in pickle.dumps(exported)
    assert_same_matrix(exported, ours)


def test_a_change_that_waits_for_the_next_fit_still_waits():
    theirs = sklearn_text.TfidfVectorizer().fit(DOCUMENTS).set_params(norm=None)
    assert_same_matrix(from_sklearn(theirs), theirs)
    assert_same_matrix(from_sklearn(theirs).to_sklearn(), theirs)


def test_a_tokenizer_goes_with_its_model():
    ours = fastvec.TfidfVectorizer(tokenizer=fastvec.Tokenizer(stemmer="english")).fit(UNSEEN)
    assert_same_matrix(ours.to_sklearn(), ours)


class Stemming(fastvec.CountVectorizer):
    pass


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (fastvec.TfidfVectorizer(tf="frequency"), "tf='frequency'"),
        (fastvec.TfidfVectorizer(idf="ln"), "idf='ln'"),
        (fastvec.CountVectorizer(analyzer="tokens"), "tokens"),
        (fastvec.BM25Vectorizer(), "BM25Vectorizer"),
        (fastvec.CooccurrenceVectorizer(), "CooccurrenceVectorizer"),
        (Stemming(), "Stemming"),
    ],
)
def test_what_scikit_learn_cannot_express_is_refused_by_name(model, name):
    with pytest.raises((TypeError, ValueError), match=name):
        model.to_sklearn()


@pytest.mark.parametrize("kind", [fastvec.CountVectorizer, fastvec.TfidfVectorizer])
def test_the_export_runs_in_onnxruntime(kind):
    # It lags behind scikit-learn: 1.20 cannot be imported beside scikit-learn 1.10.
    onnxruntime = pytest.importorskip("onnxruntime")
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)
    ours = kind(ngram_range=(1, 2)).fit(DOCUMENTS)
    exported = ours.to_sklearn()
    graph = skl2onnx.to_onnx(
        exported,
        initial_types=[("text", skl2onnx.common.data_types.StringTensorType([None, 1]))],
        options={id(exported): {"locale": "C"}},  # Its default locale is often not installed.
    )
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    (result,) = session.run(None, {"text": np.array(DOCUMENTS, object)[:, None]})
    np.testing.assert_allclose(result, ours.transform(DOCUMENTS).toarray(), atol=1e-6)
