import json
import shlex
import warnings
from pathlib import Path

import pytest

from fastvec.cli import main


@pytest.fixture
def documents(tmp_path, monkeypatch):
    """Some documents, which are the lines of in.txt in a fresh working folder."""
    monkeypatch.chdir(tmp_path)
    documents = [
        "The quick brown fox jumps over the lazy dog",
        "",
        "A café by the river serves the foxes tea",
        "The dog is jumping over a river",
        "Tea for the quick dog at the café",
    ]
    Path("in.txt").write_text("\n".join(documents), encoding="utf-8")
    return documents


@pytest.fixture
def succeed(documents, capsys):
    """Run a command in this process, and return what it printed."""

    def succeed(command):
        status, (out, err) = main(shlex.split(command)), capsys.readouterr()
        assert (status, err) == (0, ""), err
        return out

    return succeed


@pytest.fixture
def fail(documents, capsys):
    """Run a command that must fail with one line and change no file, and return that line."""

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def fail(command, status=1):
        before = files()
        assert main(shlex.split(command)) == status
        out, err = capsys.readouterr()
        assert (out, err.count("\n"), files()) == ("", 1, before)
        assert err.startswith("fastvec: error: ")
        return err

    return fail


@pytest.fixture
def warn(documents, capsys):
    """Run a command that must succeed with one warning, and return that line."""

    def warn(command):
        with warnings.catch_warnings(action="default"):
            status, (_, err) = main(shlex.split(command)), capsys.readouterr()
        assert (status, err.count("\n")) == (0, 1)
        assert err.startswith("fastvec: warning: ")
        return err

    return warn


@pytest.fixture
def records():
    """Read a JSON Lines file."""
    return lambda path: [json.loads(line) for line in Path(path).read_bytes().splitlines()]


@pytest.fixture
def parquet():
    return pytest.importorskip("pyarrow.parquet")
