import csv
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import fastvec
from fastvec.cli.terminal import width

LEFT = ["Acme Limited", "Northwind Trading", "ACME Limited.", "", "Globex", "Acme Limited"]
RIGHT = ["Northwind Traders", "Acme Ltd", "Initech"]


@pytest.fixture(autouse=True)
def lists(documents):
    Path("a.txt").write_text("\n".join(LEFT))
    Path("b.txt").write_text("\n".join(RIGHT))


def write_csv(path, *rows):
    pytest.importorskip("pyarrow")
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("others", [None, RIGHT])
@pytest.mark.parametrize(
    ("options", "model"),
    [
        ("", TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))),
        ("--analyzer word", TfidfVectorizer()),
        (
            "--vectorizer count --ngram-range 2 4",
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), use_idf=False),
        ),
    ],
)
def test_matches_are_the_best_cosines(succeed, records, others, options, model):
    succeed(f"match a.txt {'b.txt' if others else ''} -k 2 --threshold 0.1 {options} -o m.jsonl")
    model.fit(LEFT + (others or []))
    scores = (model.transform(LEFT) @ model.transform(others or LEFT).T).toarray().round(9)
    if others is None:
        np.fill_diagonal(scores, 0)
    assert records("m.jsonl") == [
        {
            "row": row,
            "other": other,
            "score": pytest.approx(scores[row, other], abs=2e-6),
            "text": LEFT[row],
            "other_text": (others or LEFT)[other],
        }
        for row in range(len(LEFT))
        for other in np.argsort(-scores[row], kind="stable")[:2]
        if scores[row, other] >= 0.1
    ]


def test_two_tables_may_name_and_type_their_columns_differently(succeed, parquet):
    import pyarrow as pa

    write_csv("a.csv", ("score", "name", "zip"), ("007", "Acme", "1"), ("008", "Acme", "2"))
    parquet.write_table(pa.table({"key": [5, 6], "firm": ["acme", "acme"], "at": [2, 3]}), "b.pq")
    ours = "--column name --keep score --group zip"
    theirs = "--other-column firm --other-keep key --other-group at"
    succeed(f"match a.csv b.pq {ours} {theirs} -o m.parquet")
    assert parquet.read_table("m.parquet").to_pylist() == [
        {"row": 1, "other": 0, "score": 1, "text": "Acme", "other_text": "acme"}
        | {"kept_score": "008", "other_key": 5}
    ]


def test_a_table_is_matched_against_a_plain_list(succeed):
    write_csv("a.csv", ("id", "name"), ("7", "Initech"))
    succeed("match a.csv b.txt --column name --keep id --other-format lines -k 1 -o m.csv")
    assert [list(row.values()) for row in read_csv("m.csv")] == [
        ["0", "2", "1.0", "Initech", "Initech", "7"]
    ]


def test_dedupe_writes_every_row_and_prints_the_duplicates(succeed):
    succeed("dedupe a.txt --keep line --threshold 0.7 -o d.csv")
    rows = read_csv("d.csv")
    assert [row["representative"] for row in rows] == list("010340")
    assert list(rows[2].values()) == ["2", "0", "ACME Limited.", "Acme Limited", "3", "1"]
    assert succeed("dedupe a.txt --threshold 1").splitlines() == [
        "a.txt: 6 documents (1 empty), 1 duplicate",
        "Rows that are not listed stand for themselves. -o writes every row.",
        "",
        "row  representative  text          representative_text",
        "  5               0  Acme Limited  Acme Limited",
    ]


@pytest.mark.parametrize("vectorizer", ["bm25", "tfidf"])
def test_an_index_is_searched_without_its_files(succeed, records, documents, vectorizer):
    succeed(f"index in.txt --keep text,line --stemmer english --vectorizer {vectorizer} -o index")
    Path("in.txt").unlink()
    succeed("search index 'JUMPED fox' zebra tea -k 2 -o out.jsonl")
    kind = {"bm25": fastvec.BM25Vectorizer, "tfidf": fastvec.TfidfVectorizer}[vectorizer]
    expected = fastvec.SearchIndex(kind(tokenizer=fastvec.Tokenizer(stemmer="english")))
    queries = ["JUMPED fox", "zebra", "tea"]
    for searcher in (expected.fit(documents), fastvec.load("index")):
        found = searcher.search(queries, k=2)
        assert len(found) == 4
        assert records("out.jsonl") == [
            {"query": queries[query], "row": row, "score": pytest.approx(score, abs=1e-6)}
            | {"text": documents[row], "line": row + 1}
            for query, row, score in zip(found.row, found.other, found.score, strict=True)
        ]


def test_an_index_from_python_is_searched_too(succeed, documents):
    fastvec.save(fastvec.SearchIndex().fit(documents), "index")
    assert succeed("search index lazy").split()[:5] == ["query", "row", "score", "lazy", "0"]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_no_match_is_a_table_with_no_rows(succeed, parquet, name):
    succeed("index in.txt -o index")
    assert "(0 rows)" in succeed(f"search index zebra -o {name}")
    assert "(0 rows)" in succeed(f"match b.txt --keep line --threshold 1 -o {name}")


def test_csv_keeps_every_text_and_makes_none_a_formula(succeed, records):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", "\n=1", " =1", "＝1", '=HYPERLINK("x")']
    texts = ["-5", "+1.5", "a;=1", 'a,"b"\nc', "a=b", "%s", "é", "'"]
    write_csv("t.csv", ("=x", "text"), *((text, f"{text} aaa") for text in formulas + texts))
    succeed("dedupe t.csv --column text --keep =x -o out.csv")
    rows = read_csv("out.csv")
    assert [row["'=x"] for row in rows] == [f"'{text}" for text in formulas] + texts
    assert all(row["text"].startswith("'") for row in rows[: len(formulas) + 2])
    succeed("dedupe t.csv --column text --keep =x -o out.jsonl")
    assert [row["=x"] for row in records("out.jsonl")] == formulas + texts


def test_a_table_fits_the_terminal_and_cannot_steer_it(succeed, monkeypatch):
    monkeypatch.setenv("COLUMNS", "72")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    Path("a.txt").write_text(f"\x1b[2J {'猫' * 90}\n" * 20, encoding="utf-8")
    lines = succeed("match a.txt").splitlines()
    assert r"\x1b[2J 猫" in lines[4]
    assert all(line.isprintable() and width(line) <= 72 for line in lines)
    assert lines[-1].startswith("... and 100 more.")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("match a.txt -k 0", 2, "'0' is not"),
        ("match a.txt -k all", 2, "--threshold"),
        ("match a.txt --threshold 2", 1, "threshold"),
        ("match a.txt --other-column x", 2, "second input"),
        ("match a.txt b.txt --other-group line", 2, "needs --group"),
        ("match - -", 2, "only once"),
        ("match a.txt --stemmer english", 2, "--analyzer word"),
        ("match a.txt -o out.npz", 2, ".csv, .jsonl or .parquet"),
        ("dedupe a.txt --k1 2", 2, "--vectorizer tfidf"),
        ("dedupe a.txt --group city", 1, "'city'"),
        ("index a.txt", 2, "-o"),
        ("search a.txt acme", 1, "a.txt"),
        ("search model acme", 1, "An index is needed"),
    ],
)
def test_a_mistake_is_named(fail, command, status, message):
    fastvec.save(fastvec.HashingVectorizer(), "model")
    assert message in fail(command, status)


def test_a_group_is_the_same_as_text_and_as_any_number(succeed, warn, records, parquet):
    Path("a.csv").write_text("zip,name\n7,Acme\n")
    Path("b.jsonl").write_text('{"zip": 7.5, "name": "Acme"}\n{"zip": 7.0, "name": "Acme"}\n')
    succeed("match a.csv b.jsonl --column name --group zip -o out.jsonl")
    assert [match["other"] for match in records("out.jsonl")] == [1]
    Path("c.csv").write_text("zip,name\n007,Acme\n")
    assert "'7' and '007'" in warn("match a.csv c.csv --column name --group zip")


def test_a_table_is_the_same_when_written_in_batches(succeed, monkeypatch, parquet):
    for run in ("a", "b"):
        for ending in ("csv", "parquet"):
            succeed(f"match in.txt --keep line -o {run}.{ending}")
        monkeypatch.setattr("fastvec.cli.outputs._ROWS_PER_WRITE", 5)
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert parquet.read_table("a.parquet").equals(parquet.read_table("b.parquet"))
    assert parquet.ParquetFile("b.parquet").num_row_groups > 1
