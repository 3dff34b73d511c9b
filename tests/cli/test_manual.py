"""Runs the sessions on the manual's page about the command."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "command-line.md"


def test_the_sessions_print_what_the_manual_shows(succeed):
    pytest.importorskip("pyarrow")
    sessions = re.findall(r"```console\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    steps = re.findall(r"^\$ (\w+) (.*)\n((?:(?!\$ ).*\n)*)", "".join(sessions), re.MULTILINE)
    assert len(steps) > 5
    for program, arguments, shown in steps:
        if program == "fastvec":
            assert succeed(arguments) == shown
        elif (path := Path(arguments)).exists():
            assert path.read_text() == shown
        else:
            path.write_text(shown)
