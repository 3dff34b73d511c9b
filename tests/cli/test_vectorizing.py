"""Results that are written a batch at a time, and join back to their documents."""

import csv
import datetime
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer

import fastvec
from fastvec.cli import inputs, vectorizing


@pytest.fixture
def texts(documents, monkeypatch):
    """The rows of three tables, whose ends do not fall where the matrix's batches end."""

    def transform_batches(self, corpus):
        return map(self.transform, inputs.in_batches(corpus, 17))

    for name in ("TfidfVectorizer", "HashingVectorizer"):
        monkeypatch.setattr(getattr(fastvec, name), "transform_batches", transform_batches)
    monkeypatch.setattr(inputs, "_HELD_BYTES", 100)
    monkeypatch.setattr(vectorizing, "_MOST_ROWS_WITH_KEPT", 10)
    pytest.importorskip("pyarrow")
    random = np.random.default_rng(0)
    texts = [" ".join(map("w{}".format, random.integers(0, 30, n % 9))) for n in range(100)]
    Path("shards").mkdir()
    for start, stop in [(0, 3), (3, 60), (60, 100)]:
        with open(f"shards/{start:02}.csv", "w", newline="") as file:
            rows = [(f"{row:03}", texts[row]) for row in range(start, stop)]
            csv.writer(file).writerows([("id", "text"), *rows])
    return texts


def matrix_of(table, width):
    dense = np.zeros((len(table), width))
    for row, record in zip(dense, table.to_pylist(), strict=True):
        row[record["indices"]] = record["values"]
    return dense


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("command", "model"),
    [("tfidf", TfidfVectorizer()), ("hash --n-features 64", HashingVectorizer(n_features=64))],
)
def test_every_format_holds_the_matrix(succeed, texts, parquet, command, model, threads):
    expected = model.fit_transform(texts).toarray()
    for name in ("a.npz", "b.mtx", "c.parquet"):
        succeed(f"{command} shards --column text --keep id -o {name} --num-threads {threads}")
    table = parquet.read_table("c.parquet")
    assert table.column_names == ["id", "indices", "values"]
    assert table["id"].to_pylist() == [f"{row:03}" for row in range(100)]
    np.testing.assert_allclose(matrix_of(table, expected.shape[1]), expected)
    np.testing.assert_allclose(sp.load_npz("a.npz").toarray(), expected)
    np.testing.assert_allclose(scipy.io.mmread("b.mtx").toarray(), expected)


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_top_terms_stand_beside_their_kept_columns(succeed, texts, parquet, records, name):
    succeed(f"tfidf shards --column text --keep id --top-terms 3 -o {name}")
    model = fastvec.TfidfVectorizer()
    best = fastvec.top_terms(model.fit_transform(texts), model, 3)
    expected = [
        {"id": f"{row:03}", "top_terms": [t for t, _ in top], "top_weights": [w for _, w in top]}
        for row, top in enumerate(best)
    ]
    assert (records(name) if "json" in name else parquet.read_table(name).to_pylist()) == expected
    assert not Path("out.terms.json").exists()


def test_parquet_keeps_the_types_of_columns_and_any_name(succeed, parquet):
    import pyarrow as pa

    kept = {
        "n": pa.array([1, None], pa.int16()),
        "day": pa.array([datetime.date(2020, 1, 2), None]),
        "values": pa.array([[1.5], []]),
    }
    parquet.write_table(pa.table({**kept, "text": ["aa bb aa", None]}), "a.parquet")
    succeed("count a.parquet --keep n,day --keep values -o out.parquet")
    table = parquet.read_table("out.parquet")
    assert table.column_names == ["n", "day", "kept_values", "indices", "values"]
    assert [table[n].combine_chunks() for n in range(3)] == list(kept.values())
    assert table.select([3, 4]).to_pydict() == {"indices": [[0, 1], []], "values": [[2, 1], []]}
    assert json.loads(Path("out.terms.json").read_text()) == ["aa", "bb"]


def test_plain_text_can_keep_its_text(succeed, documents, records, parquet):
    expected = [{"text": text, "line": line} for line, text in enumerate(documents, 1)]
    succeed("hash in.txt --keep text,line -o a.npz")
    succeed("hash in.txt --keep text,line -o b.parquet")
    assert records("a.rows.jsonl") == expected
    assert parquet.read_table("b.parquet", columns=["text", "line"]).to_pylist() == expected


def test_dense_vectors_of_documents_go_to_parquet(succeed, documents, parquet):
    succeed("vectors in.txt --n-components 3 --min-count 1 --save-model model")
    succeed("transform model in.txt -o out.parquet")
    expected = fastvec.load("model").transform(documents).tolist()
    assert parquet.read_table("out.parquet").to_pydict() == {"values": expected}


def test_no_documents_give_no_rows(succeed, parquet):
    Path("empty.txt").touch()
    succeed("hash empty.txt --n-features 8 -o a.npz")
    succeed("hash empty.txt --keep line -o b.parquet")
    assert sp.load_npz("a.npz").shape == (0, 8)
    assert parquet.read_table("b.parquet").shape == (0, 3)


@pytest.mark.parametrize("output", ["-o out.npz", "--keep line --top-terms 1 -o out.jsonl"])
@pytest.mark.parametrize("later", ["dog\n", "dog\n" * 5, "dog\n" * 9])
def test_an_input_that_changes_between_passes_is_refused(
    succeed, capsys, monkeypatch, output, later
):
    def fit(self, corpus, fit=fastvec.TfidfVectorizer.fit):
        fit(self, corpus)
        Path("in.txt").write_text(later)

    monkeypatch.setattr(inputs, "_HELD_BYTES", 0)
    monkeypatch.setattr(fastvec.TfidfVectorizer, "fit", fit)
    assert fastvec.cli.main(f"tfidf in.txt {output}".split()) == 1
    assert "changed while it was being read" in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["in.txt"]
