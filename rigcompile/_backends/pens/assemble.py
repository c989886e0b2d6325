"""Putting pens into a chart: their groups, their .sc.json and the editor's Lua."""

from functools import partial
from itertools import count, islice
from math import isnan

from rigcompile._backends.interface import ActorCost, ChartSettings, Output
from rigcompile._backends.pens.controllers import (
    MS_PER_SLOT,
    ActorControllers,
    Controller,
    lay_out,
    tip_of,
)
from rigcompile._backends.pens.pen import MANY_KEYS, MAX_PENS, PenActor
from rigcompile._backends.pens.script import write_module
from rigcompile._backends.pens.units import write_units
from rigcompile._backends.target_chart import TargetChart
from rigcompile._backends.whole_chart import whole_chart
from rigcompile._chart.companions import PenFiles
from rigcompile._chart.load_time import GroupArcs
from rigcompile._chart.mark import Mark
from rigcompile._chart.reader import Group
from rigcompile._errors import RigError
from rigcompile._limits import FASTEST_NOTE_SPEED, SLOWEST_NOTE_SPEED

_GROUP_START = "timinggroup(noinput,noclip,nohead,noshadow){\n"
_NOTES = (
    "Only ArcCreate plays pens. Keep the .sc.json and the Scenecontrol folder beside the .aff.",
    "In its editor, reopen the chart after a build. If you add or delete a timing group, press "
    "Rebuild in the scenecontrol panel before you save.",
)
_FEWER_PENS = "Give a lower --budget, or fewer actors"
_EVERY_NOTE_SPEED = (SLOWEST_NOTE_SPEED, FASTEST_NOTE_SPEED)


def assemble_pens(
    actors: dict[str, PenActor], settings: ChartSettings, target_chart: TargetChart
) -> Output:
    """Put every actor's pens into the target chart. Earlier actors lie on top."""
    name = settings.scene_name
    scene = Mark.of(name)
    others = target_chart.pens_that_stay(name)
    _check_pen_count(sum(len(actor.pens) for actor in actors.values()), len(others), settings)

    taken = _slots_of(others)
    free_slots = (slot for slot in count() if slot not in taken)
    laid_out = []
    costs = {}
    for actor_name, actor in actors.items():
        slots = list(islice(free_slots, len(actor.pens)))
        controllers = lay_out(actor, Mark.of(name, actor_name), slots)
        laid_out.append(controllers)
        costs[actor_name] = ActorCost(
            arcs=len(actor.pens),
            groups=len(controllers.controllers),
            arcs_per_frame=actor.max_on_screen,
            note_speeds=_EVERY_NOTE_SPEED if actor.on_screen else None,
            warnings=actor.warnings,
        )

    files = PenFiles(partial(write_units, laid_out, scene), write_module(laid_out, scene))
    group_count = sum(cost.groups for cost in costs.values())
    keys = sum(actor.key_count for actor in laid_out)
    start = min(actor.start for actor in actors.values())
    end = max(actor.end for actor in actors.values())
    warnings = target_chart.warnings(start, end) + target_chart.audio_warnings(end)
    return Output(
        chart=whole_chart(_write_groups(laid_out), settings, target_chart),
        companions=target_chart.companions_with(name, group_count, files),
        keys=keys,
        base_bpm=settings.base_bpm,
        needs_hidegroup=False,
        start=start,
        end=end,
        arcs_per_frame=_max_on_screen(list(actors.values())),
        replaced=len(target_chart.groups_of(name)),
        actors=costs,
        group_arcs=tuple(_arcs_of(each) for actor in laid_out for each in actor.controllers),
        warnings=(*warnings, *_key_warnings(keys), *_unsaved_event_warnings(target_chart)),
        notes=_NOTES,
    )


def _check_pen_count(ours: int, others: int, settings: ChartSettings) -> None:
    if not ours:
        raise RigError("there is no line to draw. Give a larger --budget, or hide fewer meshes.")
    if ours + others > MAX_PENS:
        with_others = f", with the {others:,} that are in the chart already" if others else ""
        or_remove = ", or take another scene out with `rigcompile remove --name`" if others else ""
        raise RigError(
            f"this would take {ours + others:,} pens{with_others}, and past {MAX_PENS} ArcCreate "
            f"no longer keeps their order. {_FEWER_PENS}{or_remove}."
        )
    if ours > settings.max_arcs:
        raise RigError(
            f"this would take {ours:,} arcs, one a pen, and the limit is {settings.max_arcs:,}. "
            f"{_FEWER_PENS}, or raise the limit with --max-arcs N."
        )


def _slots_of(pens: list[Group]) -> set[int]:
    times = [arc.number(0) for pen in pens for arc in pen.of("arc")]
    return {round(time / MS_PER_SLOT) for time in times if not isnan(time)}


def _arcs_of(controller: Controller) -> GroupArcs:
    if controller.slot is None:
        return GroupArcs()
    time = MS_PER_SLOT * controller.slot
    return GroupArcs(1, time, time)


def _write_groups(actors: list[ActorControllers]) -> bytes:
    """Write each controller's group. docs/charts.md explains the template."""
    lines = []
    numbers = count(1)
    for actor in actors:
        for controller in actor.controllers:
            slot = controller.slot
            lines += [_GROUP_START, actor.mark.pen_timings(0 if slot is None else 1)]
            lines.append(f"  scenecontrol(0,{actor.mark.pen_event},{next(numbers)});\n")
            if slot is not None:
                time = MS_PER_SLOT * slot
                tip = tip_of(slot)
                lines.append(f"  arc({time},{time},0.50,0.50,s,-0.22,{tip:.2f},0,none,true);\n")
            lines.append("};\n")
    return "".join(lines).encode()


def _max_on_screen(actors: list[PenActor]) -> int:
    """Add up the actors that are shown together, at the start where they come to the most."""
    totals = []
    for arriving in actors:
        shown = [actor for actor in actors if actor.start <= arriving.start < actor.end]
        totals.append(sum(actor.max_on_screen for actor in shown))
    return max(totals)


def _key_warnings(keys: int) -> list[str]:
    if keys <= MANY_KEYS:
        return []
    return [
        f"the pens have {keys:,} keys. Past {MANY_KEYS:,}, ArcCreate takes many seconds and "
        "hundreds of megabytes to load them, which a phone may not have. Give a lower --budget or "
        "--fps, a shorter --duration, or a loop."
    ]


def _unsaved_event_warnings(target_chart: TargetChart) -> list[str]:
    """Warn of the author's events if the editor has never turned them into a .sc.json."""
    chart = target_chart.chart
    if not chart:
        return []
    authors = [group for group in chart.all_groups if not group.signed]
    has_events = any(group.of("scenecontrol") for group in authors)
    if not has_events or target_chart.companions.has_authors_units(chart):
        return []
    return [
        "your chart has scenecontrol events that are in no .sc.json, so ArcCreate's app will "
        "ignore them. Save the chart in ArcCreate's editor first, and then build again."
    ]
