"""What the commands print.

Results go to standard output, and progress and warnings to standard error. rich is imported only
where it is used, so that a command that does not need it starts sooner.
"""

import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import floor, log10
from pathlib import Path

from rigcompile._cli.beat_text import UNSURE_ADVICE, describe_beat, describe_dance, describe_tempo
from rigcompile._errors import printable
from rigcompile._reports import (
    ActorExplanation,
    ActorReport,
    BenchReport,
    BuildReport,
    CheckReport,
    Explanation,
    FrameFlaw,
    JointFacts,
    KeyPoseFacts,
    LineFault,
    LoadSeconds,
    ModelFacts,
    PenAnimation,
    StateFacts,
    WeightFacts,
)

_Row = tuple[str, ...]

_INDENT = "  "
_TEXT_WIDTH = 100
_MAX_LISTED = 8  # findings of one kind, and line numbers in one finding
_MAX_TREE_INDENT = 40  # A chain of thousands of joints must not make lines as long.


def warn(warnings: list[str]) -> None:
    """Print each warning on a line of its own."""
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Show a bar for each actor, through a callback that takes (actor, done, total)."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

    label = TextColumn("Drawing {task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn())
    # Bars move the cursor, so they go round the filter of control characters. Nothing else may.
    console = Console(file=sys.__stderr__)
    bars = Progress(*columns, console=console, redirect_stdout=False, redirect_stderr=False)
    tasks: dict[str, TaskID] = {}

    def advance(actor: str, done: int, total: int) -> None:
        if actor not in tasks:
            bars.start()  # Not sooner, so that a build that fails early prints only its error.
            tasks[actor] = bars.add_task(printable(actor), total=total)
        bars.update(tasks[actor], completed=done)

    try:
        yield advance
    finally:
        if tasks:
            bars.stop()


def build_summary(report: BuildReport, path: Path) -> str:
    """Describe the chart that `build` wrote."""
    rows = [
        ("frames", f"{report['frames']:,}, from {report['start']:,} to {report['end']:,} ms"),
        ("arcs a frame", f"{report['arcs_per_frame']:,} at most"),
        ("total arcs", f"{report['arcs']:,}"),
        ("groups", f"{report['groups']:,}"),
        ("bytes", f"{report['bytes']:,}"),
        ("load time", _describe_load(report["load_seconds"])),
    ]
    if report["keys"]:
        rows.insert(-1, ("keys", f"{report['keys']:,}"))
    has_dances = any(actor["dances"] for actor in report["actors"].values())
    if has_dances or report["beat"]["found"] or report["beat"]["off_beat_from"]:
        first_line, *more_lines = describe_beat(report["beat"])
        rows += [("beat", first_line), *(("", line) for line in more_lines)]
    for name, actor in report["actors"].items():
        rows.append((name, _describe_actor(actor)))
        for clip, dance in actor["dances"].items():
            rows += [("", line) for line in describe_dance(clip, dance)]
        if actor["key_poses"]:
            rows += [("", line) for line in _describe_key_poses(actor, actor["key_poses"])]
    if report["replaced"]:
        note = "the earlier animation of this name; give another --name to keep both"
        rows.append(("replaced", note))
    # Pens suit any base bpm, and have notes of their own.
    reminders = report["notes"] or [f"Set the project's base bpm to {report['base_bpm']:g}."]
    return "\n".join([f"Wrote {path}", *_table(rows), *reminders])


def _describe_load(seconds: LoadSeconds) -> str:
    from rigcompile._chart.load_time import describe_load  # It brings NumPy with it.

    return describe_load(seconds)


def _describe_actor(actor: ActorReport) -> str:
    if actor["note_speeds"]:
        slowest, fastest = actor["note_speeds"]
        visibility = f"on screen at note speeds {slowest:g} to {fastest:g}"
    else:
        visibility = "partly off screen"
    return f"{actor['plays']}, {actor['style']}, {actor['fps']:.4g} fps, {visibility}"


def _describe_key_poses(actor: ActorReport, keys: KeyPoseFacts) -> list[str]:
    return [
        f"to fit the total: {keys['drawings']:,} key poses of up to {actor['arcs_per_frame']:,} "
        f"arcs, in place of {keys['even_frames']:,} even frames",
        f"held for {actor['frames']:,} frames, which hit {keys['beats_hit']:,} of "
        f"{keys['beats']:,} beats; --fps N gives even ones",
    ]


def model_summary(facts: ModelFacts) -> str:
    """List what `inspect` found in a model."""
    joints = facts["joints"]
    skin_joints = [joint for joint in joints if joint["in_skin"]]
    lines = [
        f"{printable(facts['file'])}: "
        f"{facts['vertices']:,} vertices, {facts['triangles']:,} triangles, "
        f"{len(joints):,} nodes ({len(skin_joints):,} joints in skins)"
    ]

    def add_section(title: str, count: int, body: list[str]) -> None:
        lines.extend(["", f"{title} ({count})", *body])

    # Unlike the other sections, this one is shown even when it is empty.
    clip_rows: list[_Row] = [
        (str(index), clip["name"] or "(unnamed)", f"{clip['duration']:.2f} s")
        for index, clip in enumerate(facts["clips"])
    ]
    tempos = [clip["tempo"] for clip in facts["clips"] if "tempo" in clip]
    for index, tempo in enumerate(tempos):
        clip_rows[index] += (describe_tempo(tempo),)
    add_section("Clips", len(clip_rows), _table(clip_rows))
    if not all(tempo["sure"] for tempo in tempos):
        lines.append(_INDENT + UNSURE_ADVICE)

    mesh_rows = [
        (mesh["node"] or "-", mesh["name"] or "-", f"{mesh['triangles']:,} triangles")
        for mesh in facts["meshes"]
    ]
    if mesh_rows:
        add_section("Meshes, by node and name", len(mesh_rows), _table(mesh_rows))
    # An MMD model's meshes are its materials, so those are not listed twice.
    materials = [
        name for mesh in facts["meshes"] for name in mesh["materials"] if name != mesh["name"]
    ]
    for title, names in (
        ("Materials", list(dict.fromkeys(materials))),
        ("Morph targets", facts["morphs"]),
        ("Expressions", facts["expressions"]),
    ):
        if names:
            add_section(title, len(names), _wrap_names(names))
    if joints:
        title = "Joints, by node index, with their places at rest"
        add_section(title, len(joints), _joint_tree(joints))
    return "\n".join(lines)


def _wrap_names(names: list[str]) -> list[str]:
    """List names with commas between them, on indented lines."""
    return textwrap.wrap(
        printable(", ".join(names)),
        width=_TEXT_WIDTH,
        initial_indent=_INDENT,
        subsequent_indent=_INDENT,
        break_on_hyphens=False,
    )


def _joint_tree(joints: list[JointFacts]) -> list[str]:
    """List the joints with their positions, each indented under its parent."""
    decimals = _position_decimals(joints)
    rows = []
    for index, depth in _walk_depth_first(joints):
        joint = joints[index]
        indent = " " * min(depth, _MAX_TREE_INDENT)
        name = joint["name"] or "(unnamed)"
        position = ", ".join(f"{value:z.{decimals}f}" for value in joint["position"])
        rows.append((f"{index:3}", indent + name, f"[{position}]"))
    return _table(rows)


def _position_decimals(joints: list[JointFacts]) -> int:
    """Choose the decimals that show the largest coordinate to four figures, in any units."""
    magnitudes = [abs(value) for joint in joints for value in joint["position"]]
    largest = max(magnitudes, default=0)
    exponent = floor(log10(largest)) if largest else 0
    return max(3 - exponent, 0)


def _walk_depth_first(joints: list[JointFacts]) -> Iterator[tuple[int, int]]:
    """Yield each joint's index and depth, without recursion: a chain can be very long."""
    children: dict[int, list[int]] = {}
    for index, joint in enumerate(joints):
        children.setdefault(joint["parent"], []).append(index)

    roots = children.get(-1, [])
    stack = [(root, 0) for root in reversed(roots)]
    while stack:
        index, depth = stack.pop()
        yield index, depth
        for child in reversed(children.get(index, [])):
            stack.append((child, depth + 1))


def check_summary(report: CheckReport) -> str:
    """List what `check` found in a chart."""
    lines = [
        f"{report['arcs']:,} arcs, at most {report['most_on_screen']:,} on screen; "
        f"{report['groups']:,} groups, {report['generated_groups']:,} of them generated; "
        f"{report['bytes']:,} bytes",
        f"Load time: {_describe_load(report['load_seconds'])}",
    ]
    for player, faults in report["syntax"].items():
        rejected = [_describe_fault(fault) for fault in faults]
        lines += _list_findings(f"Lines that {player} rejects", rejected)
    if report["base_bpm_clashes"]:
        clashes = [_describe_fault(fault) for fault in report["base_bpm_clashes"]]
        lines += _list_findings("Clashes of base bpm", clashes)
    if report["pens"]:
        lines += _list_findings(
            "Animations of pens", [_describe_pens(each) for each in report["pens"]]
        )
    if report["pen_faults"]:
        pen_faults = [_describe_fault(fault) for fault in report["pen_faults"]]
        lines += _list_findings("Faults of the pens' file", pen_faults)
    if report["animations"] > len(report["pens"]):
        gaps = [_describe_flaw(flaw) for flaw in report["gaps"]]
        ghosts = [_describe_flaw(flaw) for flaw in report["ghosts"]]
        lines += _list_findings("Gaps", gaps)
        lines += _list_findings("Ghosts", ghosts)
    lines.append("No faults." if report["ok"] else "This chart has faults.")
    return "\n".join(lines)


def _describe_fault(fault: LineFault) -> str:
    return f"line {_line_in_file(fault['line'], fault.get('file', ''))}: {fault['message']}"


def _describe_pens(pens: PenAnimation) -> str:
    return f"{pens['start']} to {pens['end']} ms: {pens['arcs']:,} arcs, {pens['keys']:,} keys"


def _line_in_file(line: int, file: str) -> str:
    return f"{line} of {file!r}" if file else str(line)


def _describe_flaw(flaw: FrameFlaw) -> str:
    lines = flaw["lines"][:_MAX_LISTED]
    files = flaw.get("files", [""] * len(lines))
    line_numbers = ", ".join(map(_line_in_file, lines, files))
    return f"{flaw['start']} to {flaw['end']} ms: the groups at lines {line_numbers}"


def _list_findings(title: str, findings: list[str]) -> list[str]:
    """Count the findings after a title, and list the first few below it."""
    lines = [f"{title}: {len(findings) or 'none'}"]
    lines += [_INDENT + finding for finding in findings[:_MAX_LISTED]]
    if len(findings) > _MAX_LISTED:
        lines.append(_INDENT + "...")
    return lines


def bench_table(report: BenchReport) -> str:
    """Tabulate what `bench` measured."""
    header = ("vertices", "influences", "method", "threads", "million vertex-frames a second")
    rows = [
        (
            f"{result['vertices']:,}",
            f"{result['influences']:.3g}",
            result["method"],
            str(result["threads"]),
            f"{result['vertices_per_second'] / 1e6:,.0f}",
        )
        for result in report["results"]
    ]
    title = f"{report['mesh']}, on {report['processor']} with {report['instruction_set']}"
    posing = report["posing"]
    pose_time = f"{posing['microseconds_per_pose']:.1f} microseconds"
    footer = f"Sampling and kinematics of {posing['joints']:,} joints take {pose_time} a pose."
    return "\n".join([title, *_table([header, *rows]), footer])


def explanation_summary(explanation: Explanation) -> str:
    """Tabulate what `explain` found, actor by actor."""
    actors = explanation["actors"]
    return "\n\n".join(_actor_timeline(name, actor) for name, actor in actors.items())


def _actor_timeline(name: str, actor: ActorExplanation) -> str:
    """List one actor's states, its joints' matches in each motion file, and its warnings."""
    start, end = actor["span"]
    lines = [f"{name} ({actor['model']}), beats {start:.5g} to {end:.5g}"]

    header = ("track", "beats", "chart ms", "state", "fade", "why")
    rows = [_state_row(state) for state in actor["states"]]
    lines += _table([header, *rows])

    for facts in actor["weights"]:
        lines += ["", *_weight_table(facts)]

    for motion_file, matches in actor["matches"].items():
        lines.append("")
        if summary := actor["match_summaries"].get(motion_file):
            lines.append(f"{_INDENT}{motion_file}: {summary}. --json lists the pairs.")
        else:
            lines += _table([(actor["model"], motion_file), *matches.items()])
    lines += [f"{_INDENT}! {warning}" for warning in actor["warnings"]]
    return "\n".join(map(printable, lines))


def _weight_table(facts: WeightFacts) -> list[str]:
    subject = f"blend {facts['blend']}" if facts["blend"] else "its own"
    rows = [
        (f"{beat:.5g}", *(f"{weight:.2f}" for weight in weights))
        for beat, *weights in zip(facts["beats"], *facts["weights"].values(), strict=True)
    ]
    title = f"{_INDENT}weights in {facts['track']}: {subject}"
    return [title, *_table([("beat", *facts["weights"]), *rows])]


def _state_row(state: StateFacts) -> _Row:
    beats = f"{state['start']:.5g} to {state['end']:.5g}"
    path = " > ".join(state["path"])
    fade = f"{state['fade']:.4g} {state['mode']}" if state["fade"] else "-"
    return state["track"], beats, f"{state['start_ms']:.0f}", path, fade, state["cause"]


def _table(rows: Sequence[_Row]) -> list[str]:
    """Lay out rows as indented lines, with their columns aligned."""
    from rigcompile._cli.tables import format_table

    return format_table(rows, gap=_INDENT)
