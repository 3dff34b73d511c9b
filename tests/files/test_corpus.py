"""Folders and patterns, the columns that are kept beside the documents, and closing files."""

import builtins
import datetime
import decimal
import gzip
import os
import sys
from pathlib import Path

import pytest

from fastvec import CountVectorizer, HashingVectorizer, read_documents

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")


def kept(corpus, *names):
    return [row for batch in corpus.columns(names) for row in zip(*batch.values(), strict=True)]


def typed(corpus, *names):
    return pa.Table.from_batches(list(corpus.arrow_columns(names)))


def test_a_folder_of_tables_is_their_rows(write):
    write("in/_SUCCESS", "")
    write("in/_committed_1", '{"added": ["part-0.csv"]}')
    write("in/part-0.csv", "id,text\n1,a\n2,b\n")
    write("in/part-1.jsonl.gz", gzip.compress(b'{"text": "c"}'))
    pq.write_table(pa.table({"text": ["d"]}), write("in/more/part-2.parquet", ""))
    assert list(read_documents("in")) == list(read_documents("in", "text")) == list("dabc")


def test_a_folder_of_tables_and_other_files_names_both_readings(write):
    write("in/README", "About")
    write("in/a.csv", "text\na\nb\n")
    pattern = os.path.join("in", "**", "*.csv")
    with pytest.raises(ValueError, match="--format whole") as caught:
        list(read_documents("in"))
    assert f"'{pattern}'" in str(caught.value)
    assert list(read_documents(pattern)) == ["a", "b"]
    assert list(read_documents("in", format="whole")) == ["About", "text\na\nb\n"]


@pytest.mark.parametrize(
    ("pattern", "texts"),
    [
        ("in/*.txt", ["1", "2", "3", "bracket"]),
        ("in/**/*.txt", ["1", "2", "3", "bracket", "4"]),
        ("in/**", ["1", "2", "3", "bracket", "4"]),
        ("in/s*", ["4\n"]),
        ("in/b[1].txt", ["bracket"]),
        ("in/b[12].txt", ["3"]),
    ],
)
def test_a_pattern_is_its_matches_in_order_unless_a_file_has_that_name(write, pattern, texts):
    files = {"a": "1\n2", "b1": "3", "b[1]": "bracket", "sub/c": "4\n", ".hidden": "no"}
    for name, content in files.items():
        write(f"in/{name}.txt", content)
    assert list(read_documents(pattern)) == texts


def test_a_name_like_a_markers_is_passed_over_only_among_tables(write):
    write("in/_draft", "a")
    assert list(read_documents("in")) == list(read_documents("in/*")) == ["a"]
    assert list(read_documents("in/*", "text")) == []


def test_outputs_are_left_out_before_the_format_is_decided(write):
    write("in/a.txt", "a")
    output = write("in/out.terms.json", '["some", "terms"]')
    for name in ("in", "in/*"):
        assert list(read_documents(name).without([os.path.realpath(output), "absent"])) == ["a"]
    assert list(read_documents(output).without([os.path.realpath(output)])) == ["some", "terms"]


def test_plain_text_keeps_its_file_line_and_partition_without_pyarrow(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    path = write("day=mon/a.txt", "a\n\nb\n")
    assert kept(read_documents(path), "file", "line", "day") == [
        (path, n, "mon") for n in (1, 2, 3)
    ]
    assert kept(read_documents("day=mon"), "day") == [("mon",)]
    with pytest.raises(ValueError, match="no column 'line' to keep, only 'file', 'day'"):
        kept(read_documents("day=mon"), "line")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_partition_keys_are_columns_unless_the_table_has_its_own(write, name):
    for day in ("2024%2F01", "__HIVE_DEFAULT_PARTITION__"):
        path = write(f"in/id=0/day={day}/{name}", "id,text\n007,a\n")
        if name == "a.jsonl":
            write(path, '{"id": "007", "text": "a"}')
        if name == "a.parquet":
            pq.write_table(pa.table({"id": ["007"], "text": ["a"]}), path)
    corpus = read_documents("in")
    assert kept(corpus, "day", "id") == [("2024/01", "007"), (None, "007")]
    assert typed(corpus, "day").to_pydict() == {"day": ["2024/01", None]}


def test_parquet_columns_keep_their_types(write):
    columns = {
        "n": pa.array([1, None], pa.int8()),
        "x": [float("nan"), 0.5],
        "on": [datetime.date(2024, 1, 2), None],
        "price": [decimal.Decimal("1.50"), None],
        "tags": [["a"], []],
        "user": [{"id": 7}, None],
    }
    pq.write_table(table := pa.table(columns), write("a.parquet", ""))
    corpus = read_documents("a.parquet")
    assert typed(corpus, *columns).schema.types == table.schema.types
    assert kept(corpus, *columns, "user.id") == [
        (1, None, "2024-01-02", "1.50", ["a"], {"id": 7}, 7),
        (None, 0.5, None, None, [], None, None),
    ]


@pytest.mark.parametrize(
    ("first", "last", "kind", "values"),
    [
        ("1", "2", pa.int64(), [1, 2]),
        ("1", "2.5", pa.float64(), [1, 2.5]),
        ("null", "true", pa.bool_(), [None, True]),
        ("1", '"007"', pa.string(), ["1", "007"]),
        ('"2024-01-02"', '"2024-01-03"', pa.string(), ["2024-01-02", "2024-01-03"]),
        ("[]", "[1]", pa.list_(pa.int64()), [[], [1]]),
        ("[1]", "1", pa.string(), ["[1]", "1"]),
        ("1", "1" * 30, pa.string(), ["1", "1" * 30]),
        ("9007199254740993", "0.5", pa.string(), ["9007199254740993", "0.5"]),
        ("0.5", "9007199254740993", pa.string(), ["0.5", "9007199254740993"]),
        ("{}", "{}", pa.string(), ["{}", "{}"]),
    ],
)
@pytest.mark.parametrize("rows", [1, 10_000])
def test_a_json_field_has_one_type_for_the_whole_input(write, first, last, kind, values, rows):
    path = write("a.jsonl", f'{{"a": {{"b": {first}}}}}\n' * rows + f'{{"a": {{"b": {last}}}}}')
    column = typed(read_documents(path), "a.b")["a.b"]
    assert (column.type, column.to_pylist()[-2:]) == (kind, values)


def test_files_of_several_formats_have_one_schema(write):
    paths = [write("a.jsonl", '{"id": 1}'), write("b.csv", "id,text\n007,a\n"), write("c.csv", "")]
    assert typed(read_documents(paths), "id").to_pydict() == {"id": ["1", "007"]}
    assert typed(read_documents(paths[-1]), "id").to_pydict() == {"id": []}


def fail(document):
    raise KeyError(document)


@pytest.mark.parametrize(
    "call",
    [
        lambda corpus: CountVectorizer(analyzer=fail).fit(corpus),
        lambda corpus: HashingVectorizer(preprocessor=fail).transform(corpus),
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.csv.gz", "a.jsonl", "a.parquet"])
def test_files_are_closed_when_the_users_code_raises(write, opened, name, call):
    content = b'{"text": "word"}\n' * 200_000 if name == "a.jsonl" else b"text\n" * 600_000
    write(name, gzip.compress(content, 1) if name.endswith(".gz") else content)
    if name == "a.parquet":
        pq.write_table(pa.table({"text": ["word"] * 100_000}), name)
    with pytest.raises(KeyError) as caught:
        call(read_documents(name))
    assert caught.traceback  # It keeps alive every frame that held the file.
    assert {file.closed for file in opened} == {True}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b"word\n" * 30_000 + b"\xff\n"),
        ("a.csv", b"id,text\n" + b"1,a\n" * 30_000 + b"1,a,b\n" + b"1,a\n" * 900_000),
        ("a.csv", b"label,text\n" + b"a,b\n" * 900_000),
        ("a.jsonl", b'{"text": "a"}\n' * 10_000 + b"{\n" * 900_000),
        ("a.parquet", b"PAR1"),
    ],
    ids=["encoding", "row", "column", "record", "footer"],
)
def test_files_are_closed_when_they_are_refused(write, opened, name, content):
    with pytest.raises(ValueError, match=name) as caught:
        list(read_documents(write(name, content)))
    assert caught.traceback
    assert {file.closed for file in opened} == {True}


@pytest.fixture
def opened(monkeypatch):
    """The files named "a" that are opened during a test."""
    files, real_open = [], builtins.open

    def recording_open(path, *arguments, **options):
        file = real_open(path, *arguments, **options)
        if Path(str(path)).name.startswith("a."):
            files.append(file)
        return file

    monkeypatch.setattr(builtins, "open", recording_open)
    return files
