import json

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
