"""Turning the names of an actor's clips, blends and machines into graph nodes. They share one namespace."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._errors import RigError, unknown
from rigcompile._graph.blends import Blend, direct_weights
from rigcompile._graph.clips import ClipNode, Timing
from rigcompile._graph.conditions import Condition
from rigcompile._graph.machines import Machine, Sequence, Transition
from rigcompile._graph.nodes import Node
from rigcompile._graph.root_motion import RootMotion
from rigcompile._graph.timeline import Fade, Switch
from rigcompile._maths.barycentric import BlendSpace
from rigcompile._maths.curves import Curve
from rigcompile._rig.clip import STILL, Clip
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._scene import schema_graph, values
from rigcompile._scene.borrowing import borrow
from rigcompile._scene.context import Context
from rigcompile._scene.document import Keys

REST = "rest"  # the stored pose, unless a clip has that name
_CYCLE_GUESS = 4  # beats; it only sets how long a scene without a span is
_RANGE_SLACK = 0.01  # seconds; `inspect` rounds a clip's length


class Library:
    def __init__(
        self,
        context: Context,
        root: RootMotion | None,
        reference: Callable[[Clip], Pose] | None = None,
    ) -> None:
        """With a `reference` for each clip, the nodes yield differences, for an additive layer."""
        self._context, self._spec, self._root, self._reference = (
            context,
            context.spec,
            root,
            reference,
        )
        self._nodes: dict[object, Node] = {}
        self._open: list[str] = []

    @property
    def clips(self) -> list[ClipNode]:
        """Those that have been asked for."""
        return [node for node in self._nodes.values() if isinstance(node, ClipNode)]

    def check_all(self) -> None:
        """Find the mistakes in tables that nothing plays, too."""
        seen: dict[str, str] = {}
        for kind in ("clip", "blend", "machine"):
            for name in getattr(self._spec, kind):
                with self._context.at(kind, name):
                    if seen.setdefault(name, kind) != kind:
                        raise RigError(f"a {seen[name]} has that name too. Rename one of them.")
                    self._find(name)

    def program(
        self,
        cues: list[schema_graph.Cue] | None,
        defaults: list[schema_graph.Fade],
        *keys: str | int,
    ) -> Node:
        """The node for a `play` key."""
        if cues is None:
            return self.node(0 if self._context.repertoire.clips else REST, keys)
        parameter = self._spec.param.get(str(cues[0].name))
        if len(cues) == 1 and isinstance(parameter, Curve) and parameter.values.dtype.kind == "U":
            cues = [
                schema_graph.Cue(beat=beat, name=name)
                for beat, name in zip(parameter.beats, parameter.values.tolist(), strict=True)
            ]
        if len(cues) == 1 and cues[0].beat == 0:
            return self.node(cues[0].name, keys)
        tempo, switches = self._context.tempo, []
        for cue in cues:
            fade = _fade(cue, *defaults)
            self._context.note(cue.beat + fade.beats)
            switches.append(
                Switch(float(tempo.seconds(cue.beat)), self.node(cue.name, keys), fade, "cue")
            )
        return Sequence("sequence", switches, tempo)

    def node(self, name: str | int, keys: Keys) -> Node:
        with self._context.at(*keys):
            return self._find(name)
        return self._plain(STILL, "")

    def _find(self, name: str | int) -> Node:
        spec, model = self._spec, self._context.repertoire
        if name in self._nodes:
            return self._nodes[name]
        if isinstance(name, int) or not (
            name in spec.clip or name in spec.blend or name in spec.machine
        ):
            if name == REST and REST not in (clip.name.casefold() for clip in model.clips):
                return self._plain(STILL, REST)
            clip = self._stored(name)
            label = model.clip_labels[model.clips.index(clip)]
            return (
                self._find(self._tables[clip]) if clip in self._tables else self._plain(clip, label)
            )
        if name in self._open:
            raise RigError(
                f"{' -> '.join([*self._open[self._open.index(name) :], name])} contains itself. Rename or remove one."
            )
        _limits.check(
            len(self._open),
            _limits.NESTING,
            "levels of blends and machines",
            "Nest them less deeply.",
        )
        self._open.append(name)
        try:
            make = (
                self._clip
                if name in spec.clip
                else self._blend
                if name in spec.blend
                else self._machine
            )
            self._nodes[name] = make(name)
        finally:
            self._open.pop()
        return self._nodes[name]

    def _stored(self, name: str | int) -> Clip:
        model, spec = self._context.repertoire, self._spec
        if isinstance(name, str) and not model.clips_like(name):
            ours = [*spec.clip, *spec.blend, *spec.machine]
            if not (model.clips or set(ours) - {name}):
                raise RigError(
                    f'no clip named "{name}": {model.name} has none. Take one from another file with --motion.'
                )
            kind = "clip, blend or machine" if self._context.source.is_scene_file else "clip"
            owner = (
                f"actor {self._context.name}" if set(ours) - set(model.clip_labels) else model.name
            )
            raise unknown(kind, name, [*model.clip_labels, *ours], owner)
        return model.find_clip(name)

    @cached_property
    def _tables(self) -> dict[Clip, str]:
        """The clips that have a table of their own, under any spelling of their names."""
        model = self._context.repertoire
        plain = [
            name
            for name, table in self._spec.clip.items()
            if table.source is None and not table.file
        ]
        return {found[0]: name for name in plain if len(found := model.clips_like(name)) == 1}

    def _plain(self, clip: Clip, name: str) -> Node:
        if clip not in self._nodes:
            self._nodes[clip] = self._leaf(name, clip, schema_graph.Clip())
        return self._nodes[clip]

    def _clip(self, name: str) -> Node:
        table, clip = self._spec.clip[name], STILL
        model: Model | None = None
        with self._context.at("clip", name, "file"):
            model = (
                borrow(self._context, table.file, table, "clip", name)
                if table.file
                else self._context.repertoire
            )
        with self._context.at("clip", name, *(() if table.source is None else ("source",))):
            if model:  # Another file's only clip needs no name.
                only = table.file and len(model.clips) == 1
                clip = model.find_clip(
                    table.source if table.source is not None else 0 if only else name
                )
        if table.range and clip is not STILL:
            with self._context.at("clip", name, "range"):
                start, end = max(table.range[0], clip.start), min(table.range[1], clip.end)
                if (
                    start >= end
                    or table.range[0] < min(clip.start, 0)
                    or table.range[1] > clip.end + _RANGE_SLACK
                ):
                    raise RigError(
                        f"the clip runs from {clip.start:.4g} to {clip.end:.4g} seconds. Keep the range within that."
                    )
                clip = clip.trimmed(start, end)
        return self._leaf(name, clip, table)

    def _leaf(self, name: str, clip: Clip, table: schema_graph.Clip) -> Node:
        context = self._context
        speed = context.curve(table.speed, ("clip", name, "speed"), 1.0)
        with context.at("clip", name, "speed"):
            if speed.varies and speed.values.min() < 0:
                raise RigError(
                    "a keyed speed cannot be negative. For a clip that plays backwards, give a constant."
                )
        timing = Timing(
            table.beats or self._spec.beats, speed, table.loop, table.offset, table.lands
        )
        reference = self._reference(clip) if self._reference else None
        return ClipNode(name, clip, context.model, context.tempo, timing, self._root, reference)

    def _blend(self, name: str) -> Node:
        table, context, tempo = self._spec.blend[name], self._context, self._context.tempo
        kind = "weights" if table.weights else "clips"
        names = sorted(getattr(table, kind))  # The order of the listing must not matter.
        members = [self.node(member, ("blend", name, kind)) for member in names]
        if table.weights:
            curves = [
                context.curve(table.weights[member], ("blend", name, kind, member))
                for member in names
            ]
            members.append(self._plain(STILL, REST))
            mix: Callable[[Floats], Floats] = direct_weights
        else:
            curves = [
                context.curve(values.Parameter(by, values.number()), ("blend", name, "by"))
                for by in table.by or ()
            ]
            mix = BlendSpace(np.array([table.clips[member] for member in names])).weights

        def weights(seconds: Floats) -> Floats:
            return mix(np.stack([curve(tempo.beats(seconds)) for curve in curves], 1))

        return Blend(
            name,
            members,
            weights,
            tempo.seconds(np.concatenate([curve.beats for curve in curves])),
            table.sync,
        )

    def _machine(self, name: str) -> Node:
        table, context = self._spec.machine[name], self._context
        transitions = []
        for index, rule in enumerate(table.transitions):
            keys, when = ("machine", name, "transitions", index), None
            sources = (
                None
                if "*" in rule.from_
                else tuple(self.node(each, (*keys, "from")) for each in rule.from_)
            )
            if rule.when is not None:
                with context.at(*keys, "when"):
                    when = Condition(rule.when, self._spec.param)
                    context.note(when.last_beat)
            with context.at(*keys, "exit"):
                if rule.exit and any(isinstance(source, Machine) for source in sources or ()):
                    raise RigError(
                        "a machine has no cycles to count. Use `after`, which counts beats."
                    )
            target = self.node(rule.to, (*keys, "to"))
            transitions.append(
                Transition(
                    sources,
                    target,
                    _fade(rule, table, self._spec),
                    when,
                    rule.exit,
                    rule.after,
                    rule.snap,
                )
            )
        waits = [
            (rule.after or 0) + _CYCLE_GUESS * (rule.exit or 0)
            for rule in table.transitions
            if not rule.when
        ]
        context.note(sum(waits))
        start = self.node(table.start, ("machine", name, "start"))
        return Machine(name, start, transitions, context.tempo, context.place("machine", name))


def _fade(*tables: schema_graph.Fade) -> Fade:
    """Each setting from the first table that gives it."""
    given = {
        key: value
        for table in reversed(tables)
        for key in schema_graph.Fade.model_fields
        if (value := getattr(table, key)) is not None
    }
    return Fade(given.pop("fade", 0.0), **given)
