"""Choosing the file that is meant, when a whole zip is given."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from rigcompile._errors import RigError, first_few, printable
from rigcompile._formats.archives import Archive, Member
from rigcompile._formats.quake import mdl_layout

MOTION_SUFFIXES = (".bvh", ".vmd", ".vpd", ".vrma")

_MAX_LISTED = 40


def choose_member(path: Path, archive: Archive, ranks: Sequence[Sequence[str]]) -> Member:
    """Find the only file of the first rank that the zip has any of.

    Args:
        path: Where the zip is.
        archive: Its content.
        ranks: Groups of suffixes, the most wanted first.

    Raises:
        RigError: There are several, or none.
    """
    for suffixes in ranks:
        named = [member for member in archive.members if _suffix(member) in suffixes]
        found = [member for member in named if not _is_companion(archive, member)] or named
        if len(found) == 1:
            return found[0]
        if found:
            raise _several(path, found)

    names = [printable(member.name) for member in archive.members]
    content = f"only {first_few(names)}" if names else "nor any other file"
    raise RigError(
        f"this zip holds no model or motion that can be read, {content}. Give a zip with one in it."
    )


def _suffix(member: Member) -> str:
    return PurePosixPath(member.name).suffix.lower()


def _is_companion(archive: Archive, member: Member) -> bool:
    """Recognise a file that holds only the textures or sequences of a GoldSrc model."""
    if _suffix(member) != ".mdl":
        return False
    return mdl_layout.is_companion(archive.read_start(member, mdl_layout.HEADER.itemsize))


def _several(path: Path, members: list[Member]) -> RigError:
    names = sorted(printable(member.name) for member in members)
    example = f"{printable(path.name)}/{names[0]}"
    lines = names[:_MAX_LISTED]
    if len(names) > _MAX_LISTED:
        lines.append(f"and {len(names) - _MAX_LISTED} more")
    listed = "".join(f"\n  {line}" for line in lines)
    return RigError(
        f"this zip holds {len(names)} files that could be meant. "
        f'Put one after the zip\'s name, as in "{example}":{listed}'
    )
