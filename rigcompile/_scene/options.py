"""The schema's keys as options: what the command line, the studio and the manual offer."""

from dataclasses import dataclass
from typing import Literal, TypeVar, get_args, get_origin

from pydantic.fields import FieldInfo

from rigcompile._maths.curves import Curve
from rigcompile._scene.descriptions import describe
from rigcompile._scene.schema import ActorSpec, SongSpec
from rigcompile._scene.tables import Flag, OneOf, Panel, Table

_Mark = TypeVar("_Mark")


@dataclass(frozen=True)
class Option:
    """One key of `[song]` or of an actor."""

    table: type[Table]
    key: str

    @property
    def field(self) -> FieldInfo:
        """Its declaration."""
        return self.table.model_fields[self.key]

    @property
    def description(self) -> str:
        """Its docstring."""
        return describe(self.table, self.key)

    def mark(self, kind: type[_Mark]) -> _Mark | None:
        """Find its `Flag`, `Slider`, `Menu` or `OneOf`, if it is declared with one."""
        return next((mark for mark in self.field.metadata if isinstance(mark, kind)), None)

    @property
    def choices(self) -> list[str]:
        """The names that it can be, or none if it is no choice."""
        if get_origin(self.field.annotation) is Literal:
            return list(get_args(self.field.annotation))
        one_of = self.mark(OneOf)
        return one_of.choices if one_of else []

    @property
    def default(self) -> object:
        """The value that it has if it is left out, as the author would write it."""
        default = self.field.get_default(call_default_factory=True)
        return default.values[0].item() if isinstance(default, Curve) else default


@dataclass(frozen=True)
class CommandOption:
    """An option with a flag."""

    option: Option
    flag: Flag

    @property
    def name(self) -> str:
        """Its Python keyword, which is its flag with `_` for `-`."""
        return self.flag.name or self.option.key

    @property
    def spellings(self) -> list[str]:
        """Its flag, and the one that switches it off, if it has that."""
        return [as_flag(name) for name in (self.name, self.flag.opposite) if name]

    @property
    def metavar(self) -> str:
        """How its value is shown in help."""
        return self.flag.metavar or "|".join(self.option.choices)

    @property
    def help(self) -> str:
        """Its description, with its default."""
        sentences = [self.option.description]
        default = self.option.default
        if get_origin(self.flag.kind) is list:
            sentences.append("Can be repeated.")
        elif default is True:
            sentences.append("Default: on.")
        elif isinstance(default, str):
            sentences.append(f"Default: {default}.")
        elif default is not None and default is not False:
            sentences.append(f"Default: {default:,g}.")
        return " ".join(sentences)


def as_flag(name: str) -> str:
    """Spell a keyword as the command line does."""
    return "--" + name.replace("_", "-")


def _with_flags(options: list[Option]) -> list[CommandOption]:
    """Pick the options that have flags, panel by panel."""
    flagged = []
    for panel in Panel:
        for option in options:
            flag = option.mark(Flag)
            if flag and flag.panel is panel:
                flagged.append(CommandOption(option, flag))
    return flagged


ACTOR_OPTIONS = [Option(ActorSpec, key) for key in ActorSpec.model_fields]
SONG_OPTIONS = [Option(SongSpec, key) for key in SongSpec.model_fields]
COMMAND_OPTIONS = _with_flags(ACTOR_OPTIONS + SONG_OPTIONS)
