import errno
import sys
import textwrap
from pathlib import Path

import pytest

from fastvec._runtime import progress
from fastvec.cli import main
from fastvec.cli.terminal import show, width


def test_a_summary_shows_the_top_terms_of_the_first_documents(succeed):
    Path("a.txt").write_text("tea tea cake\n\n  milk\ttea\n")
    assert succeed("count a.txt").splitlines() == [
        "a.txt: 3 documents (1 empty), 3 terms, 4 stored values, 1 row with none",
        "",
        "Top terms of the first documents",
        "",
        "  line 1: tea tea cake",
        "      tea 2   cake 1",
        "  line 3: milk tea",
        "      milk 1   tea 1",
        "",
        "Add -o out.npz to save the matrix.",
    ]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("tfidf .", "\n  .{}in.txt\n      the 0."),
        ("hash in.txt --n-features 1 --no-alternate-sign", "\n      #0 1.00\n"),
        (
            "cooccur in.txt --window 1",
            "within 1 word on either side, and how often each was seen\n",
        ),
        ("vectors in.txt --n-components 2 --min-count 1", "Nearest words\n\n  the "),
    ],
)
def test_each_kind_of_result_has_a_summary(succeed, command, expected):
    assert expected.format("/") in succeed(command).replace("\\", "/")


@pytest.mark.parametrize("command", ["count", "cooccur", "vectors --n-components 2 --min-count 1"])
def test_users_text_cannot_steer_or_overflow_the_terminal(succeed, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    Path("a.txt").write_text(f"\x1b[2J \x9b1m \u202eab {'猫' * 90} \x07\n" * 2, encoding="utf-8")
    lines = succeed(rf"{command} a.txt --token-pattern '\S+'").split("\n")
    assert any(r"\x1b[2j" in line for line in lines)
    assert all(line.isprintable() and width(line) <= 80 for line in lines)


def test_an_error_cannot_steer_the_terminal(fail):
    assert r"\x1b[2J" in fail("count '\x1b[2J\n.txt'")


def test_a_result_with_nothing_in_it_has_only_its_sizes(succeed):
    Path("a.txt").write_text("alone\n")
    assert succeed("cooccur a.txt").startswith(
        "a.txt: 1 document (0 empty), 1 word, 0 stored values\n\nAdd -o"
    )
    assert succeed("hash a.txt --token-pattern x").count("\n") == 3


@pytest.mark.parametrize(
    ("is_terminal", "option", "has_bar"),
    [(True, [], True), (False, [], False), (True, ["--no-progress"], False)],
)
def test_a_bar_goes_to_a_terminals_standard_error(
    documents, capsys, monkeypatch, is_terminal, option, has_bar
):
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert main(["count", "in.txt", *option]) == 0
    out, err = capsys.readouterr()
    assert (" documents" in err, "\r" in out) == (has_bar, False)


@pytest.mark.parametrize("options", ["--weighting harmonic", "--direction left"])
def test_pairs_come_in_their_usual_order_with_their_counts(succeed, options):
    Path("a.txt").write_text("".join(f"w{n} o clock v{n}\n" for n in range(7)))
    assert succeed(f"cooccur a.txt --window 1 {options}").splitlines()[4].split() == [
        *("o", "+", "clock", "7")
    ]


@pytest.mark.parametrize("options", ["", "-o out.npz", "--save-model model"])
@pytest.mark.parametrize("command", ["count", "hash", "cooccur"])
@pytest.mark.parametrize("source", ["a.csv", "a.jsonl", "a.txt", "a"])
def test_every_summary_counts_the_documents_and_the_empty_ones(succeed, source, command, options):
    if source in ("a.csv", "a.jsonl"):
        pytest.importorskip("pyarrow")
    Path("a.csv").write_text('id,text\n1,aa bb\n2,\n3,""\n')
    Path("a.jsonl").write_text('{"text":"aa bb"}\n{"text":null}\n{"text":""}\n')
    Path("a.txt").write_text("aa bb\n\n\n")
    Path("a").mkdir()
    for name, text in {"1": "aa bb", "2": "", "3": ""}.items():
        Path("a", name).write_text(text)
    assert ": 3 documents (2 empty), " in succeed(f"{command} {source} {options}")


@pytest.mark.parametrize(
    "text", ["我们今天在公园里散步。天气很好。", "ภาษาไทยเขียนติดกันโดยไม่เว้นวรรค"]
)
def test_a_script_without_spaces_gets_advice_that_works(succeed, warn, text):
    Path("a.txt").write_text(f"{text} ok\n" * 3, encoding="utf-8")
    assert "--split-unspaced" in warn("count a.txt")
    assert "word segmenter" in warn("cooccur a.txt")
    succeed("count a.txt --split-unspaced")
    succeed("count a.txt --analyzer char")


def test_segmented_or_quoted_chinese_gets_no_advice(succeed):
    Path("a.txt").write_text("我们 今天 在 公园 散步\n", encoding="utf-8")
    Path("b.txt").write_text("The sign over the door said 我们今天在公园里散步\n", encoding="utf-8")
    succeed("count a.txt")
    succeed("count b.txt")


@pytest.mark.parametrize("columns", [60, 72, 100])
def test_wrapped_prose_gets_advice_that_works(succeed, warn, documents, columns):
    paragraphs = [". ".join(filter(None, documents * (3 + n % 4))) + "." for n in range(8)]
    wrapped = "\n\n".join(textwrap.fill(paragraph, columns) for paragraph in paragraphs)
    Path("a.txt").write_text(wrapped, encoding="utf-8")
    Path("b.txt").write_text("\n\n".join(paragraphs * 9), encoding="utf-8")
    assert "--format paragraphs" in warn("collocations a.txt")
    assert "8 documents" in succeed("count a.txt --format paragraphs")
    succeed("count a.txt --format lines")
    succeed("count b.txt")


def test_windows_error_for_a_closed_pipe_is_a_broken_pipe(monkeypatch):
    def flush():
        raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "flush", flush)
        with pytest.raises(BrokenPipeError):
            show(["line"])
