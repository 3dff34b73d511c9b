import json
import random
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.sparse

import fastvec
from bench import baselines, checks, corpora, report
from bench.__main__ import main
from bench.checks import Output
from bench.runner import Mismatch


@pytest.fixture
def text_file(tmp_path):
    rng = random.Random(0)
    # The last word has combining marks, where the two default patterns differ.
    words = ["the", "Fox", "x-ray", "running", "a", "café", "dog", "किताब"]
    path = tmp_path / "text.txt"
    lines = (" ".join(rng.choices(words, k=8)) + "\n" for _ in range(40))
    path.write_text("".join(lines), encoding="utf-8")
    return path


def test_a_users_file_gives_rows_a_table_and_a_chart(text_file, tmp_path, capsys):
    names = ["tfidf", "tfidf-max-features", "hashing", "cooccurrence", "char-3"]
    saved, chart = tmp_path / "results.json", tmp_path / "chart.svg"
    assert main([*names, "--file", str(text_file), "--runs", "1", "--json", str(saved)]) == 0
    rows = json.loads(saved.read_text())["rows"]
    assert [row["workload"] for row in rows] == names
    for row in rows:
        assert row["speed-up"] == pytest.approx(row["baseline ms"] / row["ms"])

    report.main([str(saved), "--chart", str(chart)])
    assert "| hashing | text.txt |" in capsys.readouterr().out
    assert "hashing, text.txt" in ElementTree.parse(chart).getroot().itertext()


def test_a_wrong_result_fails_the_run_and_gets_no_row(text_file, tmp_path, monkeypatch, capsys):
    class OffByOne(fastvec.CountVectorizer):
        def fit_transform(self, documents):
            matrix = super().fit_transform(documents)
            matrix.data[-1] += 1
            return matrix

    monkeypatch.setattr(fastvec, "CountVectorizer", OffByOne)
    saved = tmp_path / "results.json"
    assert main(["count", "--file", str(text_file), "--runs", "1", "--json", str(saved)]) == 1
    assert "WRONG RESULT: values differ" in capsys.readouterr().err
    assert json.loads(saved.read_text())["rows"] == []


@pytest.mark.parametrize(
    ("cells", "terms", "fault"),
    [
        ([[1.0, 0], [0, 2 + 1e-10]], "ab", "values"),
        ([[1.0, 0], [0, np.nan]], "ab", "values"),
        ([[0, 1.0], [0, 2]], "ab", "columns"),
        ([[1.0, 2], [0, 0]], "ab", "length"),
        ([[1.0, 0], [0, 2], [0, 0]], "ab", "shape"),
        ([[1, 0], [0, 2]], "ab", "dtype"),
        ([[1.0, 0], [0, 2]], "ba", "terms"),
    ],
)
def test_the_check_names_each_kind_of_difference(cells, terms, fault):
    expected = Output(scipy.sparse.csr_matrix([[1.0, 0], [0, 2]]), ["a", "b"])
    with pytest.raises(Mismatch, match=fault):
        checks.same_output(Output(scipy.sparse.csr_matrix(cells), list(terms)), expected)


def test_the_cooccurrence_baseline_keeps_gaps_and_stays_inside_documents():
    matrix, words = baselines.cooccurrence([f"red rare{i} fox" for i in range(5)])
    assert words == ["fox", "red"]
    assert matrix.toarray().tolist() == [[0, 2.5], [2.5, 0]]


def test_a_file_saved_on_windows_gives_the_same_documents(tmp_path):
    (path := tmp_path / "text.txt").write_bytes(b"\xef\xbb\xbfone\r\n\r\ntwo")
    assert corpora.load(path) == ["one", "", "two"]
