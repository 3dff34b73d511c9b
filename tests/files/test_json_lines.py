import io
import json
import sys

import pytest

from fastvec import read_documents

TEXTS = ["crème 😀", "", "[not a list]", "NaN", "two\nlines"]
RECORDS = [{"id": i, "tags": ["x"], "text": text} for i, text in enumerate(TEXTS)]
CLEAN = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
AS_SAVED = {
    "clean": CLEAN,
    "escapes": "\n".join(map(json.dumps, RECORDS)),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines": CLEAN.replace("\n", "\n \n\n"),
    "capitals": CLEAN.replace('"text"', '"Text"'),
    "one array": json.dumps(RECORDS, indent=2),
    "bare strings": "\n".join(map(json.dumps, TEXTS)),
    "array of strings": json.dumps(TEXTS),
}


@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize("kind", AS_SAVED)
def test_json_as_people_save_it_reads_like_clean_json_lines(write, kind, column):
    assert list(read_documents(write("a.jsonl", AS_SAVED[kind]), column)) == TEXTS


def test_a_missing_value_is_an_empty_document(write):
    path = write("a.jsonl", '{"t": null}\n{}\nnull\n{"t": NaN}\n{"t": 12}\n{"t": "a"}\n')
    assert list(read_documents(path)) == ["", "", "", "", "12", "a"]


@pytest.mark.parametrize("key", ["a.b", "a/b~1", "it's", '"', "$", "*", "0"])
def test_a_key_is_never_a_path(write, key):
    path = write("a.jsonl", json.dumps({"a": {"b": "wrong"}, key: "right"}))
    assert list(read_documents(path, key)) == ["right"]


def test_a_key_may_first_appear_late(write):
    path = write("a.jsonl", '{"id": 1}\n' * 5000 + '{"text": "late"}\n')
    assert list(read_documents(path, "text")) == [""] * 5000 + ["late"]
    with pytest.raises(ValueError, match=r"no column 'body'.* 'id', 'text'"):
        list(read_documents(path, "body"))


@pytest.mark.parametrize("good_lines", [1, 5000])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a",', "not one JSON record"),
        ("// a comment", "not one JSON record"),
        ('{"text": ["a"]}', "the text is a list"),
        ("[1, 2]", "a record is not a JSON object"),
        (r'{"text": "\ud83d"}', r"a \\u escape is half"),
    ],
)
def test_a_broken_record_is_an_error_with_its_line(write, good_lines, line, message):
    path = write("a.jsonl", '{"text": "a"}\n' * good_lines + f'\n{line}\n{{"text": "b"}}\n')
    with pytest.raises(ValueError, match=rf"a\.jsonl, line {good_lines + 2}: {message}"):
        list(read_documents(path, "text"))


def test_records_without_keys_are_not_passed_over(write):
    assert list(read_documents(write("a.jsonl", ""))) == []
    with pytest.raises(ValueError, match="no record is a JSON object"):
        list(read_documents(write("a.jsonl", "1\n2\n")))


def test_a_broken_array_is_an_error_with_its_line(write):
    with pytest.raises(ValueError, match=r"a\.json, line 3: not one JSON array"):
        list(read_documents(write("a.json", '[\n{"text": "a"},\n{"text": b}\n]')))


@pytest.mark.parametrize("earlier", [0, 10_000])
@pytest.mark.parametrize(
    ("record", "column"),
    [
        ({"id": "a1", "doc": {"text": "good day"}}, "doc.text"),
        ({"id": "a1", "a": {"b": {"c": "good day"}}}, "a.b.c"),
        ({"body": "good day"}, "body"),
    ],
)
def test_an_id_is_not_chosen_while_another_field_holds_text(write, record, column, earlier):
    path = write("a.jsonl", '{"id": "a0"}\n' * earlier + json.dumps(record) + '\n{"id": "a2"}')
    with pytest.raises(ValueError, match=f"name the column .*--column {column} "):
        list(read_documents(path))
    assert list(read_documents(path, column)) == [""] * earlier + ["good day", ""]


def test_the_one_nested_field_of_text_is_found(write):
    assert list(read_documents(write("a.jsonl", '{"id": 1, "post": {"body": "a"}}'))) == ["a"]


def test_an_id_is_not_chosen_while_a_list_holds_text(write):
    path = write("a.jsonl", '{"id": "a1", "messages": [{"content": "good day"}]}')
    with pytest.raises(ValueError, match="name the column"):
        list(read_documents(path))


@pytest.mark.parametrize(
    "other", [r'"cut \ud83d"', r'"\ude00 cut"', "[1, {}]", "1" * 30, "NaN", '{"text": "no"}']
)
def test_a_field_that_nobody_asked_for_may_hold_anything(write, other):
    path = write("a.jsonl", f'{{"text": "a", "bio": 1}}\n{{"text": "nice day", "bio": {other}}}\n')
    assert list(read_documents(path, "text")) == ["a", "nice day"]


@pytest.mark.parametrize("half", [r"\ud83d", r"\ude00"])
def test_half_an_emoji_in_the_text_can_be_replaced(write, half):
    path = write("a.jsonl", f'{{"text": "cut {half}"}}\n')
    with pytest.raises(ValueError, match=r"line 1: .*--errors replace"):
        list(read_documents(path, "text"))
    assert list(read_documents(path, "text", errors="replace")) == ["cut \ufffd"]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('{"text": "a"}\n{"text": "b"} {"text": "c"}\n', 2),
        ('{"text": "a"}\n{"text": "b", "x":\n{}}\n', 2),
        ('{"text": "a"}\n{"x": ' + "[" * 200_000 + "\n", 2),
        ('[{"text": "a"},\n{"text": "b"}', 3),
        ('[{"text": "a"}\n{"text": "b"}]', 2),
        ('[{"text": "a"}]\n[{"text": "b"}]', 2),
    ],
    ids=["two on a line", "one on two lines", "deep", "cut", "no comma", "two arrays"],
)
def test_records_that_are_not_set_apart_are_an_error(write, content, line):
    with pytest.raises(ValueError, match=rf"a\.json, line {line}: "):
        list(read_documents(write("a.json", content), "text"))


def test_an_object_among_bare_strings_is_an_error(write):
    with pytest.raises(ValueError, match="line 2: the text is a list or an object"):
        list(read_documents(write("a.jsonl", '"a"\n{"text": "b"}\n')))


@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize("table", [{"text": {"0": "a", "1": "b"}}, {"data": RECORDS}])
def test_a_table_saved_as_one_object_names_the_way_to_save_it(write, table, column):
    with pytest.raises(ValueError, match="one object around a table"):
        list(read_documents(write("a.json", json.dumps(table)), column))


def test_a_fault_in_an_array_names_its_record(write):
    path = write("a.json", json.dumps([{"text": "a"}] * 5000 + [{"text": []}]))
    with pytest.raises(ValueError, match=r"a\.json, record 5001: the text is a list"):
        list(read_documents(path, "text"))


@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize("kind", ["clean", "UTF-16", "blank lines", "one array"])
def test_json_on_standard_input_is_json(monkeypatch, kind, column):
    content = AS_SAVED[kind] if kind == "UTF-16" else AS_SAVED[kind].encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list(read_documents("-", column)) == TEXTS


def test_with_a_column_json_needs_no_extension(write):
    assert list(read_documents(write("a.log", CLEAN), "text")) == TEXTS
    assert list(read_documents("a.log")) == CLEAN.splitlines()
