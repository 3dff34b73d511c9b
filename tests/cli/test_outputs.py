import errno
import json
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp

import fastvec
from fastvec.cli import main, outputs


def rows():
    return [json.loads(line) for line in Path("out.rows.jsonl").read_bytes().splitlines()]


def test_kept_columns_stand_row_for_row_beside_the_matrix(succeed):
    table = 'Title\nID;text;label\n007;"aa\nbb";=1+1\n\n008;;"é\n"\n009;cc;\n'
    Path("a.csv").write_text(table, encoding="utf-8")
    Path("b.jsonl").write_text('{"id": 10, "text": "dd", "label": ["x"]}\n')
    pq.write_table(pa.table({"label": [0.5], "text": ["ee"], "id": [11]}), "c.parquet")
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
        ("count in.txt -o out.csv", 2, "must end in .npz or .mtx"),
        ("count in.txt --keep line", 2, "needs -o"),
        ("count in.txt --keep id -o out.npz", 1, "no column 'id'"),
        ("count in.txt -o absent/out.npz", 1, "out.npz: No such file"),
        ("count in.txt -o out.npz --save-model absent/model", 1, "model: No such file"),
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
        monkeypatch.setattr(outputs.np.lib.format, "write_array_header_1_0", break_off)
    else:
        monkeypatch.setattr(fastvec, "save", break_off)
    command = "tfidf in.txt --min-df 2 --keep file -o out.npz --save-model model"
    assert message in fail(command, status)


@pytest.mark.filterwarnings("default")
def test_a_file_left_by_another_run_is_pointed_out(succeed, capsys):
    succeed("count in.txt -o out.npz")
    assert main(["hash", "in.txt", "-o", "out.npz"]) == 0
    assert capsys.readouterr().err.startswith("fastvec: warning: out.terms.json is from another")
