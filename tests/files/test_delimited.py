import csv
import gzip
import io
import sys
import tempfile

import pytest

from fastvec import read_documents
from fastvec.files import delimited
from fastvec.files import text as text_module

TEXTS = ["Crème, très bon", 'He said "no"', "", "two\nlines", "00123", "NA"]
CLEAN = 'id,text\n1,"Crème, très bon"\n2,"He said ""no"""\n3,\n4,"two\nlines"\n5,00123\n6,NA\n'


def table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


ROWS = list(csv.reader(io.StringIO(CLEAN)))
AS_SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": table(ROWS, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CRLF, but LF in cells": table(ROWS, lineterminator="\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no final newline": CLEAN[:-1],
    "blank lines": "\n" + CLEAN.replace("\n3", "\n\n3") + "\n\n",
    "a line of spaces": CLEAN.replace("\n3", "\n  \n3"),
    "semicolons": table(ROWS, delimiter=";"),
    "bars": table(ROWS, delimiter="|"),
    "every cell quoted": table(ROWS, quoting=csv.QUOTE_ALL),
    "backslash escapes": CLEAN.replace('""no""', r"\"no\""),
    "title": "Reviews\n" + CLEAN,
    "title with the column's name": "Text\n\n" + CLEAN,
    "padded title": "Reviews for March,\n,\n" + CLEAN,
    "title with a comma": "Reviews, March\n" + table(ROWS, delimiter=";"),
    "export details": "# Exported: 2020-01-01\n# Source: shop\n" + CLEAN,
    "title in lower case": "reviews\n" + CLEAN,
    "sep line": "sep=;\n" + table(ROWS, delimiter=";"),
    "header in capitals, with spaces": CLEAN.replace("id,text", "ID , TEXT "),
    "unnamed index": CLEAN.removeprefix("id"),
    "trailing delimiter": table([*row, ""] for row in ROWS),
}


@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize("kind", AS_SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(write, kind, column):
    assert list(read_documents(write("a.csv", AS_SAVED[kind]), column)) == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "text,id\n#one,1\ntwo,2\n#three,3\n", ["#one", "two", "#three"]),
        ("a.csv", "id,text\n1,'tis\n2,dogs'\n3,x\n", ["'tis", "dogs'", "x"]),
        ("a.csv", "text\n\n\nhello, world\n \nend\n\n", ["", "", "hello, world", " ", "end", ""]),
        ("a.csv", 'text\n"a, b"\n\n""\nc; d\n', ["a, b", "", "", "c; d"]),
        ("a.csv", "id,text\n1,a\n,\n", ["a", ""]),
        ("a.csv", "id,text\n1,a\0b\n", ["a\0b"]),
        ("a.tsv", 'id\ttext\n1\t"open\n2\tx\n', ['"open', "x"]),
        ("a.csv", "id,text\n1,a,\n \n2,b\n\n3,c,,\n4,d\n", ["a", "b", "c", "d"]),
        ("a.csv", 'id,text\n1, "a, b"\n2,"c" \n', ["a, b", "c"]),
        ("a.tsv", 'id\ttext\n1\t"Hi" she said\n \n2\t5" nail\n', ['"Hi" she said', '5" nail']),
        ("a.tsv", 'id\ttext\n1\t"a ""b"""\n', ['a "b"']),
        ("a.csv", "when,ok,price,text\n2020-01-02,True,1.5,a\n2020-01-03,False,,b\n", ["a", "b"]),
        ("a.csv", "price;text\n1,5;a\n", ["a"]),
        ("a.csv", 'text\na, b|c\n"d\ne"\n', ["a, b|c", "d\ne"]),
        ("a.tsv", "text\nso sad :\\\nfine\n", ["so sad :\\", "fine"]),
        ("a.csv", "text\n", []),
        ("a.csv", "id,title,text\n", []),
        ("a.csv", "", []),
    ],
)
def test_every_record_is_a_document(write, name, content, texts):
    assert list(read_documents(write(name, content))) == texts


def test_a_title_above_one_column_is_passed_when_the_column_is_named(write):
    assert list(read_documents(write("a.csv", "Reviews\n\ntext\na\n\nb\n"), "text")) == [
        "a",
        "",
        "b",
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("row", "message"),
    [("9,a, b", "too many cells"), ("9", "too few cells"), ('9,"open', "double quote")],
)
def test_a_broken_row_is_an_error_with_the_line_that_an_editor_shows(write, row, message, line_end):
    content = f"Title\n{CLEAN} \n\n{row}\n10,fine\n".replace("\n", line_end)
    with pytest.raises(ValueError, match=rf"a\.csv, line 12: .*{message}"):
        list(read_documents(write("a.csv", content), "text"))


def test_a_fault_far_into_a_file_loses_and_repeats_no_row(write, monkeypatch):
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 30_000)
    texts = [f"row\n{i}" for i in range(20_000)]
    content = table([["id", "text"], *enumerate(texts)])
    assert list(read_documents(write("a.csv", content + "  \n0,end\n"))) == [*texts, "end"]
    with pytest.raises(ValueError, match="line 40002: this row has too many cells"):
        list(read_documents(write("a.csv", content + "0,a,b\n")))


def test_a_cell_may_hold_a_book(write):
    book = "word\n" * 1_000_000
    assert list(read_documents(write("a.csv", f'id,text\n1,"{book}"\n2,b\n'))) == [book, "b"]


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("id,text,label\n1,a,b\n", None, "--column text .* 'id', 'text', 'label'"),
        ("id,text,label\n1,,b\n", None, "name the column"),
        ("id,text\n1,body\n", "body", "no column 'body'.* 'id', 'text'"),
        ("Text,TEXT\na,b\n", "text", "more than one column 'text'"),
        ("1,good\n2,bad\n", None, "--header-line 0"),
        ("This is the first document\nand the second\n", None, "--header-line 0"),
        ("id,text\n1,crème\n".encode("cp1252"), None, "line 2: .*--encoding cp1252"),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(write, content, column, message):
    with pytest.raises(ValueError, match=message):
        list(read_documents(write("a.csv", content), column))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("1,é\n2,b\n", {"header_line": 0}),
        ("é\nb\n", {"header_line": 0}),
        ("ham\té\nspam\tb\n", {"header_line": 0, "column": "2"}),
        ("from,shop\nid,text\n1,é\n2,b\n", {"header_line": 2}),
        ("id^text\n1^é\n2^b\n", {"delimiter": "^"}),
        ("Text,TEXT\nx,é\ny,b\n", {"column": "TEXT"}),
        ("id,Re\u0301sume\u0301\n1,é\n2,b\n", {"column": "résumé"}),
        ("id,it's\n1,é\n2,b\n".encode("cp1252"), {"encoding": "cp1252", "column": "it's"}),
    ],
)
def test_options_settle_it(write, content, options):
    assert list(read_documents(write("a.dat", content), format="csv", **options)) == ["é", "b"]


def test_with_a_column_the_files_of_a_folder_are_tables(write):
    write("in/_SUCCESS", "")
    write("in/part-0.CSV.gz", gzip.compress(CLEAN.encode()))
    write("in/part-1.jsonl", '{"text": "end"}')
    assert list(read_documents("in", "text")) == [*TEXTS, "end"]


def test_a_table_needs_no_temporary_folder(write, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert list(read_documents(write("a.csv.gz", gzip.compress(CLEAN.encode("utf-16"))))) == TEXTS


def test_without_pyarrow_the_message_names_the_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match=r"a\.csv needs pyarrow.*\[tables\]"):
        list(read_documents(write("a.csv", CLEAN)))


def test_cells_that_look_like_rows_are_read_across_pieces(write, monkeypatch):
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 1000)
    texts = ["1,a\n" * (i % 30) + '"\n' * (i % 3) for i in range(300)]
    assert list(read_documents(write("a.csv", table([["id", "text"], *enumerate(texts)])))) == texts


@pytest.mark.parametrize("closed", ['"a\n"', '"a,"', '""""', '5" nail', r'"a\"b"', '""'])
@pytest.mark.parametrize("unclosed", ['"open', '"open ""', ' "\n3,x\n', '"""'])
def test_a_quote_that_never_closes_drops_no_rows(write, closed, unclosed):
    assert len(list(read_documents(write("a.csv", f"id,text\n1,{closed}\n"), "text"))) == 1
    with pytest.raises(ValueError, match="double quote"):
        list(read_documents(write("a.csv", f"id,text\n1,{closed}\n2,{unclosed}"), "text"))


def test_a_quote_that_stays_open_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 50)
    monkeypatch.setattr(delimited, "MOST_QUOTED_BYTES", 400)
    path = write("a.csv", 'id,text\n1,a\n2,"' + "a\n" * 1000 + '"\n3,b\n')
    with pytest.raises(ValueError, match="line 3: a cell starts with a double quote"):
        list(read_documents(path))


def test_a_title_above_one_column_is_never_taken_for_its_header(write):
    with pytest.raises(ValueError, match="cannot tell whether 'Shop report' is the header"):
        list(read_documents(write("a.csv", "Shop report\n\ntext\nfirst review\n")))


def test_lines_of_spaces_do_not_hide_a_broken_row(write):
    path = write("a.csv", "text,b,c,d,e\n \n \na,1,2,3,4\n \nb,1\nc,1,2,3,4\n")
    with pytest.raises(ValueError, match="line 6: this row has too few cells"):
        list(read_documents(path, "text"))


@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize(
    "texts",
    [
        ["Hello, world", "Good, cheap", "Fine"],
        ["Born, then", "Won, 1991", "Lost, 1992"],
        ["Some words", "Plain, text", "Other, thing"],
        ["First; second", "Third; fourth"],
    ],
)
def test_punctuation_in_one_column_makes_no_second_header(write, texts, column):
    assert list(read_documents(write("a.csv", "\n".join(["text", *texts])), column)) == texts


def test_lines_that_are_no_table_name_the_format_that_reads_them(write):
    with pytest.raises(ValueError, match=r"line 2: .*--format lines"):
        list(read_documents(write("a.csv", "Good, cheap\nBad\n"), "1", header_line=0))


@pytest.mark.parametrize(
    ("names", "comma"), [(["Review"], ", "), (["id", "Review"], ", "), (["id", "Review"], ",")]
)
def test_a_comma_in_every_sentence_is_not_the_delimiter(write, names, comma):
    texts = [f"It came late{comma}but it works.", f"If you can{comma}get the other one."]
    rows = [[str(number), text][-len(names) :] for number, text in enumerate(texts)]
    path = write("a.csv", table([names, *rows], delimiter=";"))
    assert list(read_documents(path)) == texts


@pytest.fixture(params=[0, 30_000], ids=["at the top", "far down"])
def filler(request):
    """A number of plain rows, which puts what follows in the first block or in a later one."""
    return request.param


@pytest.mark.parametrize(("name", "gap"), [("a.tsv", "\t"), ("a.csv", "\t"), ("a.csv", "|")])
def test_two_valid_readings_with_other_rows_are_refused(write, name, gap, filler):
    content = "id\ttext\n" + "0\tplain\n" * filler + '1\t"first\n\tsecond"\n2\tplain\n'
    path = write(name, content.replace("\t", gap))
    with pytest.raises(ValueError, match=r"--quoting standard.*--quoting none"):
        list(read_documents(path, "text"))
    quoted, unquoted = (list(read_documents(path, "text", quoting=q)) for q in ("standard", "none"))
    assert quoted[filler:] == [f"first\n{gap}second", "plain"]
    assert unquoted[filler:] == ['"first', 'second"', "plain"]


@pytest.mark.parametrize(
    ("gap", "cell", "evidence", "texts"),
    [
        ("\t", '"same"', '"Big" dogs', ['"same"', '"Big" dogs']),
        ("\t", '"same"', '"open', ['"same"', '"open']),
        ("\t", '"same"', '"a\tb"', ["same", "a\tb"]),
        ("\t", '"same"', '"a\nb"', ["same", "a\nb"]),
        (",", r'"a\\b"', r'"say \"hi\""', [r"a\b", 'say "hi"']),
        (",", r'"a\\b"', r'"C:\dir\"', [r"a\\b", "C:\\dir\\"]),
        (";", r'"one\ntwo C:\dir"', r'"say \"hi\""', [r"one\ntwo C:\dir", 'say "hi"']),
        (",", r"C:\dir", r"a\, b", [r"C:\dir", "a, b"]),
        (",", "plain", r'"a\",b"', ["plain", 'a",b']),
    ],
)
def test_evidence_anywhere_settles_the_whole_file(write, gap, cell, evidence, texts, filler):
    cells = [cell, *["plain"] * filler, evidence, *["plain"] * filler, cell]
    path = write("a.csv", f"id{gap}text\n" + "".join(f"1{gap}{cell}\n" for cell in cells))
    found = list(read_documents(path, "text"))
    assert [found[0], found[filler + 1], found[-1]] == [*texts, texts[0]]
    assert len(found) == len(cells)


@pytest.mark.parametrize(
    ("name", "content", "options", "texts"),
    [
        ("a.csv", 'text,"note\na,1\nb,2\n', {"column": "text"}, ["a", "b"]),
        ("a.csv", '"text\na\nb\n', {"header_line": 1}, ["a", "b"]),
        ("a.tsv", '"a\t1\n5" nail\t2\n', {"header_line": 0}, ['"a', '5" nail']),
    ],
)
def test_a_stray_quote_in_the_first_line_swallows_no_rows(write, name, content, options, texts):
    with pytest.raises(ValueError, match=r"line 1: .*--quoting none"):
        list(read_documents(write(name, content), **options))
    assert list(read_documents(name, quoting="none", **options)) == texts


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("cell", ["word\n", "word ", 'a,;\t"\n'])
@pytest.mark.parametrize("repeats", [2, 15_000, 40_000])
def test_a_first_row_of_any_size_gives_the_width(write, delimiter, place, cell, repeats):
    row = ["1", "2"]
    row.insert(place, book := cell * repeats)
    path = write("a.csv", table([row, ["b"] * 3], delimiter=delimiter))
    options = {"header_line": 0, "delimiter": delimiter if ";" in cell else None}
    assert list(read_documents(path, str(place + 1), **options)) == [book, "b"]
    assert len(list(read_documents(path, "3", **options))) == 2


def test_a_first_row_may_have_backslashes_as_spark_writes_them(write):
    path = write("a.csv", '1,"say \\"hi\\", then go"\n2,b\n')
    assert list(read_documents(path, header_line=0)) == ['say "hi", then go', "b"]


def test_a_header_may_be_long_or_far_down(write):
    names = [f"column{number}" for number in range(10_000)]
    assert list(read_documents(write("a.csv", table([[*names, "text"]] * 2)), "text")) == ["text"]
    path = write("a.csv", "export detail\n" * 10_000 + CLEAN)
    assert list(read_documents(path, header_line=10_001)) == TEXTS


def test_row_names_as_r_writes_them_are_never_joined_to_the_text(write):
    with pytest.raises(ValueError, match="line 2"):
        list(read_documents(write("a.tsv", '"text"\n"1"\t"good"\n"2"\t"bad"\n'), "text"))


def test_tabs_do_not_vouch_for_standard_quoting_against_backslashes(write):
    path = write("a.tsv", "id\ttext\n1\tfirst\\\n\\\tsecond\n")
    with pytest.raises(ValueError, match="--quoting backslash"):
        list(read_documents(path, "text"))
    assert list(read_documents(path, "text", quoting="backslash")) == ["first\n\tsecond"]


def test_text_after_a_closing_quote_is_never_joined_to_the_cell(write):
    path = write("a.csv", 'id,text\n1,"Big" dogs\n')
    with pytest.raises(ValueError, match=r"line 2: .*--quoting none"):
        list(read_documents(path))
    assert list(read_documents(path, quoting="none")) == ['"Big" dogs']


@pytest.mark.parametrize(
    ("content", "column", "position", "texts"),
    [
        ("Acme Ltd\nNorthwind\n", None, None, ["Acme Ltd", "Northwind"]),
        ("apple\npear\n", None, None, ["apple", "pear"]),
        ("Great review\nBad\n", None, None, ["Great review", "Bad"]),
        ("Acme,\nGlobex,5\n", None, None, ["Acme", "Globex"]),
        ("good,true\nbad,false\n", None, None, ["good", "bad"]),
        ('"3","Rates rise","Banks moved."\n"1","Cup","Won."\n', "3", "3", ["Banks moved.", "Won."]),
        ("2,Rates rise\n1,Cup\n", "2", "2", ["Rates rise", "Cup"]),
        ("ham\t1\nspam\t0\n", "1", "1", ["ham", "spam"]),
    ],
)
def test_a_first_line_that_may_be_data_is_not_lost(write, content, column, position, texts):
    path = write("a.csv", content)
    with pytest.raises(ValueError, match=r"cannot tell whether .* --header-line 0"):
        list(read_documents(path, column))
    assert list(read_documents(path, position, header_line=0)) == texts


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Firm\nAcme\n", {"column": "firm"}),
        ("Firm\nAcme\n", {"header_line": 1}),
        ("Company Name\nAcme\n", {}),
        ("clean_text\nAcme\n", {}),
        ("reviewText\nAcme\n", {}),
        ("comments\nAcme\n", {}),
        (",text\n0,Acme\n", {}),
        (",0,1\n0,x,Acme\n", {"column": "1"}),
        ("id,2020\n0,Acme\n", {"column": "2020"}),
    ],
)
def test_a_first_line_that_is_named_or_usual_is_the_header(write, content, options):
    assert list(read_documents(write("a.csv", content), **options)) == ["Acme"]


def test_a_document_that_looks_like_a_header_does_not_replace_the_real_one(write):
    path = write("a.csv", "text\nplain,text\nred,green\n")
    with pytest.raises(ValueError, match=r"cannot tell whether.*--header-line 1"):
        list(read_documents(path, "text"))
    assert list(read_documents(path, "text", header_line=1)) == ["plain,text", "red,green"]


def test_without_a_header_a_doubtful_delimiter_is_refused(write):
    path = write("a.csv", "1;a,b\n2;c,d\n")
    with pytest.raises(ValueError, match="--delimiter ';'"):
        list(read_documents(path, "2", header_line=0))
    for content, texts in {'1,"a|b|c"\n': ["a|b|c"], "1;a, b\n": ["a, b"]}.items():
        assert list(read_documents(write("a.csv", content * 2), "2", header_line=0)) == texts * 2


@pytest.mark.parametrize("header", ["id,text", "'id','text'"])
@pytest.mark.parametrize("column", [None, "text"])
def test_single_quotes_are_named_and_then_work(write, header, column):
    path = write("a.csv", f"{header}\n1,'two\nlines'\n2,'it''s \"so\", yes'\n")
    with pytest.raises(ValueError, match='quote="\'"'):
        list(read_documents(path, column))
    assert list(read_documents(path, column, quote="'")) == ["two\nlines", 'it\'s "so", yes']


def test_the_column_with_the_most_text_is_suggested(write):
    for content, best in {"ham,Call me later\n": "v2", "Call me later,ham\n": "v1"}.items():
        with pytest.raises(ValueError, match=f"--column {best} "):
            list(read_documents(write("a.csv", "v1,v2\n" + content)))


@pytest.mark.parametrize("early", ["5", ""])
def test_text_in_another_column_is_found_wherever_it_stands(write, early, filler):
    path = write("a.csv", "code,remark\n" + f"a1,{early}\n" * filler + "a2,At last some words\n")
    with pytest.raises(ValueError, match="name the column"):
        list(read_documents(path))


def test_several_columns_are_joined_in_the_order_given(write):
    path = write("a.csv", "id,text,title\n1,a,A\n2,,B\n")
    assert list(read_documents(path, ["title", "text"])) == ["A\na", "B\n"]


@pytest.mark.parametrize("delimiter", ["§", " ", "\x1f"])
def test_any_character_may_be_the_delimiter(write, delimiter):
    texts = [f"a{delimiter}b", "\x1f\x1e", *TEXTS]
    path = write("a.csv", table([["id", "text"], *enumerate(texts)], delimiter=delimiter))
    assert list(read_documents(path, delimiter=delimiter)) == texts


def test_a_nul_hides_no_quote_or_delimiter(write):
    texts = [f"{'a' * i}\0{mark}{'b' * 30}" for i in range(40) for mark in ',"\nb'] * 250
    path = write("a.csv", table([["text", "id"], *([text, 1] for text in texts)]))
    assert list(read_documents(path, "text")) == texts
