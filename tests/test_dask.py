import os
import pickle
from itertools import chain

import dask
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from splitting import WORDS, corpus, learned, parts, vectorizers
from support import assert_identical

from fastvec import (
    BM25Vectorizer,
    CooccurrenceVectorizer,
    CountVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
    config_context,
    murmur3,
)
from fastvec._runtime.config import thread_count
from fastvec._runtime.threads import ThreadPool
from fastvec._terms import shards
from fastvec._terms.counts import TermCounts
from fastvec._terms.pruning import Pruning
from fastvec._terms.table import TermTable
from fastvec.dask import fit, transform

DOCUMENTS = corpus(300)
PARTS = [[], DOCUMENTS[:100], DOCUMENTS[100:101], [], DOCUMENTS[101:]]


def bag_of(partitions):
    return dask.bag.from_delayed([dask.delayed(part, traverse=False) for part in partitions])


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with (
        # A worker that needs data from a dead one tries it for this long; 30 s by default.
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Or it takes port 8787.
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster):
    with cluster.as_current():
        yield cluster


@given(vectorizers, parts, st.sampled_from([None, 1, 2, 7]))
def test_any_partitioning_equals_one_fit(vectorizer, partitions, count):
    documents, bag, model = list(chain(*partitions)), bag_of(partitions), clone(vectorizer)
    expected = learned(lambda: clone(vectorizer).fit(documents), documents)
    assert learned(lambda: fit(model, bag, shards=count), documents) == expected
    if not isinstance(expected, str):
        assert_identical(transform(model, bag).compute(), model.transform(documents))


def test_shards_follow_murmur3_and_steps_leave_their_inputs_alone():
    counts = TermCounts(TermTable(WORDS), np.full((len(WORDS), 2), 2), 3, 24)
    pieces = shards.split_counts(counts, 3)
    for number, piece in enumerate(pieces):
        assert piece.terms.strings() == [w for w in WORDS if murmur3(w) % 2**32 % 3 == number]
    before, pruning = pickle.dumps(pieces), Pruning(max_features=2)
    shards.merge_counts(ThreadPool(), pieces)
    survivors = [shards.prune_shard(ThreadPool(), piece, pruning) for piece in pieces]
    assert max(len(shard.counts.terms) for shard in survivors) == 2
    assert shards.join_shards(ThreadPool(), survivors, pruning).counts.terms.strings() == [
        "Zz",
        "aa",
    ]
    assert pickle.dumps(pieces) == before


@pytest.mark.parametrize(
    "vectorizer",
    [
        CountVectorizer(max_features=150),
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, max_df=0.5),
        BM25Vectorizer(min_df=2),
        HashingVectorizer(),
        CooccurrenceVectorizer(min_count=2),
    ],
    ids=lambda vectorizer: type(vectorizer).__name__,
)
@pytest.mark.parametrize("series", [False, True])
def test_a_cluster_gives_the_matrix_of_one_process(client, vectorizer, series):
    documents, model = bag_of(PARTS).persist(), clone(vectorizer)
    if series:
        documents = dask.dataframe.from_pandas(pd.Series([*DOCUMENTS, "-"]), npartitions=4)
        documents = documents[documents != "-"]
    expected = clone(vectorizer).fit_transform(DOCUMENTS)
    assert fit(model, documents) is model
    result = transform(model, documents).persist()
    assert_identical(result.compute(), expected)
    assert_identical(scipy.sparse.vstack(dask.compute(*result.to_delayed().ravel())), expected)
    assert result.compute_chunk_sizes().shape == expected.shape


@pytest.mark.parametrize("scheduler", ["threads", "cluster"])
def test_tasks_use_one_kernel_thread(request, scheduler):
    def analyzer(_):
        return [str(thread_count())]

    if scheduler == "cluster":
        request.getfixturevalue("client").run(lambda: os.environ.update(OMP_NUM_THREADS="8"))
    with config_context(num_threads=4):
        model = fit(CountVectorizer(analyzer=analyzer), bag_of(PARTS))
        assert model.vocabulary_ == {"1": 0}
        assert transform(model, bag_of(PARTS)).compute().sum() == len(DOCUMENTS)


def test_a_retried_task_reads_its_whole_partition(client, tmp_path):
    def fail_once(text):
        if text == "bb" and not (tmp_path / "failed").exists():
            (tmp_path / "failed").touch()
            raise OSError("A passing fault.")
        return text

    bag = bag_of([["aa", "bb", "cc"], ["dd"]]).map_partitions(iter)
    model = CountVectorizer(preprocessor=fail_once, vocabulary=["aa", "bb", "cc", "dd"])
    matrix = client.compute(transform(model, bag), retries=1).result()
    assert (tmp_path / "failed").exists()
    assert matrix.toarray().tolist() == np.eye(4).tolist()


def test_the_result_survives_the_death_of_a_worker(client, tmp_path):
    def die_once(text):
        if text == "fatal" and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return text

    partitions = [DOCUMENTS[start : start + 30] for start in range(0, 300, 30)]
    partitions[5] = [*partitions[5], "fatal"]
    documents = list(chain(*partitions))
    model = fit(TfidfVectorizer(preprocessor=die_once, min_df=2), bag_of(partitions))
    (tmp_path / "died").unlink()
    matrix = transform(model, bag_of(partitions)).compute()
    assert (tmp_path / "died").exists()
    assert_identical(matrix, TfidfVectorizer(min_df=2).fit_transform(documents))


def test_the_graph_holds_the_model_once_as_it_was():
    model = CountVectorizer(min_df=2).partial_fit(DOCUMENTS)
    result, expected = transform(model, bag_of(PARTS)), model.transform(DOCUMENTS)
    assert sum(isinstance(task, CountVectorizer) for task in dict(result.dask).values()) == 1
    model.partial_fit(DOCUMENTS).set_params(binary=True)
    assert_identical(result.compute(), expected)


def test_a_sum_that_does_not_fit_the_dtype_is_an_error():
    model = CooccurrenceVectorizer(dtype=np.int8).fit(["a b"])
    assert transform(model, bag_of([["a b"] * 60] * 2)).compute()[0, 1] == np.int8(120)
    with pytest.raises(ValueError, match="180 does not fit dtype=int8"):
        transform(model, bag_of([["a b"] * 60] * 3)).compute()


def test_a_bad_document_is_named_with_its_partition_and_changes_nothing():
    model = CountVectorizer().fit(["aa"])
    with pytest.raises(TypeError, match=r"(?s)Document 1 is 7.*partition 2"):
        fit(model, bag_of([["bb"], [], ["cc", 7]]))
    assert model.vocabulary_ == {"aa": 0}


def test_pruned_models_cannot_be_continued():
    assert "new" in fit(CountVectorizer(), bag_of(PARTS)).partial_fit(["new"]).vocabulary_
    with pytest.raises(ValueError, match="pruned"):
        fit(CountVectorizer(min_df=2), bag_of(PARTS)).partial_fit(["new"])


def test_wrong_arguments_fail_before_any_work():
    with pytest.raises(TypeError, match="Bag or Series"):
        fit(CountVectorizer(), DOCUMENTS)
    with pytest.raises(TypeError, match="five vectorizers"):
        fit(object(), bag_of(PARTS))
    with pytest.raises(ValueError, match="shards"):
        fit(CountVectorizer(), bag_of(PARTS), shards=0)
    with pytest.raises(NotFittedError):
        transform(TfidfVectorizer(), bag_of(PARTS))
