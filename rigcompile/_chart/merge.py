"""Putting generated groups into an author's chart, and taking them out again. No other byte changes."""

from collections.abc import Callable

from rigcompile._chart.mark import SIGNATURE, Mark
from rigcompile._chart.reader import Chart, Group
from rigcompile._errors import RigError, first_few


def merge(chart: Chart, text: bytes, mark: Mark, base_bpm: float) -> bytes:
    """The chart with these groups in place of the same scene's earlier ones, or else at its end.

    Scripts know groups by their numbers, so every group of the author's keeps its own: where the new animation
    has fewer groups than the old, empty ones hold the places in front of it.
    """
    for group in chart.groups:
        if not group.closed:
            raise RigError(
                f"line {group.line}: this timinggroup is never closed. Add its }}; and try again."
            )
    fresh = iter(piece + "};\n" for piece in text.decode().split("};\n")[:-1])
    last_own = max(group.line for group in chart.groups if not group.mark)
    beats = (SIGNATURE, mark.scene, mark.actor)
    timings = "".join(
        f"  timing({time},{base_bpm:.2f},{each:.2f});\n" for time, each in enumerate(beats)
    )
    empty = f"timinggroup(noinput){{\n{timings}}};\n"

    def successor(group: Group) -> str | None:
        if group.mark and group.mark.scene == mark.scene:
            return next(fresh, empty if group.line < last_own else "")
        return None

    return _rewrite(chart, successor, lambda: "".join(fresh))


def remove(chart: Chart, scene: float | None) -> tuple[bytes, int]:
    """The chart without one scene's groups, or without all of ours, and how many went."""
    going = {
        group.line for group in chart.groups if group.mark and scene in (None, group.mark.scene)
    }
    return _rewrite(
        chart, lambda group: "" if group.mark and group.line in going else None, str
    ), len(going)


def _rewrite(
    chart: Chart, replacement: Callable[[Group], str | None], addition: Callable[[], str]
) -> bytes:
    """A chart without a final line end stays without one, which is how `remove` knows to take ours away."""
    newline = chart.newline
    unfinished = not chart.text.endswith(("\n", "\r"))
    text, pieces, done = chart.text + newline * unfinished, [], 0
    for group in chart.groups:
        if group.span and (new := replacement(group)) is not None:
            pieces += [text[done : group.span[0]], new.replace("\n", newline)]
            done = len(text) if group.span[1] == len(chart.text) else group.span[1]
    result = "".join([*pieces, text[done:], addition().replace("\n", newline)])
    return (result.removesuffix(newline) if unfinished else result).encode(
        chart.encoding, chart.errors
    )


def edited_groups(chart: Chart) -> list[str]:
    """Warnings about groups that were ours, but now hold something of the author's."""
    lines = [str(group.line) for group in chart.groups if group.signed and not group.mark]
    warning = f"the generated groups at lines {first_few(lines)} have been edited by hand, so they were left alone."
    return [warning] if lines else []
