import sys
from pathlib import Path

import pytest

from fastvec._documents import progress
from fastvec.cli import main
from fastvec.cli.terminal import width


def test_a_summary_shows_the_top_terms_of_the_first_documents(succeed):
    Path("a.txt").write_text("tea tea cake\n\n  milk\ttea\n")
    assert succeed("count a.txt").splitlines() == [
        "a.txt: 3 documents, 3 terms, 4 stored values",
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
        ("cooccur in.txt --window 1", "\n  quick + the  "),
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
    assert succeed("cooccur a.txt").startswith("a.txt: 1 word, 0 stored values\n\nAdd -o")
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
