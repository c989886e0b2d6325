"""Keeping a chart's .sc.json in step with its groups, as generated ones come and go.

A pen's controller carries a *tag* in three channels of its note module, which is switched off: a
seal, which is a hash of the scene's keys and constants, and the two hashes of the scene's name. The
editor's own save has no tags, so there our controllers are known by their groups.
"""

import zlib
from collections.abc import Callable
from dataclasses import replace

from rigcompile._chart.mark import Mark
from rigcompile._chart.merge import Renumbering
from rigcompile._chart.reader import Chart
from rigcompile._chart.unit_file import StoredUnit, UnitFile

NEW_FILE = b'[\n{"Type":"versioning","Properties":[1]}\n]\n'

_SWITCHES = (2, 12, 20)  # where a group's controller turns on position, colour and its note module
_TAG = slice(21, 24)
_SEAL_COUNT = 10_000_000
_SEALED_TYPES = ("channel.key", "channel.const")


def seal_of(text: bytes) -> int:
    """Hash the text of a scene's keys and constants, with a comma between units."""
    return zlib.crc32(text) % _SEAL_COUNT


def without_scene(
    file: UnitFile, chart: Chart, scene: Mark | None, renumbering: Renumbering
) -> tuple[UnitFile, list[str]]:
    """Drop the units of the generated groups that go, and give the others their new numbers.

    Returns:
        The file, and warnings.
    """
    new_number = _numbering_for(file, chart, renumbering)
    controllers = _controllers_that_go(file, chart, scene, new_number)
    warnings = []
    if any(_is_authors_effect(file, index, chart) for index in controllers):
        warnings.append(
            "the .sc.json had effects of yours on generated groups, which went with those groups. "
            "Save the chart in ArcCreate's editor to apply your scripts again."
        )
    rest = file.without(file.used_only_by(controllers))

    units = []
    for unit in rest.units:
        old = unit.named_group
        # A channel that read the timings of a group that has gone falls back on the base group.
        units.append(unit if old is None else unit.for_group(new_number(old) or 0))
    return replace(rest, units=units), warnings


def was_only_ours(before: UnitFile, after: UnitFile) -> bool:
    """Tell whether a file held nothing but what has just been taken out of it."""
    if len(after.units) == len(before.units):
        return False
    if [unit.type for unit in after.units] != ["versioning"]:
        return False
    saved_by_editor = not any(_read_tag(before, unit) for unit in before.units)
    return saved_by_editor or after.to_bytes() == NEW_FILE


def is_untouched(file: UnitFile, chart: Chart, scene: Mark, renumbering: Renumbering) -> bool:
    """Tell whether all that `without_scene` would drop is as we wrote it."""
    controllers = _controllers_that_go(file, chart, scene, renumbering.new_number)
    if not controllers:
        return True
    tags = {_read_tag(file, file.units[index]) for index in controllers}
    tag = tags.pop()
    if tags or not tag:
        return False
    units = [file.units[index] for index in sorted(file.used_only_by(controllers))]
    *texts, _seal = [unit.text for unit in units if unit.type in _SEALED_TYPES]
    return seal_of(",".join(texts).encode("utf-8", "replace")) == tag[0]


def _numbering_for(
    file: UnitFile, chart: Chart, renumbering: Renumbering
) -> Callable[[int], int | None]:
    """Choose how to turn the file's numbers into new ones.

    Release 0.1 moved included groups and left the .sc.json alone. So a file that the editor has not
    saved since then still has the numbers of the chart without that release's groups.
    """
    groups = chart.all_groups
    early = {n for n, group in enumerate(chart.groups) if group.mark and not group.mark.scene_check}
    others = [number for number in range(len(groups)) if number not in early]
    named = {unit.named_group for unit in file.units} - {None}
    is_saved_since = all(number in named for number in early if groups[number].of("arc"))
    if is_saved_since or not named <= set(range(len(others))):
        return renumbering.new_number
    return lambda old: renumbering.new_number(others[old])


def _controllers_that_go(
    file: UnitFile, chart: Chart, scene: Mark | None, new_number: Callable[[int], int | None]
) -> set[int]:
    groups = chart.all_groups
    edited_pens = {n for n, group in enumerate(groups) if group.is_pen and not group.mark}
    # An earlier, longer flipbook may have left hidegroup units for groups that are long gone.
    had_flipbook = any(group.mark and not group.is_pen for group in chart.groups)
    drops_orphans = had_flipbook and not chart.includes.broken

    found = set()
    for index, unit in enumerate(file.units):
        number = unit.controlled_group
        if number is None or number in edited_pens:
            continue
        # A tag holds even if the author has since put a group in front of ours, in a text editor.
        tag = _read_tag(file, unit)
        is_tagged = tag is not None and (not scene or tag[1:] == (scene.scene, scene.scene_check))
        is_orphan = drops_orphans and number >= len(groups) and _only_hides(unit)
        if is_tagged or is_orphan or new_number(number) is None:
            found.add(index)
    return found


def _read_tag(file: UnitFile, unit: StoredUnit) -> tuple[float, ...] | None:
    """Read the seal and the scene's two hashes from a controller that we wrote."""
    references = unit.properties[_TAG]
    if unit.controlled_group is None or [type(each) for each in references] != [int] * 3:
        return None
    if any(each is not None for each in unit.properties[_TAG.stop :]):
        return None
    values = [value for each in references for value in file.units[each].properties]
    return tuple(values) if [type(value) for value in values] == [float] * 3 else None


def _only_hides(controller: StoredUnit) -> bool:
    """Tell whether a group's controller does no more than a hidegroup event does."""
    return not any(value for at, value in enumerate(controller.properties) if at in _SWITCHES)


def _is_authors_effect(file: UnitFile, index: int, chart: Chart) -> bool:
    """Tell whether a controller moves or colours a group that is no pen."""
    unit = file.units[index]
    groups = chart.all_groups[unit.controlled_group :]
    is_pen = bool(groups) and groups[0].is_pen
    return not (is_pen or _read_tag(file, unit) or _only_hides(unit))
