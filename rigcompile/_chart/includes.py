"""Following ArcCreate's `include(file)` and `fragment(offset,file)` statements."""

from dataclasses import dataclass, replace
from math import isnan
from typing import NamedTuple

from rigcompile import _limits
from rigcompile._chart.folders import ChartFolder, inner_name
from rigcompile._chart.parser import ParsedText
from rigcompile._chart.statements import UNREADABLE, Group, Statement
from rigcompile._errors import RigError
from rigcompile._io.text import Decoded, decode

REFERENCE_KINDS = ("include", "fragment")


class IncludedFile(NamedTuple):
    """A file that a chart brings in."""

    decoded: Decoded
    groups: list[Group]  # as written, with no fragment's offset


class BrokenReference(NamedTuple):
    """An `include` or a `fragment` that was not followed, and why."""

    file: str  # where the statement is, as in `Group.file`
    line: int
    message: str


@dataclass(frozen=True)
class _Ancestry:
    """What ArcCreate knows of other files while it reads one. A file's own additions stay in it."""

    open_files: tuple[str, ...]  # from the chart down to this file
    kinds: dict[str, str]  # by file: whether it has been included, or used as a fragment


class Includes:
    """All that a chart brings in from other files.

    Attributes:
        groups: Their groups in ArcCreate's order, with each fragment's offset added to its times.
        files: Each file that was read, by its name from the chart's folder.
    """

    def __init__(self, groups: list[Group], folder: ChartFolder | None, name: str) -> None:
        """Follow the references in the groups of the chart called `name`, if it has a folder."""
        self.files: dict[str, IncludedFile] = {}
        self.broken: list[BrokenReference] = []
        self._folder = folder
        self._reference_count = 0
        self._statement_count = 0
        self.groups = self._follow_all(groups, "", _Ancestry((name,), {})) if folder else []

    def _follow_all(self, groups: list[Group], file: str, ancestry: _Ancestry) -> list[Group]:
        """Collect the groups that one file brings in."""
        references = [
            statement
            for group in groups
            for statement in group.statements
            if statement.kind in REFERENCE_KINDS
        ]
        found = []
        for reference in sorted(references, key=lambda statement: statement.line):
            try:
                found += self._follow(reference, file, ancestry)
            except RigError as error:
                message = f"{reference.kind} {_written_name(reference)[:100]!r}: {error}"
                self.broken.append(BrokenReference(file, reference.line, message))
                if file and self._is_exhausted():
                    break
        return found

    def _follow(self, reference: Statement, file: str, ancestry: _Ancestry) -> list[Group]:
        """Collect the groups that one statement brings in."""
        self._reference_count += 1
        self._check_limits()
        offset = reference.number(0) if reference.kind == "fragment" else 0
        if isnan(offset):
            raise RigError("its offset is not a number. Write fragment(1000,part.aff);")
        name = inner_name(_written_name(reference), beside=file)
        _check_reference(reference.kind, name, ancestry)
        ancestry.kinds[name] = reference.kind

        own_groups = self._read(name).groups
        self._statement_count += sum(1 + len(group.statements) for group in own_groups)
        self._check_limits()
        inner = _Ancestry((*ancestry.open_files, name), dict(ancestry.kinds))
        groups = own_groups + self._follow_all(own_groups, name, inner)

        # A body with no more than the timing that every file needs is given no number.
        events = [each for each in groups[0].statements if each.kind != UNREADABLE]
        if len(events) <= 1:
            groups = groups[1:]
        return [_delayed(group, round(offset)) for group in groups]

    def _read(self, name: str) -> IncludedFile:
        assert self._folder
        if name not in self.files:
            decoded = decode(self._folder.read(name))
            groups = [replace(group, file=name) for group in ParsedText(decoded.text).groups]
            self.files[name] = IncludedFile(decoded, groups)
        return self.files[name]

    def _is_exhausted(self) -> bool:
        return (
            self._reference_count > _limits.INCLUDES
            or self._statement_count > _limits.INCLUDED_STATEMENTS
        )

    def _check_limits(self) -> None:
        if self._is_exhausted():
            raise RigError(
                f"it is past the limit of {_limits.INCLUDES:,} references, or "
                f"{_limits.INCLUDED_STATEMENTS:,} statements from other files. Use fewer."
            )


def _written_name(reference: Statement) -> str:
    """Give the file's name in a reference. It may have commas in it."""
    first = 1 if reference.kind == "fragment" else 0
    return ",".join(reference.arguments[first:]).strip()


def _check_reference(kind: str, name: str, ancestry: _Ancestry) -> None:
    """Refuse a cycle, too deep a nesting, and the second uses that ArcCreate refuses."""
    if name in ancestry.open_files:
        raise RigError("the file brings in itself. Take this line out.")
    if len(ancestry.open_files) > _limits.INCLUDE_DEPTH:
        raise RigError(f"files are nested past the limit of {_limits.INCLUDE_DEPTH}. Nest fewer.")
    if name in ancestry.kinds and "include" in (kind, ancestry.kinds[name]):
        raise RigError("an included file can be used only once. Make each use a fragment.")


def _delayed(group: Group, offset: int) -> Group:
    if not offset:
        return group
    statements = [_delayed_statement(statement, offset) for statement in group.statements]
    return replace(group, statements=statements)


def _delayed_statement(statement: Statement, offset: int) -> Statement:
    """Add to a statement's times. ArcCreate leaves a timing at 0, and every arctap, where it is."""
    is_base_timing = statement.kind == "timing" and statement.number(0) == 0
    if is_base_timing or statement.kind in (UNREADABLE, *REFERENCE_KINDS):
        return statement
    time_count = 2 if statement.kind in ("arc", "hold") else 1
    times = [str(statement.number(index) + offset) for index in range(time_count)]
    return statement._replace(arguments=times + statement.arguments[time_count:])
