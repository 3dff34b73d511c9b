"""Small models of every class and state, and what they do.

`python specimens.py FOLDER` pickles and saves them, with their results, under whichever release of
fastvec is installed. The folders `version_1` and `version_2` were made so, and are never remade.
"""

import json
import pickle
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np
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
)

# They have a one-letter word, two spellings of an accent, and a mark that came with Unicode 16.
DOCUMENTS = [
    "The red fox met a hen. Running hens",
    "a caf\u00e9, a cafe\u0301, incomprehensibilities",
    "the hen and the red cafe\u0301 ab\u0897cd",
]
MORE = ["a red dog runs to the cafe\u0301", "ab\u0897cd for a moment"]


class Shouting(TfidfVectorizer):
    def build_preprocessor(self):
        return str.upper


def after(model, edit):
    edit(model)
    return model


def specimens():
    stemming = Tokenizer(stop_words={"the"}, stemmer="porter")
    yield from {
        "count": CountVectorizer(ngram_range=(1, 2)).fit(DOCUMENTS),
        "count_unfitted": CountVectorizer(stop_words=["the"], dtype=np.int32),
        "count_pruned": CountVectorizer(max_features=3).fit(DOCUMENTS),
        "count_given": after(CountVectorizer(vocabulary=["red", "hen"]), lambda m: m.transform([])),
        "count_given_batches": CountVectorizer(vocabulary=["red", "hen"]).partial_fit(DOCUMENTS),
        "count_batches": CountVectorizer(min_df=2).partial_fit(DOCUMENTS).partial_fit(MORE),
        "count_waiting": CountVectorizer(min_df=2).partial_fit(DOCUMENTS[:1]),
        "count_edited": after(
            CountVectorizer().fit(DOCUMENTS), lambda m: m.vocabulary_.update(dog=len(m.vocabulary_))
        ),
        "count_changed": CountVectorizer().fit(DOCUMENTS).set_params(lowercase=False),
        "count_changed_in_place": after(
            CountVectorizer(tokenizer=Tokenizer(stop_words=["the"])).fit(DOCUMENTS),
            lambda m: m.tokenizer.stop_words.append("red"),
        ),
        "count_callable": CountVectorizer(analyzer=str.split).fit(DOCUMENTS),
        "hashing": HashingVectorizer(n_features=16, dtype=np.float32),
        "tfidf": TfidfVectorizer(tokenizer=stemming, sublinear_tf=True).fit(DOCUMENTS),
        "tfidf_batches": after(TfidfVectorizer(min_df=2).partial_fit(DOCUMENTS), lambda m: m.idf_),
        "tfidf_reweighted": after(
            TfidfVectorizer(max_features=2).fit(DOCUMENTS), lambda m: setattr(m, "idf_", [1, 5])
        ),
        "tfidf_carried": fastvec.from_sklearn(sklearn_text.TfidfVectorizer().fit(DOCUMENTS)),
        "tfidf_subclass": Shouting(use_idf=False).fit(DOCUMENTS),
        "bm25": BM25Vectorizer(k1=1.2).fit(DOCUMENTS),
        "bm25_unfitted": BM25Vectorizer(),
        "cooccurrence": CooccurrenceVectorizer(2, (1, 0.5)).fit(DOCUMENTS),
        "cooccurrence_tokenizer": CooccurrenceVectorizer(1, tokenizer=Tokenizer()).fit(DOCUMENTS),
        "vectors": WordVectors(2, min_count=1).fit(DOCUMENTS),
        "vectors_tokenizer": WordVectors(2, min_count=1, tokenizer=stemming).fit(DOCUMENTS),
        "tokenizer": Tokenizer(strip_accents=True),
        "pipeline": make_pipeline(BM25Vectorizer(tokenizer=stemming)).fit(DOCUMENTS),
        "exported": CountVectorizer(tokenizer=stemming).fit(DOCUMENTS).to_sklearn(),
    }.items()
    if not hasattr(fastvec, "SearchIndex"):  # The rest came with format version 2.
        return
    cleaner = fastvec.Cleaner(remove=["numbers"], lowercase="turkish")
    phrasing = Tokenizer(stop_words="english", boundaries=".", phrases=[("red", "fox")])
    yield "cleaner", cleaner
    yield "phrases", CooccurrenceVectorizer(preprocessor=cleaner, tokenizer=phrasing).fit(DOCUMENTS)
    yield "index", fastvec.SearchIndex().fit(DOCUMENTS)
    yield "index_cosine", fastvec.SearchIndex(TfidfVectorizer(tokenizer=stemming)).fit(DOCUMENTS)
    yield "index_unfitted", fastvec.SearchIndex(HashingVectorizer())


def results(model):
    """What a model gives, and gives once it has learned more. An error counts as its message."""

    def outcome(call):
        try:
            result = call()
        except (ValueError, AttributeError) as error:
            return str(error) if isinstance(error, ValueError) else None
        return (result.toarray() if sp.issparse(result) else np.asarray(result)).tolist()

    if not hasattr(model, "transform") and not hasattr(model, "search"):
        return {"calls": [model(text) for text in DOCUMENTS + MORE]}
    with warnings.catch_warnings(action="ignore"):
        return {
            "rows": outcome(lambda: model.transform(DOCUMENTS + MORE)),
            "terms": outcome(lambda: sorted(model.vocabulary_, key=model.vocabulary_.get)),
            "counts": outcome(lambda: model.term_counts_),
            "fixed": outcome(lambda: model.fixed_vocabulary_),
            "scores": outcome(lambda: model.search(MORE).to_sparse()),
            "continued": outcome(lambda: model.partial_fit(MORE).transform(DOCUMENTS)),
        }


def write(folder):
    gave = {}
    for name, model in specimens():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        if name == "tfidf":
            joblib.dump(model, folder / f"{name}.joblib")
        with suppress(TypeError):  # It holds code.
            fastvec.save(model, folder / f"{name}.fastvec")
        gave[name] = results(model)
    (folder / "results.json").write_text(json.dumps(gave) + "\n")


if __name__ == "__main__":
    import specimens as named  # So that pickles do not name `__main__`.

    named.write(Path(sys.argv[1]))
