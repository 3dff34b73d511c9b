import errno
import json
import os
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
import scipy.sparse as sp

import fastvec
from fastvec.cli import matrix_files


def rows():
    return [json.loads(line) for line in Path("out.rows.jsonl").read_bytes().splitlines()]


def test_kept_columns_stand_row_for_row_beside_the_matrix(succeed, parquet):
    import pyarrow as pa

    table = 'Title\nID;text;label\n007;"aa\nbb";=1+1\n\n008;;"é\n"\n009;cc;\n'
    Path("a.csv").write_text(table, encoding="utf-8")
    Path("b.jsonl").write_text('{"id": 10, "text": "dd", "label": ["x"]}\n')
    parquet.write_table(pa.table({"label": [0.5], "text": ["ee"], "id": [11]}), "c.parquet")
    succeed("count a.csv b.jsonl c.parquet --column text --keep id,label,file -o out.npz")
    assert sp.load_npz("out.npz").sum(axis=1).ravel().tolist() == [[2, 0, 1, 1, 1]]
    assert rows() == [
        {"id": "007", "label": "=1+1", "file": "a.csv"},
        {"id": "008", "label": "é\n", "file": "a.csv"},
        {"id": "009", "label": None, "file": "a.csv"},
        {"id": 10, "label": ["x"], "file": "b.jsonl"},
        {"id": 11, "label": 0.5, "file": "c.parquet"},
    ]


def test_a_folders_file_names_are_kept_unasked(succeed):
    Path("in").mkdir()
    Path("in/b.txt").write_text("bb")
    Path("in/a.txt").write_text("aa")
    succeed("count in -o out.npz")
    assert rows() == [{"file": os.path.join("in", name)} for name in ("a.txt", "b.txt")]


@pytest.mark.parametrize("keep", ["line", "file", "file,line"])
def test_lines_know_their_file_and_number(succeed, keep):
    succeed(f"count in.txt in.txt --keep {keep} -o out.npz")
    known = [{"file": "in.txt", "line": line} for line in (1, 2, 3, 4, 5) * 2]
    assert rows() == [{name: row[name] for name in keep.split(",")} for row in known]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("count in.txt -o out.csv", 2, "must end in .npz, .mtx or .parquet"),
        ("count in.txt --keep line", 2, "needs -o"),
        ("count in.txt --top-terms 2", 2, "needs -o"),
        ("count in.txt --top-terms 2 -o out.npz", 2, "must end in .parquet or .jsonl"),
        ("hash in.txt --top-terms 2 -o out.jsonl", 2, "columns that are terms"),
        ("count in.txt --keep id --top-terms 2 -o out.jsonl", 1, "no column 'id'"),
        ("index in.txt -o in.txt", 2, "is an input"),
        ("count in.txt --phrases a.terms.json -o a.npz", 2, "is an input"),
        ("count in.txt --keep id -o out.npz", 1, "no column 'id'"),
        ("count in.txt -o absent/out.npz", 1, "out.npz: "),
        ("count in.txt -o out.npz --save-model absent/model", 1, "model: "),
        ("count in.txt -o out.npz --save-model ./out.terms.json", 2, "two outputs"),
        ("count in.txt --save-model .", 1, "not a plain file"),
        ("vectors in.txt -o ./in.txt", 2, "is an input"),
        ("vectors . -o in.txt", 2, "is an input"),
        ("count in.txt --save-model link", 2, "is an input"),
        ("count in.txt --vocabulary a.terms.json -o a.npz", 2, "is an input"),
    ],
)
def test_a_bad_output_is_refused_and_nothing_is_written(fail, command, status, message):
    os.link("in.txt", "link")
    if "a.terms.json" in command:
        Path("a.terms.json").write_text('["dog"]')
    assert message in fail(command, status)


@pytest.mark.parametrize("step", ["matrix", "model"])
@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 1, "No space left"),
        (KeyboardInterrupt(), 130, "Interrupted"),
        (MemoryError(), 1, "Out of memory"),
    ],
)
def test_a_failed_write_keeps_the_earlier_files(
    succeed, fail, monkeypatch, step, error, status, message
):
    def break_off(*_):
        raise error

    succeed("count in.txt --keep line -o out.npz --save-model model")
    if step == "matrix":
        monkeypatch.setattr(matrix_files._GrowingArray, "append", break_off)
    else:
        monkeypatch.setattr(fastvec, "save", break_off)
    command = "tfidf in.txt --min-df 2 --keep file -o out.npz --save-model model"
    assert message in fail(command, status)


def test_a_file_left_by_another_run_is_pointed_out(succeed, warn):
    succeed("count in.txt -o out.npz")
    assert "out.terms.json is from another" in warn("hash in.txt -o out.npz")


def test_vectors_are_not_replaced_when_their_model_cannot_be(succeed, fail, monkeypatch):
    def replace(source, target):
        if "v.fv" in (source.name, target.name):
            raise PermissionError(errno.EACCES, "Held open", str(source), None, str(target))
        os.replace(source, target)

    command = "vectors in.txt --min-count 1 -o v.bin --save-model v.fv --n-components"
    succeed(f"{command} 2")
    monkeypatch.setattr(Path, "replace", replace)
    assert fail(f"{command} 3") == "fastvec: error: v.fv: Held open.\n"


@pytest.mark.parametrize("name", ["out.npz", "out.terms.json", "model"])
def test_a_read_only_output_is_refused(succeed, fail, name):
    succeed("count in.txt -o out.npz --save-model model")
    Path(name).chmod(0o444)
    assert f"{name}: The file is read-only." in fail("tfidf in.txt -o out.npz --save-model model")


def test_files_that_all_have_the_number_0_are_told_apart(succeed, fail, monkeypatch):
    def stat(path, stat=os.stat, **options):
        mode, _, *others = stat(path, **options)
        return os.stat_result([mode, 0, *others])

    monkeypatch.setattr(os, "stat", stat)
    for _ in range(2):
        succeed("count in.txt -o out.npz")
    assert "is an input" in fail("count in.txt --save-model ./in.txt", 2)


@pytest.mark.parametrize(
    "command",
    [
        "count notes -o notes/out.mtx --save-model notes/model",
        "tfidf notes/* -o notes/out.npz",
        "count notes -o notes/out.parquet",
        "count notes --top-terms 2 -o notes/out.jsonl",
        "vectors notes --min-count 1 --n-components 2 -o notes/out.txt",
        "vectors notes --min-count 1 --n-components 2 -o notes/out.txt.gz",
        "vectors notes --min-count 1 --n-components 2 -o notes/out.bin",
        "match notes -o notes/out.csv",
        "match notes -o notes/out.jsonl",
        "match notes --threshold 1 -o notes/out.jsonl",
        "dedupe notes -o notes/out.csv",
        "collocations notes --min-count 1 -o notes/out.jsonl",
        "keywords notes --group file -o notes/out.csv",
        "index notes -o notes/index",
    ],
)
def test_a_run_never_reads_an_earlier_runs_outputs(succeed, warn, documents, command):
    def contents():
        return {path: path.read_bytes() for path in Path("notes").iterdir()}

    if "parquet" in command:
        pytest.importorskip("pyarrow")
    Path("notes").mkdir()
    for number, document in enumerate(documents):
        Path(f"notes/{number}.txt").write_text(document, encoding="utf-8")
    first, before = succeed(command), contents()
    assert (succeed(command), contents()) == (first, before)
    assert "fastvec's results or models" in warn("count notes -o other.npz")
    assert sp.load_npz("other.npz").shape[0] == len(documents)


@pytest.mark.parametrize("name", ["a.bin", "a.vec", "a.mtx", "a.npz", "a.fastvec"])
def test_a_document_that_is_only_named_like_an_output_is_read_and_kept(succeed, fail, name):
    Path("notes").mkdir()
    Path("notes", name).write_text("the dog")
    Path("notes/b.txt").write_text("group,term,score\n")
    assert "2 documents" in succeed("count notes")
    assert "is an input" in fail(f"count notes --save-model notes/{name}", 2)


def test_large_outputs_are_known_and_a_table_that_mentions_them_is_not(succeed, warn, parquet):
    import pyarrow as pa

    Path("shards").mkdir()
    text = "fastvec.version " + " ".join(map("w{}".format, range(30_000)))
    parquet.write_table(pa.table({"text": [text]}), "shards/a.parquet", compression="none")
    succeed("count shards/a.parquet --keep text --top-terms 1 -o shards/top.jsonl")
    succeed("count shards/a.parquet -o shards/out.parquet --save-model shards/model")
    assert "Left out 4 files" in warn("count shards -o out.npz")
    assert sp.load_npz("out.npz").shape[0] == 1


def test_the_documented_way_to_read_kept_columns_keeps_leading_zeros(succeed, parquet):
    pandas = pytest.importorskip("pandas")
    manual = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")
    (call,) = re.findall(r"`(pandas.DataFrame.*?)`", manual)
    Path("a.csv").write_text("id,date,text\n007,1999,aa\n")
    succeed("count a.csv --column text --keep id,date -o out.npz")
    with ExitStack() as files:
        names = {"pandas": pandas, "json": json, "path": "out.rows.jsonl"}
        frame = eval(call, names | {"open": lambda *given: files.enter_context(open(*given))})
    assert frame.to_dict("records") == [{"id": "007", "date": "1999"}]
