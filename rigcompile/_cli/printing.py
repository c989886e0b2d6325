"""What the commands print. Results go to standard output; progress and warnings to standard error."""

import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import floor, log10
from pathlib import Path
from typing import Any

_MOST_ROWS = 8


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def tell_backup(backup: object) -> None:
    if backup:
        print(f"The file that was there is kept as {backup}", file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

    label = TextColumn("Drawing {task.description}", markup=False)
    bars = Progress(label, BarColumn(), MofNCompleteColumn(), console=Console(stderr=True))
    tasks: dict[str, TaskID] = {}

    def advance(actor: str, done: int, total: int) -> None:
        if actor not in tasks:
            bars.start()
            tasks[actor] = bars.add_task(actor, total=total)
        bars.update(tasks[actor], completed=done)

    try:
        yield advance
    finally:
        if tasks:
            bars.stop()


def build_summary(report: dict[str, Any], path: Path) -> str:
    rows = [
        ("frames", f"{report['frames']:,}, from {report['start']:,} to {report['end']:,} ms"),
        ("arcs a frame", f"{report['arcs_per_frame']:,} at most"),
        ("total arcs", f"{report['arcs']:,}"),
        ("groups", f"{report['groups']:,}"),
        ("bytes", f"{report['bytes']:,}"),
    ]
    for name, actor in report["actors"].items():
        speeds = actor["note_speeds"]
        seen = (
            "on screen at note speeds {:g} to {:g}".format(*speeds)
            if speeds
            else "partly off screen"
        )
        rows.append((name, f"{actor['plays']}, {actor['style']}, {actor['fps']:.4g} fps, {seen}"))
    if report["replaced"]:
        rows.append(
            ("replaced", "the earlier animation of this name; give another --name to keep both")
        )
    advice = f"Set the project's base bpm to {report['base_bpm']:g}."
    return "\n".join([f"Wrote {path}", *_table(rows), advice])


def model_summary(facts: dict[str, Any]) -> str:
    joints = facts["joints"]
    skinned = sum(joint["in_skin"] for joint in joints)
    lines = [
        f"{facts['file']}: {facts['vertices']:,} vertices, {facts['triangles']:,} triangles, "
        f"{len(joints):,} nodes ({skinned:,} joints in skins)"
    ]
    clips = [
        (str(i), clip["name"] or "(unnamed)", f"{clip['duration']:.2f} s")
        for i, clip in enumerate(facts["clips"])
    ]
    meshes = [
        (mesh["node"] or "-", mesh["name"] or "-", f"{mesh['triangles']:,} triangles")
        for mesh in facts["meshes"]
    ]
    for title, count, body in (
        ("Clips", len(clips), _table(clips)),
        ("Meshes, by node and name", len(meshes), _table(meshes)),
        ("Morph targets", len(facts["morphs"]), _wrapped(facts["morphs"])),
        ("Expressions", len(facts["expressions"]), _wrapped(facts["expressions"])),
        ("Joints, by node index, with their places at rest", len(joints), _tree(joints)),
    ):
        if count or title == "Clips":
            lines += ["", f"{title} ({count})", *body]
    return "\n".join(lines)


def check_summary(facts: dict[str, Any]) -> str:
    lines = [
        f"{facts['arcs']:,} arcs, at most {facts['most_on_screen']:,} on screen; {facts['groups']:,} groups, "
        f"{facts['generated_groups']:,} of them generated; {facts['bytes']:,} bytes"
    ]

    def section(title: str, entries: list[str]) -> None:
        lines.append(f"{title}: {len(entries) or 'none'}")
        lines.extend(
            f"  {entry}" for entry in entries[:_MOST_ROWS] + ["..."] * (len(entries) > _MOST_ROWS)
        )

    for player, found in facts["syntax"].items():
        section(
            f"Lines that {player} rejects",
            [f"line {each['line']}: {each['message']}" for each in found],
        )
    for title in ("gaps", "ghosts") if facts["animations"] else ():
        rows = [
            (each["start"], each["end"], ", ".join(map(str, each["lines"][:8])))
            for each in facts[title]
        ]
        section(
            title.capitalize(), ["{} to {} ms: the groups at lines {}".format(*row) for row in rows]
        )
    return "\n".join([*lines, "No faults." if facts["ok"] else "This chart has faults."])


def bench_table(facts: dict[str, Any]) -> str:
    rows = [("vertices", "influences", "method", "threads", "million vertex-frames a second")]
    rows += [
        (
            f"{row['vertices']:,}",
            f"{row['influences']:.3g}",
            row["method"],
            str(row["threads"]),
            f"{row['vertices_per_second'] / 1e6:,.0f}",
        )
        for row in facts["results"]
    ]
    return "\n".join([f"{facts['mesh']}, on {facts['processor']}", *_table(rows)])


def timeline(facts: dict[str, Any]) -> str:
    lines = []
    for name, actor in facts["actors"].items():
        rows = [("track", "beats", "chart ms", "state", "fade", "why")]
        rows += [
            (
                state["track"],
                f"{state['start']:.5g} to {state['end']:.5g}",
                f"{state['start_ms']:.0f}",
                " > ".join(state["path"]),
                f"{state['fade']:.4g} {state['mode']}" if state["fade"] else "-",
                state["cause"],
            )
            for state in actor["states"]
        ]
        lines += [
            "{} ({}), beats {:.5g} to {:.5g}".format(name, actor["model"], *actor["span"]),
            *_table(rows),
        ]
        for file, pairs in actor["matches"].items():
            lines += ["", *_table([(actor["model"], file), *pairs.items()])]
        lines += [*(f"  ! {warning}" for warning in actor["warnings"]), ""]
    return "\n".join(lines[:-1])


def _table(rows: list[Any]) -> list[str]:
    from rich.cells import cell_len, set_cell_size  # A Chinese character is two cells wide.

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]


def _wrapped(names: list[str]) -> list[str]:
    return textwrap.wrap(
        ", ".join(names), 100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
    )


def _tree(joints: list[dict[str, Any]]) -> list[str]:
    children: dict[int, list[int]] = {}
    for index, joint in enumerate(joints):
        children.setdefault(joint["parent"], []).append(index)
    farthest = max((abs(each) for joint in joints for each in joint["position"]), default=0)
    decimals = max(3 - floor(log10(farthest or 1)), 0)
    rows, pending = [], [(root, 0) for root in reversed(children.get(-1, []))]
    while pending:
        index, depth = pending.pop()
        name, place = joints[index]["name"] or "(unnamed)", joints[index]["position"]
        rows.append(
            (
                f"{index:3}",
                " " * min(depth, 40) + name,
                "[{:z.{d}f}, {:z.{d}f}, {:z.{d}f}]".format(*place, d=decimals),
            )
        )
        pending += [(child, depth + 1) for child in reversed(children.get(index, []))]
    return _table(rows)
