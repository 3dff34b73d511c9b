import errno
import os
import stat
from pathlib import Path

import pytest

from fastvec._runtime.atomic import atomic_write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and links")


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "old").write_bytes(b"old")
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_files_take_their_names_only_at_the_end(old, tmp_path):
    with atomic_write(old, str(tmp_path / "new")) as (first, second):
        first.write(b"one")
        second.write(b"two")
        first.flush()
        assert (old.read_bytes(), (tmp_path / "new").exists()) == (b"old", False)
    assert contents(tmp_path) == {"old": b"one", "new": b"two"}


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failure_leaves_the_folder_as_it_was(old, tmp_path, error):
    def write():
        with atomic_write(old, tmp_path / "new") as files:
            files[0].write(b"half")
            raise error

    with pytest.raises(error):
        write()
    assert contents(tmp_path) == {"old": b"old"}


@pytest.mark.parametrize("name", ["folder", "absent/file", "old/file"])
def test_a_path_that_cannot_be_written_is_named(old, tmp_path, name):
    (tmp_path / "folder").mkdir()
    with (
        pytest.raises(OSError, match=name.split("/")[-1] + "'"),
        atomic_write(old, tmp_path / name),
    ):
        pass
    assert contents(tmp_path) == {"old": b"old"}


def test_the_longest_name_can_be_written(tmp_path):
    with atomic_write(tmp_path / ("n" * (255 if os.name == "posix" else 50))) as (file,):
        file.write(b"new")
    assert list(contents(tmp_path).values()) == [b"new"]


@posix_only
def test_a_private_file_stays_private_throughout(old):
    old.chmod(0o600)
    with atomic_write(old) as (file,):
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


@posix_only
def test_a_link_is_written_through(old, tmp_path):
    (link := tmp_path / "link").symlink_to(old)
    with atomic_write(link) as (file,):
        file.write(b"new")
    assert (link.is_symlink(), old.read_bytes()) == (True, b"new")


def test_a_read_only_file_is_refused(old, tmp_path):
    old.chmod(0o444)
    with pytest.raises(PermissionError, match=r"read-only.*old'"), atomic_write(old):
        pass
    assert contents(tmp_path) == {"old": b"old"}


@pytest.mark.parametrize("held", ["a", "b", "old"])
@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
def test_a_file_that_cannot_be_replaced_keeps_the_whole_set(
    old, tmp_path, monkeypatch, held, error
):
    def replace(source, target):
        if held in (source.name, target.name):
            raise error(errno.EACCES, "Held open", str(source), None, str(target))
        os.replace(source, target)

    for name in "ab":
        (tmp_path / name).write_text(name)
    before, paths = contents(tmp_path), [tmp_path / name for name in ("a", "new", "b", "old")]
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(error) as raised, atomic_write(*paths):
        pass
    assert contents(tmp_path) == before
    if error is PermissionError:
        assert str(raised.value).endswith(f"Held open: {str(tmp_path / held)!r}")


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to replace an open file")
def test_a_file_held_open_keeps_the_whole_set(old, tmp_path):
    with (
        old.open("rb"),
        pytest.raises(PermissionError, match=r"old'$"),
        atomic_write(tmp_path / "new", old),
    ):
        pass
    assert contents(tmp_path) == {"old": b"old"}


def test_an_inner_call_writes_a_member_of_the_outer_set(old, tmp_path):
    with atomic_write(tmp_path / "new", old):
        with atomic_write(old) as (file,):
            file.write(b"inner")
        assert old.read_bytes() == b"old"
    assert contents(tmp_path) == {"old": b"inner", "new": b""}
