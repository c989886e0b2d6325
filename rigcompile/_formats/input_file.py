"""A file as a reader gets it, and the way to the files that it names."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rigcompile._errors import RigError, located, unknown
from rigcompile._formats.archives import Archive, Member, is_zip
from rigcompile._io.files import file_on_disk, fold_name, read_bytes
from rigcompile._io.text import decode_text


@dataclass(frozen=True)
class InputFile:
    """A file as a reader gets it.

    Attributes:
        allow_outside: Whether it may refer to files outside its own folder.
        zipped: The zip that it is in, and its entry there. Its path is then like a.zip/b.pmx.
        disk_paths: The files on the disk that have been read for it so far.
    """

    path: Path
    data: bytes
    allow_outside: bool
    zipped: tuple[Archive, Member] | None = field(default=None, kw_only=True)
    disk_paths: set[Path] = field(default_factory=set, compare=False, kw_only=True)

    @property
    def name(self) -> str:
        """The file's name, without its folder."""
        return self.path.name

    @cached_property
    def text(self) -> str:
        """The content as text. It is decoded on first use, so a binary format never is."""
        return decode_text(self.data)

    def sibling(self, name: str) -> bytes | None:
        """Read a file that this one names, in any letter case and with either slash.

        Only a file that is read before the reader returns is known as an input, which saving
        never replaces.

        Returns:
            Its content, or None if it is missing, or outside the folder without `allow_outside`.
            A file in a zip reaches all of that zip, and nothing else.

        Raises:
            RigError: It is there, but cannot be read.
        """
        if self.zipped:
            archive, member = self.zipped
            found = archive.find_beside(member, name)
            with located(name):
                return archive.read(found) if found else None

        folder = Path(os.path.realpath(self.path.absolute().parent))
        path = _find_file(folder, name.replace("\\", "/"))
        if path is None or not (self.allow_outside or path.is_relative_to(folder)):
            return None
        self.disk_paths.add(path)
        with located(name):
            return read_bytes(path)


def open_file(path: Path, allow_outside: bool) -> InputFile:
    """Read a file from the disk, or from a zip if its path is like pack.zip/model.pmx."""
    holder = file_on_disk(path)
    data = read_bytes(holder)
    if holder == path:
        return InputFile(path, data, allow_outside, disk_paths={path.absolute()})

    if not is_zip(data):
        raise RigError(f"no such file. Check the path: {holder.name} is no folder and no zip.")
    archive = Archive(data)
    name = path.relative_to(holder).as_posix()
    member = archive.find(name)
    if member is None:
        raise unknown("file", name, (each.name for each in archive.members), holder.name)
    return open_member(holder, archive, member)


def open_member(path: Path, archive: Archive, member: Member) -> InputFile:
    """Read one file of the zip that is at `path`."""
    return InputFile(
        # Joined as text, a name such as "C:/a" cannot take the zip's place.
        Path(f"{path}/{member.name}"),
        archive.read(member),
        allow_outside=False,
        zipped=(archive, member),
        disk_paths={path.absolute()},
    )


def _find_file(folder: Path, name: str) -> Path | None:
    """Find the real path of a file, matching each part of its name in any letter case."""
    if name.startswith("//"):  # Windows would ask the network for it.
        return None
    path = folder
    try:
        for part in Path(name).parts:
            path = _find_child(path, part)
        return Path(os.path.realpath(path)) if path.is_file() else None
    except (OSError, ValueError):  # A NUL in the name is a ValueError.
        return None


def _find_child(folder: Path, name: str) -> Path:
    exact = folder / name
    if exact.exists():
        return exact
    key = fold_name(name)
    matches = (child for child in folder.iterdir() if fold_name(child.name) == key)
    return min(matches, default=exact)
