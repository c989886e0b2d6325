"""The load time of a chart that has just been built, without parsing it again."""

from itertools import islice

from rigcompile._backends.interface import Output
from rigcompile._backends.target_chart import TargetChart
from rigcompile._chart.load_time import GroupArcs, estimate_load
from rigcompile._chart.pen_check import count_keys
from rigcompile._chart.pen_loading import load_pens
from rigcompile._chart.pen_playback import PlayedPen
from rigcompile._reports import LoadSeconds


def estimate_output_load(output: Output, target_chart: TargetChart, scene_name: str) -> LoadSeconds:
    """Estimate each editor's seconds for the whole chart: the author's part, and the scene's."""
    groups = _merged_groups(output, target_chart, scene_name)
    other_pens = _pens_that_stay(target_chart, scene_name)
    keys = output.keys + count_keys(other_pens)
    return estimate_load(groups, keys=keys, has_pens=bool(output.keys or other_pens))


def _pens_that_stay(target_chart: TargetChart, scene_name: str) -> list[PlayedPen]:
    if not target_chart.chart:
        return []
    replaced_lines = {group.line for group in target_chart.groups_of(scene_name)}
    pens = load_pens(target_chart.chart).pens
    return [pen for pen in pens if pen.group.file or pen.group.line not in replaced_lines]


def _merged_groups(output: Output, target_chart: TargetChart, scene_name: str) -> list[GroupArcs]:
    """List the groups in the order that merging gives them: the new in the places of the old."""
    chart = target_chart.chart
    if not chart:
        return [GroupArcs(), *output.group_arcs]
    replaced_lines = {group.line for group in target_chart.groups_of(scene_name)}
    last_authors_line = max(group.line for group in chart.groups if not group.mark)
    new_groups = iter(output.group_arcs)
    merged = []
    for group in chart.groups:
        if group.line not in replaced_lines:
            merged.append(GroupArcs.of(group))
        elif group.line < last_authors_line:
            merged.append(next(new_groups, GroupArcs()))  # An empty group holds the place.
        else:
            merged += islice(new_groups, 1)
    return [*merged, *new_groups, *map(GroupArcs.of, chart.includes.groups)]
