"""The command as a real process. Each start imports scikit-learn, so the cases are few."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest
import scipy.sparse as sp

import fastvec

# A checkout that is built in place has no script.
SCRIPT = shutil.which("fastvec", path=sysconfig.get_path("scripts"))
MODULE = [sys.executable, "-m", "fastvec"]
COMMAND = [SCRIPT] if SCRIPT else MODULE

posix_only = pytest.mark.skipif(os.name != "posix", reason="Uses signals or limits.")


@pytest.fixture(autouse=True)
def importable(documents, monkeypatch):
    if not SCRIPT:
        monkeypatch.setenv("PYTHONPATH", str(Path(fastvec.__file__).parent.parent))


def test_the_command_turns_standard_input_into_the_librarys_matrix(documents):
    arguments = [*COMMAND, "tfidf", "-", "--min-df", "2", "-o", "out.npz"]
    done = subprocess.run(arguments, input=Path("in.txt").read_bytes(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    expected = fastvec.TfidfVectorizer(min_df=2).fit_transform(documents)
    assert (sp.load_npz("out.npz") != expected).nnz == 0


def test_help_imports_nothing_heavy(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = subprocess.run([*MODULE, "tfidf", "--help"], capture_output=True, text=True, check=True)
    assert "--min-df" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert imported.isdisjoint({"numpy", "scipy", "sklearn", "pyarrow"})


def test_an_ascii_terminal_gets_escapes(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = subprocess.run([*COMMAND, "count", "in.txt"], capture_output=True, check=True)
    assert rb"caf\xe9" in done.stdout


def test_a_reader_that_stops_early_causes_no_message():
    Path("many.txt").write_text("".join(f"name {number}\n" for number in range(3000)))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "match", "many.txt"], **pipes) as process:
        assert process.stdout.readline().startswith(b"many.txt: 3,000 documents")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_file(number, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen(
        [*COMMAND, "count", "-", "-o", "out.npz"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not list(Path().glob("fastvec-*/input")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        assert process.wait() == 128 + number
        assert b"Traceback" not in process.stderr.read()
    assert os.listdir() == ["in.txt"]


@posix_only
@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("count in.txt -o out.npz", "out.npz: "),
        ("vectors in.txt --n-components 9 --min-count 1 -o out.npy", "out.npy: "),
        ("count in.txt -o out.parquet", "out.parquet: "),
        ("count - -o out.npz", "{}: "),  # The temporary folder is full, and not the output's.
    ],
)
def test_a_write_that_the_system_cuts_short_leaves_no_file(command, place, tmp_path, monkeypatch):
    import resource

    if "parquet" in command:
        pytest.importorskip("pyarrow")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = subprocess.run(
        [*COMMAND, *command.split()],
        input="word " * 1000,
        text=True,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    where = place.format(tmp_path)
    assert (done.returncode, done.stderr) == (1, f"fastvec: error: {where}File too large.\n")
    assert os.listdir() == ["in.txt"]
