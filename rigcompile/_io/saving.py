"""The one way to the disk. It guards inputs, makes backups, and writes all files or none."""

import errno
import filecmp
import logging
import os
import stat
import tempfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

from rigcompile._errors import RigError
from rigcompile._io.drafts import Drafts, drafting, put_in_place
from rigcompile._io.files import reason

_LOCK_TIMEOUT = 60  # seconds


class ChangedError(RigError):
    """A file that was being edited has been saved by another program since it was read."""


@dataclass(frozen=True, kw_only=True)
class NewFile:
    """One file to save.

    Attributes:
        path: Where it goes.
        write: Writes its content. None deletes the file instead.
        is_disposable: Tells whether the file that is there now can go without a backup.
        edits: If it is a new version of a file that the run has read, the bytes that were read.
    """

    path: Path
    write: Callable[[BinaryIO], object] | None
    is_disposable: Callable[[Path], bool] = lambda old: False
    edits: bytes | None = None

    @property
    def target(self) -> Path:
        """The file that changes. A link stays, and goes on leading to it."""
        return Path(os.path.realpath(self.path))


def plain_file(path: Path, content: bytes, *, edits: bytes | None = None) -> NewFile:
    """Describe a file to save that backs up any other content in its place."""
    return NewFile(path=path, write=lambda file: file.write(content), edits=edits)


def is_same_file(path: Path, other: Path | None) -> bool:
    """Tell whether two paths lead to one file, by a link or in another letter case too."""
    try:
        return other is not None and path.samefile(other)
    except (OSError, ValueError):
        return False


def chart_path_for(scene_path: Path, inputs: Collection[Path]) -> Path:
    """Suggest a chart beside a scene file, which is none of the files that the scene reads."""
    chart = scene_path.with_suffix(".aff")
    while any(is_same_file(chart, path) for path in inputs):
        chart = chart.with_stem(f"{chart.stem}-animated")
    return chart


def check_output(path: str | os.PathLike[str], *suffixes: str) -> Path:
    """Refuse an output that lacks one of these suffixes, or that cannot be written.

    The suffix chooses the format. This is quick, so a command calls it before its long work.
    """
    output = Path(path)
    if output.suffix.lower() not in suffixes:
        raise RigError(f"{path}: the output's name must end in {' or '.join(suffixes)}.")
    _check_writable(output)
    return output


def save(files: Sequence[NewFile], *, inputs: Iterable[Path] = ()) -> dict[Path, Path]:
    """Write all of these files, or leave all as they were.

    Args:
        files: What to write.
        inputs: The files that the run has read. None is replaced, unless by its own edit.

    Returns:
        The backup of each path that needed one. Each is also told in a warning.

    Raises:
        ChangedError: An edit is out of date.
    """
    inputs = list(inputs)
    for file in files:
        _check_writable(file.path)
        if file.edits is None and any(is_same_file(file.path, each) for each in inputs):
            raise RigError(
                f"cannot write {file.path}: it is one of the files that this was made from, and "
                "would be lost. Choose another name."
            )

    with drafting() as drafts, ExitStack() as locks:
        written = {file: _write_draft(file, drafts) for file in files}
        for file in files:
            if file.edits is not None:
                locks.enter_context(_lock(file))
        _check_unchanged(files)
        backups = {
            file.path: _back_up(file.path, drafts)
            for file, draft in written.items()
            if _needs_backup(file, draft)
        }
        _check_unchanged(files)  # Backups take time, and an editor does not heed our lock.
        _commit(written, drafts)

    for backup in backups.values():
        logging.getLogger("rigcompile").warning(f"The file that was there is kept as {backup}")
    return backups


def _check_writable(path: Path) -> None:
    try:
        mode = path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return  # The file and its folders are made when it is written.
    except (OSError, ValueError) as error:
        raise RigError(f"cannot write {path}: {reason(error)}. Choose another name.") from None
    if not stat.S_ISREG(mode):
        raise RigError(f"cannot write {path}: it is a folder or a device. Give a file name.")
    # A rename would go through all the same, and an administrator passes the test of access.
    if not mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(path, os.W_OK):
        raise RigError(
            f"cannot write {path}: it is read-only. Make it writable, or choose another name."
        )


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Word whatever the system refuses inside the block."""
    try:
        yield
    except OSError as error:
        raise RigError(
            f"cannot write {path}: {reason(error)}. Every file was left as it was. Check that the "
            "folder is writable, the disk has room and no other program holds the file."
        ) from None


def _write_draft(file: NewFile, drafts: Drafts) -> Path | None:
    with _writing(file.path):
        return drafts.write(file.target, file.write) if file.write else None


@contextmanager
def _lock(file: NewFile) -> Iterator[None]:
    """Keep other runs of rigcompile from editing the same file at the same moment."""
    from filelock import FileLock  # It is slow to import, and most saves edit nothing.

    key = zlib.crc32(os.fsencode(os.path.normcase(file.target)))
    lock = FileLock(Path(tempfile.gettempdir(), f"rigcompile-{key:08x}.lock"), mode=0o666)
    with _writing(file.path), lock.acquire(_LOCK_TIMEOUT):
        yield


def _check_unchanged(files: Sequence[NewFile]) -> None:
    for file in files:
        with _writing(file.path):
            is_edit = file.edits is not None and file.path.exists()
            if is_edit and file.path.read_bytes() != file.edits:
                raise ChangedError(
                    f"{file.path} has just been changed by another program, so nothing was "
                    "written. Try again."
                )


def _needs_backup(file: NewFile, draft: Path | None) -> bool:
    with _writing(file.path):
        if not file.path.exists() or not file.path.stat().st_size:
            return False
        if draft and filecmp.cmp(file.path, draft, shallow=False):
            return False
        return not file.is_disposable(file.path)


def _back_up(path: Path, drafts: Drafts) -> Path:
    """Copy a file to NAME.bak, NAME.bak2 and so on. No earlier backup is lost, or made twice."""
    names = (f"{path.name}.bak{number if number > 1 else ''}" for number in count(1))
    with _writing(path):
        try:
            backup = next(each for each in map(path.with_name, names) if _is_free(each, path))
            if not backup.exists():
                put_in_place(drafts.copy(path, backup), backup)
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            raise RigError(
                f"cannot back up {path}: with .bak, its name would be too long. It was left as it "
                "was. Give it a shorter name, or choose another output."
            ) from None
    return backup


def _is_free(backup: Path, original: Path) -> bool:
    """Tell whether a name is unused, or holds a copy of this very content already."""
    try:
        is_regular = stat.S_ISREG(backup.lstat().st_mode)
    except FileNotFoundError:
        return True
    filecmp.clear_cache()  # It trusts sizes and times, which two quick saves can share.
    return is_regular and filecmp.cmp(backup, original, shallow=False)


def _commit(written: dict[NewFile, Path | None], drafts: Drafts) -> None:
    """Put every draft in place. If one fails, put back the files before it."""
    with ExitStack() as undo:
        for file, draft in written.items():
            target = file.target
            with _writing(file.path):
                if len(written) > 1:
                    original = drafts.copy(target, target) if target.exists() else None
                    undo.callback(_restore, target, original)
                _replace(target, draft)
        undo.pop_all()


def _replace(target: Path, draft: Path | None) -> None:
    if draft:
        put_in_place(draft, target)
    else:
        target.unlink(missing_ok=True)


def _restore(target: Path, original: Path | None) -> None:
    with suppress(OSError):  # The file that could not be replaced cannot be restored either.
        _replace(target, original)
