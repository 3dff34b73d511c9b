import bz2
import codecs
import gzip
import io
import lzma
import os
import pickle
import re
import sys
import tarfile
import zipfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fastvec import read_documents
from fastvec._documents.blocks import Utf8Block
from fastvec.files import text as text_module

LINES = ["Crème brûlée", "", "  ", "猫 and a\x0bform\u2028feed", "last"]
CLEAN = "\n".join(LINES) + "\n"
MARKED = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
}
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "XZ": lzma.compress,
    "zst": lambda data: pytest.importorskip("pyarrow").compress(data, "zstd", asbytes=True),
}


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    content=st.text(st.sampled_from("\n\ra é猫😀\x85"), max_size=40),
    block_bytes=st.integers(1, 9),
    codec=st.sampled_from([None, *MARKED]),
)
def test_lines_are_pythons_wherever_blocks_are_cut(write, content, block_bytes, codec):
    path = write("a.txt", MARKED[codec] + content.encode(codec) if codec else content)
    with mock.patch.object(text_module, "BLOCK_BYTES", block_bytes):
        documents = list(read_documents(path))
    assert documents == [line.removesuffix("\n") for line in io.StringIO(content, newline=None)]


def test_lines_reach_the_kernels_as_bytes(write):
    (block,) = read_documents(write("a.txt", CLEAN)).blocks()
    assert isinstance(block, Utf8Block)
    assert block.data == CLEAN.encode()


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_compressed_files_are_read_through_every_member(write, extension):
    path = write(f"a.txt.{extension}", COMPRESSORS[extension](CLEAN.encode("utf-16")))
    twice = write(f"b.{extension}", COMPRESSORS[extension](CLEAN.encode()) * 2)
    assert list(read_documents([path, Path(twice)])) == LINES * 3


@pytest.mark.parametrize("extension", COMPRESSORS)
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-9],
        lambda data: data[1:],
        lambda data: b"",
        lambda data: data + data[1:],
        lambda data: data + data[:-9],
    ],
    ids=["cut", "no start", "empty", "second has no start", "second is cut"],
)
def test_a_damaged_archive_is_an_error_that_names_it(write, extension, damage):
    path = write(f"a.{extension}", damage(COMPRESSORS[extension](CLEAN.encode())))
    with pytest.raises(ValueError, match=f"a.{extension} cannot be decompressed"):
        list(read_documents(path))


@pytest.mark.parametrize("path", ["in/a.txt", "in"])
def test_a_legacy_code_page_is_named_by_its_line_and_then_works(write, monkeypatch, path):
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 16)
    write("in/a.txt", ("plain\r\n" * 30 + "crème €").encode("cp1252"))
    with pytest.raises(ValueError, match=r"a\.txt, line 31: .*--encoding cp1252"):
        list(read_documents(path))
    assert list(read_documents(path, encoding="cp1252"))[-1].endswith("crème €")


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (b"ok\nok\n\x81", "cp1252"),
        ("ok\nok\nab".encode("utf-16")[:-1], None),
        ("ok\nok\n\ud800a".encode("utf-16", "surrogatepass"), None),
        (b"ok\nok\n\xed\xa0\x80", None),
        (codecs.BOM_UTF8 + b"ok\nok\n\xc3", None),
    ],
)
def test_bytes_that_the_encoding_lacks_are_an_error_with_their_line(write, content, encoding):
    with pytest.raises(ValueError, match=r"a\.txt, line 3: not"):
        list(read_documents(write("a.txt", content), encoding=encoding))


def test_a_byte_order_mark_outranks_the_encoding_given(write):
    paths = [write("a", "é".encode("utf-8-sig")), write("b", "è".encode("cp1252"))]
    assert list(read_documents(paths, encoding="cp1252")) == ["é", "è"]


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line", ["plain words", "да нет"])
def test_unmarked_utf16_is_not_taken_for_utf8(write, codec, line):
    path = write("a.txt", f"{line}\n".encode(codec))
    with pytest.raises(ValueError, match=f"--encoding {codec}"):
        list(read_documents(path))
    with pytest.raises(ValueError, match="no byte-order mark"):
        list(read_documents(path, encoding="UTF16"))
    assert list(read_documents(path, encoding=codec)) == [line]


def test_a_stray_nul_is_text(write):
    assert list(read_documents(write("a.txt", "fixed width\0\0\n"))) == ["fixed width\0\0"]


def test_a_folder_is_its_visible_files_in_sorted_order(write):
    write("in/b.csv", "x,y\r\n1,2")
    write("in/a/z.txt.gz", gzip.compress(b"packed"))
    write("in/a.txt", "é".encode("utf-16"))
    write("in/C.txt", "")
    write("in/.DS_Store", b"\0\0\0\1")
    write("in/.git/HEAD", "hidden")
    write("in/desktop.ini", "[.ShellClassInfo]".encode("utf-16"))
    assert list(read_documents("in")) == ["", "packed", "é", "x,y\n1,2"]


def test_a_folder_of_small_and_large_files_keeps_its_order(write):
    texts = [
        f"{i:03}é".ljust([4, 65_534, 65_535, 65_536][i % 4] if i % 7 == 0 else 9)
        for i in range(200)
    ]
    for content in texts:
        write(f"in/{content[:4]}", content)
    corpus = read_documents("in")
    assert list(corpus) == texts
    os.remove("in/100é")
    with pytest.raises(FileNotFoundError, match="100é"):
        list(corpus)


@pytest.mark.skipif(sys.platform == "win32", reason="Links need a privilege.")
def test_links_in_a_folder_are_followed_or_refused_but_never_skipped(write):
    write("in/a.txt", "a")
    write("other/b.txt", "b")
    os.symlink("../other", "in/link")
    assert list(read_documents("in")) == ["a", "b"]
    os.symlink("../in", "other/back")
    with pytest.raises(ValueError, match="back is a link to a folder that contains it"):
        read_documents("in")
    os.symlink("nowhere", "in/broken")
    with pytest.raises(ValueError, match="broken is a broken link"):
        read_documents("in")


def test_the_format_overrides_the_name(write):
    write("in/a.csv", "one\ntwo\n")
    assert list(read_documents("in", format="lines")) == ["one", "two"]
    assert list(read_documents("in/a.csv", format="whole")) == ["one\ntwo\n"]


def test_files_are_read_on_each_pass_from_where_they_were_named(write, monkeypatch, tmp_path):
    corpus = read_documents(write("a.txt", "before"))
    write("a.txt", "after")
    monkeypatch.chdir(tmp_path.parent)
    assert list(corpus) == list(corpus) == list(pickle.loads(pickle.dumps(corpus))) == ["after"]


def test_standard_input_can_be_read_again_and_leaves_no_file(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    corpus = read_documents("-")
    assert list(corpus) == list(corpus) == LINES
    copy = corpus.sources[0].path
    del corpus
    assert not os.path.exists(copy)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"paths": "absent.txt"}, FileNotFoundError, "absent.txt"),
        ({"encoding": "klingon"}, LookupError, "klingon"),
        ({"encoding": "base64"}, LookupError, "base64"),
        ({"format": "xlsx"}, ValueError, "format must be one of lines"),
        ({"format": "lines", "column": "text"}, ValueError, "has no columns"),
        ({"column": 1}, TypeError, "column must be a name"),
        ({"column": ["text", 1]}, TypeError, "column must be a name"),
        ({"paths": "absent*.txt"}, FileNotFoundError, r"absent\*"),
        ({"quoting": "all"}, ValueError, "quoting must be one of standard"),
        ({"quote": "''"}, ValueError, "quote must be one"),
        ({"quote": "'", "delimiter": "'"}, ValueError, "no quote"),
        ({"errors": "skip"}, LookupError, "skip"),
        ({"errors": "surrogateescape"}, ValueError, "errors must be"),
        ({"delimiter": "::"}, ValueError, "one character"),
        ({"header_line": False}, ValueError, "line number"),
    ],
)
def test_bad_arguments_are_refused_before_any_reading(write, arguments, error, message):
    with pytest.raises(error, match=message):
        read_documents(**{"paths": write("a.txt", "a"), **arguments})


@pytest.mark.parametrize("encoding", [None, "latin-1"])
@pytest.mark.parametrize("path", ["in", "in/a"])
def test_a_packed_file_is_named_for_what_it_is_in_any_encoding(write, path, encoding):
    with zipfile.ZipFile(workbook := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    for kind, content in {
        "an Office file": workbook.getvalue(),
        "gzip": gzip.compress(b"text"),
        "xz": lzma.compress(b"text"),
    }.items():
        write("in/a", content)
        with pytest.raises(ValueError, match=f"a is not text, but .*{kind}"):
            list(read_documents(path, encoding=encoding))


@pytest.mark.parametrize("extension", ["gz", "bz2", "XZ"])
@pytest.mark.parametrize("zeros", [4, 200_000])
def test_padding_between_streams_hides_none(write, extension, zeros):
    stream = COMPRESSORS[extension](CLEAN.encode()) + bytes(zeros)
    assert list(read_documents(write(f"a.{extension}", stream * 2))) == LINES * 2


@pytest.mark.parametrize("mode", ["", "gz", "xz"])
@pytest.mark.parametrize("layout", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_archive_is_called_one(write, mode, layout):
    path = f"corpus.tar.{mode}".rstrip(".")
    with tarfile.open(write(path, ""), f"w:{mode}", format=layout) as archive:
        archive.add(write("a.txt", CLEAN))
    with pytest.raises(ValueError, match="is not text, but a tar archive"):
        list(read_documents(path))


@pytest.mark.parametrize("format", ["lines", "paragraphs", "whole", "csv"])
@pytest.mark.parametrize(
    ("content", "side"),
    [
        (b"text\ncr\xc3\xa8me\nit\x92s", "before"),
        (b"text\ncr\xc3\xa8me\n" + b"plain\n" * 20_000 + b"it\x92s \x92", "before"),
        (b"text\nit\x92s\ncr\xc3\xa8me", "after"),
    ],
    ids=["near", "far", "first"],
)
def test_a_stray_byte_in_utf8_is_not_taken_for_a_code_page(write, format, content, side):
    path = write("a.txt", content)
    with pytest.raises(ValueError, match=f"text {side} it is.*--errors replace") as caught:
        list(read_documents(path, format=format))
    assert "cp1252" not in str(caught.value)
    text = "\n".join(read_documents(path, format=format, errors="replace"))
    assert content.decode(errors="replace").endswith(text)
    assert "crème" in text


def test_errors_apply_to_any_encoding(write):
    path = write("a.txt", b"a\x81b\xe9")
    assert list(read_documents(path, encoding="cp1252", errors="ignore")) == ["abé"]


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(content=st.text(st.sampled_from("\n\n\r\t aé"), max_size=40), block_bytes=st.integers(1, 50))
def test_paragraphs_end_at_blank_lines_wherever_blocks_are_cut(write, content, block_bytes):
    text = io.StringIO(content, newline=None).read()
    expected = list(re.finditer(r"^.*\S.*(?:\n.*\S.*)*", text, re.MULTILINE))
    with mock.patch.object(text_module, "BLOCK_BYTES", block_bytes):
        corpus = read_documents(write("a.txt", content), format="paragraphs")
        assert list(corpus) == [match[0] for match in expected]
        lines = [line for batch in corpus.columns(["line"]) for line in batch["line"]]
    assert lines == [text.count("\n", 0, match.start()) + 1 for match in expected]
