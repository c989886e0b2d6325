"""Saving on a disk that does not cooperate."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from rigcompile import RigError
from rigcompile._io.saving import NewFile, plain_file, save

posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX modes and signals")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def hold(monkeypatch, name, times):
    """Let another program hold a file, as Windows shows that, for so many attempts."""
    rename = Path.replace
    attempts = iter(range(times))

    def replace(draft, target):
        if target.name == name and next(attempts, None) is not None:
            raise PermissionError(13, "Access is denied")
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("time.sleep", lambda seconds: None)


@posix_only
def test_a_file_and_its_backup_keep_its_mode(tmp_path):
    (path := tmp_path / "a").write_bytes(b"old")
    path.chmod(0o640)
    backup = save([plain_file(path, b"new")])[path]
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, backup)] == [0o640, 0o640]


def test_a_read_only_file_is_refused(tmp_path):
    (path := tmp_path / "a").write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(RigError, match="read-only"):
        save([plain_file(tmp_path / "b", b"new"), plain_file(path, b"new")])
    assert contents(tmp_path) == {"a": b"old"}


def test_a_file_that_is_held_for_a_moment_is_written(tmp_path, monkeypatch):
    hold(monkeypatch, "a", times=3)
    save([plain_file(tmp_path / "a", b"new")])
    assert contents(tmp_path) == {"a": b"new"}


def test_if_one_of_several_files_fails_all_are_as_they_were(tmp_path, monkeypatch):
    before = {"changed": b"1", "deleted": b"2", "held": b"3"}
    for name, data in before.items():
        (tmp_path / name).write_bytes(data)
    hold(monkeypatch, "held", times=1000)
    writers = dict.fromkeys(
        ["changed", "added", "deleted", "held"], lambda file: file.write(b"new")
    )
    writers["deleted"] = None
    files = [
        NewFile(path=tmp_path / name, write=write, is_disposable=lambda old: True)
        for name, write in writers.items()
    ]
    with pytest.raises(RigError, match="held: Access is denied"):
        save(files)
    assert contents(tmp_path) == before


def test_the_same_content_is_backed_up_once(tmp_path):
    for old in (b"one", b"two", b"one"):
        (tmp_path / "a").write_bytes(old)
        save([plain_file(tmp_path / "a", b"new")])
    assert contents(tmp_path) == {"a": b"new", "a.bak": b"one", "a.bak2": b"two"}


@posix_only
def test_a_name_too_long_for_its_backup_is_told_as_that(tmp_path):
    path = tmp_path / ("a" * (os.pathconf(tmp_path, "PC_NAME_MAX") - 2))
    save([plain_file(path, b"old")])
    with pytest.raises(RigError, match=r"with \.bak, its name would be too long"):
        save([plain_file(path, b"new")])
    assert contents(tmp_path) == {path.name: b"old"}


@posix_only
def test_sigterm_leaves_no_temporary_file(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    code = """if True:
        import os, pathlib, signal
        from rigcompile._io.saving import plain_file, save
        os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)
        save([plain_file(pathlib.Path("a"), b"new")])"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGTERM
    assert contents(tmp_path) == {"a": b"old"}
