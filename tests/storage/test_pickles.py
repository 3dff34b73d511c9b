"""Pickles and files of every release open, and today's pickles name nothing private."""

import io
import json
import pickle
import subprocess
import sys
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from specimens import DOCUMENTS, results, specimens

import fastvec
from fastvec import CountVectorizer, TfidfVectorizer, Tokenizer, WordVectors

pytest.importorskip("Stemmer")

HERE = Path(__file__).parent
OLD_FILES = sorted(file for file in HERE.glob("version_*/*") if file.suffix != ".json")
LOADERS = {
    ".fastvec": fastvec.load,
    ".joblib": joblib.load,
    ".pickle": lambda file: pickle.loads(file.read_bytes()),
}
MODELS = dict(specimens())


def skip_without_numpy_core():
    if find_spec("numpy._core") is None:
        pytest.skip("NumPy 1.26.0 cannot read the arrays that NumPy 2 pickled.")


def assert_same_results(found, expected):
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        if name in ("rows", "continued", "scores") and isinstance(value, list):
            np.testing.assert_allclose(found[name], value, rtol=1e-6, atol=1e-7, err_msg=name)
        else:
            assert found[name] == value, name


@pytest.mark.filterwarnings("ignore:Trying to unpickle", "ignore:This model was made with")
@pytest.mark.parametrize("file", OLD_FILES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_an_old_model_gives_what_it_gave(file):
    if file.suffix != ".fastvec":
        skip_without_numpy_core()
    gave = json.loads((file.parent / "results.json").read_text())[file.stem]
    model = LOADERS[file.suffix](file)
    again = pickle.loads(pickle.dumps(model))
    assert_same_results(results(model), gave)
    assert_same_results(results(again), gave)


@pytest.mark.parametrize(
    ("module", "name"), [("pickle", "exported.pickle"), ("joblib", "tfidf.joblib")]
)
def test_an_old_pickle_opens_in_a_process_that_has_imported_nothing(module, name):
    skip_without_numpy_core()
    code = f"import sys, {module}; print({module}.load(open(sys.argv[1], 'rb')).vocabulary_['hen'])"
    command = [sys.executable, "-c", code, HERE / "version_1" / name]
    column = int(subprocess.run(command, capture_output=True, check=True).stdout)
    gave = json.loads((HERE / "version_1" / "results.json").read_text())[Path(name).stem]
    assert gave["terms"][column] == "hen"


class WithFlag(fastvec.BM25Vectorizer):
    normalize = "l2"


class WithMethod(fastvec.BM25Vectorizer):
    def normalize(self, text):
        return text


class _AsSubclass(pickle.Unpickler):
    def find_class(self, module, name):
        return self.subclass if name == "BM25Vectorizer" else super().find_class(module, name)


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
@pytest.mark.parametrize("subclass", [WithFlag, WithMethod])
def test_an_old_subclass_keeps_its_own_use_of_a_new_parameters_name(subclass):
    skip_without_numpy_core()
    data = (HERE / "version_1" / "bm25.pickle").read_bytes()
    unpickler = _AsSubclass(io.BytesIO(data))
    unpickler.subclass = subclass
    model = unpickler.load()
    assert "normalize" not in vars(model)
    assert (model.transform(DOCUMENTS) != pickle.loads(data).transform(DOCUMENTS)).nnz == 0


def test_the_inner_transformer_pickles_on_its_own():
    skip_without_numpy_core()
    model = TfidfVectorizer().fit(["aa bb", "aa"])
    old = pickle.loads((HERE / "transformer_of_version_1.pickle").read_bytes())
    new = pickle.dumps(model._tfidf)
    assert b"fastvec" not in new
    assert old.idf_ == pytest.approx(model.idf_)
    assert pickle.loads(new).idf_.tolist() == model.idf_.tolist()


class PublicUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        found = super().find_class(module, name)
        if module.startswith("fastvec"):
            assert name in fastvec.__all__
            assert "._" not in module
        return found


@pytest.mark.parametrize("name", MODELS)
def test_a_pickle_names_only_public_classes(name):
    model = MODELS[name]
    expected = results(deepcopy(model))
    for protocol in (0, pickle.HIGHEST_PROTOCOL):
        again = PublicUnpickler(io.BytesIO(pickle.dumps(model, protocol))).load()
        assert repr(again) == repr(model)
        assert_same_results(results(again), expected)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "count_callable"])
def test_skops_makes_a_round_trip(name):
    skops = pytest.importorskip("skops.io")
    data = skops.dumps(MODELS[name])
    untrusted = skops.get_untrusted_types(data=data)
    assert not [kind for kind in untrusted if "._" in kind]
    again = skops.loads(data, trusted=untrusted)
    assert_same_results(results(again), results(deepcopy(MODELS[name])))


def test_another_models_vocabulary_is_stored_as_a_plain_dict():
    skops = pytest.importorskip("skops.io")
    terms = CountVectorizer().fit(DOCUMENTS).vocabulary_
    data = skops.dumps(TfidfVectorizer(vocabulary=terms).fit(DOCUMENTS))
    assert skops.loads(data, trusted=[TfidfVectorizer]).vocabulary == terms


def test_skops_carries_a_classifier():
    skops = pytest.importorskip("skops.io")
    steps = TfidfVectorizer(tokenizer=Tokenizer(stemmer="english")), RidgeClassifier()
    pipeline = make_pipeline(*steps).fit(DOCUMENTS, [0, 1, 2])
    again = skops.loads(skops.dumps(pipeline), trusted=[TfidfVectorizer, Tokenizer])
    assert (again.decision_function(DOCUMENTS) == pipeline.decision_function(DOCUMENTS)).all()


class OwnSetter:
    def __setstate__(self, state):
        self.__dict__.update(state)


class OwnGetter:
    def __getstate__(self):
        return self.__dict__.copy()


class SetsItsState(OwnSetter, TfidfVectorizer):
    pass


class SetsItsVectors(OwnSetter, WordVectors):
    pass


class GetsItsState(OwnGetter, TfidfVectorizer):
    pass


class DoesBoth(OwnGetter, OwnSetter, TfidfVectorizer):
    pass


class UsesItsMethod(CountVectorizer):
    def __init__(self):
        super().__init__(tokenizer=self.cut)
        self.separator = " "
        # Names that a subclass is likely to pick.
        self._cache = self._state = self._model = self._settings = self.normalize = "mine"

    def cut(self, text):
        return text.split(self.separator)


@pytest.mark.parametrize(
    "model",
    [SetsItsState(), GetsItsState(), DoesBoth(), SetsItsVectors(2, min_count=1), UsesItsMethod()],
    ids=lambda model: type(model).__name__,
)
def test_a_subclass_pickles_whole(model):
    model = clone(model).fit(DOCUMENTS)
    model.note = "mine"
    model.transform(DOCUMENTS)
    again = pickle.loads(pickle.dumps(model))
    assert again.note == "mine"
    assert_same_results(results(again), results(model))


def test_a_model_in_the_middle_of_an_edit_pickles_but_is_not_saved(tmp_path):
    model = TfidfVectorizer().fit(["aa bb"])
    model.vocabulary_["cc"] = 7
    with pytest.raises(ValueError, match="'cc' has 7"):
        fastvec.save(model, tmp_path / "model")
    again = pickle.loads(pickle.dumps(model))
    again.vocabulary_["cc"] = 2
    with pytest.raises(ValueError, match="idf length"):
        fastvec.save(again, tmp_path / "model")
    again = pickle.loads(pickle.dumps(again))
    again.idf_ = [1, 1, 1]
    assert again.transform(["cc"]).toarray().tolist() == [[0, 0, 1]]


def test_a_pickle_of_a_newer_format_is_refused():
    state = CountVectorizer().__getstate__()
    state["_fastvec"]["version"] += 1
    with pytest.raises(ValueError, match=r"Cannot load the CountVectorizer.*Upgrade fastvec"):
        CountVectorizer().__setstate__(state)


def test_yaml_takes_plain_copies_of_the_vocabulary_and_the_pattern():
    yaml = pytest.importorskip("yaml")
    model = CountVectorizer().fit(DOCUMENTS)
    text = yaml.safe_dump([dict(model.vocabulary_), str(model.token_pattern)])
    assert yaml.safe_load(text) == [model.vocabulary_, model.token_pattern]


def test_a_model_of_version_1_that_holds_an_analyzer_of_tokens_opens():
    """The analyzer has `ngram_range=(1, 2)` and the stop word "the"."""
    skip_without_numpy_core()
    model = pickle.loads((HERE / "token_analyzer_of_version_1.pickle").read_bytes())
    assert model.get_feature_names_out().tolist() == ["fox", "old", "old fox", "red", "red fox"]
    assert model.transform([["Red", "the", "fox", "fox"]]).toarray().tolist() == [[2, 0, 0, 1, 1]]
