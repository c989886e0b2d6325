"""Binding a goal to the notes of the author's chart."""

from rigcompile import _limits
from rigcompile._bind.scope import ChartNotes, Scope
from rigcompile._chart.notes import PlayedNote, played_notes
from rigcompile._chart.reader import Chart
from rigcompile._errors import RigError
from rigcompile._ik.touches import NoteTarget, Touch
from rigcompile._scene.scene import ActorEntry
from rigcompile._scene.schema import SongSpec
from rigcompile._scene.schema_ik import NOTE_KINDS, NoteTargetSpec
from rigcompile._tempo import Tempo

_MIN_HOLD = 0.05  # seconds; more than a frame at 24 a second
_SAME_MS = 0.5
_NOTES_NAMED = 2


def notes_to_touch(
    entry: ActorEntry, song: SongSpec, chart: Chart | None, tempo: Tempo
) -> ChartNotes | None:
    """Collect the chart's notes, if there is one and an actor's goals ask for any."""
    if not (chart and any(goal.touches_notes for goal in entry.spec.ik)):
        return None
    frame_seconds = 1 / song.fps if song.fps else 0.0
    if song.frames_per_beat:
        frame_seconds = float(tempo.beat_length(0.0)) / song.frames_per_beat
    return ChartNotes(played_notes(chart), song.start, frame_seconds)


def bind_notes(scope: Scope, table: NoteTargetSpec) -> NoteTarget:
    """Find the notes that a target asks for. A scene without a span lasts until the last."""
    chart = scope.notes
    if chart is None:
        raise RigError(
            'there is no chart to take notes from. Give one: chart = "2.aff" under [song], '
            "or --into."
        )
    if table.note:
        notes = [note for time in table.note for note in _notes_at(chart.notes, time)]
    else:
        notes = _notes_of_kinds(chart.notes, table.notes)
    touches = [_to_touch(note, chart.beat_zero) for note in dict.fromkeys(notes)]

    first, last = -float(_limits.SECONDS), float(_limits.SECONDS)
    if scope.spec.span:
        first, last = scope.tempo.seconds(scope.spec.span).tolist()
    touches = [touch for touch in touches if first <= touch.end and touch.start <= last]
    if table.note and not touches:
        raise RigError(
            f"the actor is shown only from {chart.beat_zero + 1000 * first:.0f} to "
            f"{chart.beat_zero + 1000 * last:.0f} ms. Name a note in that time, or move its `span`."
        )
    last_end = max((touch.end for touch in touches), default=0.0)
    scope.key_beats.append(float(scope.tempo.beats(last_end)))
    return NoteTarget(
        touches=tuple(touches),
        named=bool(table.note),
        ease=table.ease / 1000,
        hold=max(_MIN_HOLD, chart.frame_seconds),
    )


def _notes_at(notes: tuple[PlayedNote, ...], time: float) -> list[PlayedNote]:
    """Find the notes that start at a time. Arcs count only where nothing else does."""
    found = [note for note in notes if abs(note.time - time) <= _SAME_MS]
    if found:
        return [note for note in found if not note.is_arc] or found
    if not notes:
        raise RigError("the chart has no notes to play. Give the chart that has them.")
    kinds_by_time = {note.time: note.kind for note in notes}
    nearest = sorted(kinds_by_time, key=lambda other: abs(other - time))[:_NOTES_NAMED]
    listed = " and ".join(f"the {kinds_by_time[each]} at {each:.0f}" for each in nearest)
    raise RigError(f"the chart has no note at {time:.10g} ms. Nearest: {listed}.")


def _notes_of_kinds(notes: tuple[PlayedNote, ...], names: list[str]) -> list[PlayedNote]:
    kinds = {kind for name in names for kind in NOTE_KINDS[name]}
    found = [note for note in notes if note.kind in kinds]
    if not found:
        present = {note.kind for note in notes}
        others = [name for name, each in NOTE_KINDS.items() if present.intersection(each)]
        way_out = f"Choose from {', '.join(others)}." if others else "It has no notes to play."
        raise RigError(f"the chart has no {' or '.join(names)}. {way_out}")
    return found


def _to_touch(note: PlayedNote, beat_zero: float) -> Touch:
    path = tuple(((time - beat_zero) / 1000, x, y) for time, x, y in note.path)
    return Touch(path, note.time, note.is_arc)
