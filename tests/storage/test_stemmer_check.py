import pickle
from importlib import metadata

import pytest

import fastvec
from fastvec import BM25Vectorizer, HashingVectorizer, SearchIndex, Tokenizer, WordVectors
from fastvec._estimator import stemmer_check

Stemmer = pytest.importorskip("Stemmer")

DUTCH = ["De kinderen speelden gisteren in de tuinen", "Wij hebben mooie boeken gekocht en gelezen"]
MODELS = {
    "fit": lambda dutch: BM25Vectorizer(tokenizer=dutch).fit(DUTCH),
    "pairs": lambda dutch: BM25Vectorizer(tokenizer=dutch, ngram_range=(2, 2)).fit(DUTCH),
    "batches": lambda dutch: BM25Vectorizer(analyzer=dutch).partial_fit(DUTCH),
    "vectors": lambda dutch: WordVectors(2, min_count=1, tokenizer=dutch).fit(DUTCH),
    "index": lambda dutch: SearchIndex(BM25Vectorizer(tokenizer=dutch)).fit(DUTCH),
}


@pytest.fixture(params=["file", "pickle"])
def store(request, tmp_path):
    """Stores a model, and returns the call that loads it."""

    def in_file(model):
        fastvec.save(model, tmp_path / "model")
        return lambda: fastvec.load(tmp_path / "model")

    def in_pickle(model):
        data = pickle.dumps(model)
        return lambda: pickle.loads(data)

    return in_file if request.param == "file" else in_pickle


@pytest.mark.filterwarnings("ignore:This model was made with")
@pytest.mark.parametrize("name", MODELS)
def test_other_stems_are_an_error_that_names_both_versions(name, store, monkeypatch):
    if "dutch_porter" not in Stemmer.algorithms():
        pytest.skip("PyStemmer 3 has the Dutch stemmer of 2.2 under this name.")
    with monkeypatch.context() as older:
        make = Stemmer.Stemmer
        older.setattr(Stemmer, "Stemmer", lambda _, *rest: make("dutch_porter", *rest))
        older.setattr(stemmer_check, "_installed_version", lambda: "2.2.0.3")
        load = store(MODELS[name](Tokenizer(stemmer="dutch")))
    both = f"2.2.0.3, and {metadata.version('PyStemmer')} is installed, which gives other stems"
    with pytest.raises(ValueError, match=both):
        load()


@pytest.mark.parametrize("kind", [BM25Vectorizer, HashingVectorizer])
def test_another_version_alone_is_one_warning(kind, store, monkeypatch):
    model = kind(tokenizer=Tokenizer(stemmer="dutch")).fit(DUTCH)
    with monkeypatch.context() as older:
        older.setattr(stemmer_check, "_installed_version", lambda: "1.0")
        load = store(model)
    with pytest.warns(UserWarning, match=r"made with PyStemmer 1\.0, and") as warned:
        loaded = load()
    assert len(warned) == 1
    assert (loaded.transform(DUTCH) != model.transform(DUTCH)).nnz == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MODELS)
def test_the_same_stemmer_loads_in_silence(name, store):
    model = MODELS[name](Tokenizer(stemmer="dutch"))
    assert repr(store(model)()) == repr(model)
