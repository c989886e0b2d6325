"""Turning the names of clips, blends and machines into graph nodes. They share one namespace."""

from collections.abc import Callable

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._bind.clips import REST, ClipFinder
from rigcompile._bind.dances import check_first_beat, fit_dance
from rigcompile._bind.scope import Scope
from rigcompile._errors import RigError
from rigcompile._graph.blends import Blend, direct_weights
from rigcompile._graph.clips import ClipNode, ClipTiming
from rigcompile._graph.conditions import Condition
from rigcompile._graph.machines import Machine, Sequence, Transition
from rigcompile._graph.nodes import Node
from rigcompile._graph.root_motion import RootMotion
from rigcompile._graph.timeline import Fade, Switch
from rigcompile._maths.barycentric import BlendSpace
from rigcompile._maths.curves import Curve
from rigcompile._rig.clip import STILL, Clip
from rigcompile._rig.pose import Pose
from rigcompile._scene.schema import ActorSpec
from rigcompile._scene.schema_graph import ClipSpec, CueSpec, FadeSpec, MachineSpec
from rigcompile._scene.toml import KeyPath
from rigcompile._scene.values import Parameter, number

_CYCLE_GUESS = 4  # beats; it only sets how long a scene without a span is


class NodeBuilder:
    """Builds the nodes of one track. A name gives the same node however often it is used."""

    def __init__(
        self,
        scope: Scope,
        clips: ClipFinder,
        *,
        root_motion: RootMotion | None = None,
        reference_of: Callable[[Clip], Pose] | None = None,
    ) -> None:
        """Start with no nodes.

        Args:
            scope: The actor.
            clips: Its clips.
            root_motion: How to take the travel out of them. None plays them as stored.
            reference_of: For an additive layer, the pose that each clip is a difference from.
        """
        self._scope = scope
        self._spec = scope.spec
        self._clips = clips
        self._root_motion = root_motion
        self._reference_of = reference_of
        self._nodes: dict[str | Clip, Node] = {}
        self._unfinished: list[str] = []  # the nodes being built, outermost first
        self._is_played = True  # Finding a tempo is slow, and may fail for a clip that is no dance.

    @property
    def clip_nodes(self) -> list[ClipNode]:
        """The leaves of all that has been built so far."""
        return [node for node in self._nodes.values() if isinstance(node, ClipNode)]

    def check_all_tables(self) -> None:
        """Find the mistakes in every table, whether or not anything plays it."""
        self._is_played = False
        kinds: dict[str, str] = {}
        for kind in ("clip", "blend", "machine"):
            for name in getattr(self._spec, kind):
                with self._scope.at(kind, name):
                    if kinds.setdefault(name, kind) != kind:
                        raise RigError(f"a {kinds[name]} has that name too. Rename one of them.")
                    self._find(name)

    def play(self, cues: list[CueSpec] | None, path: KeyPath, *fade_defaults: FadeSpec) -> Node:
        """Build the node for a `play` key: one name, or a sequence of cues."""
        if cues is None:
            keyed = self._clips.model.keyed_clips
            return self.node(keyed[0] if keyed else REST, path)
        cues = expand_parameter(self._spec, cues)
        if len(cues) == 1 and cues[0].beat == 0:
            return self.node(cues[0].name, path)

        tempo = self._scope.tempo
        switches = []
        for cue in cues:
            fade = merge_fades(cue, *fade_defaults)
            self._scope.key_beats.append(cue.beat + fade.beats)
            time = float(tempo.seconds(cue.beat))
            switches.append(Switch(time, self.node(cue.name, path), fade, "cue"))
        return Sequence("sequence", switches, tempo)

    def node(self, name: str | int, path: KeyPath) -> Node:
        """Build the node of one name. If that fails, the rest pose stands in."""
        with self._scope.at(*path):
            return self._find(name)
        return self._plain_clip(STILL, "")

    def _find(self, name: str | int) -> Node:
        if isinstance(name, str):
            if name in self._spec.clip:
                return self._build_once(name, self._clip)
            if name in self._spec.blend:
                return self._build_once(name, self._blend)
            if name in self._spec.machine:
                return self._build_once(name, self._machine)
        if self._clips.is_rest(name):
            return self._plain_clip(STILL, REST)
        clip = self._clips.stored(name)
        table = self._clips.table_of(clip)
        if table is not None:
            return self._build_once(table, self._clip)
        return self._plain_clip(clip, self._clips.label(clip))

    def _build_once(self, name: str, build: Callable[[str], Node]) -> Node:
        if name in self._nodes:
            return self._nodes[name]
        if name in self._unfinished:
            circle = [*self._unfinished[self._unfinished.index(name) :], name]
            raise RigError(f"{' -> '.join(circle)} contains itself. Rename or remove one.")
        depth = len(self._unfinished)
        what = "levels of blends and machines"
        _limits.check(depth, _limits.NESTING, what, "Nest them less deeply.")
        self._unfinished.append(name)
        try:
            self._nodes[name] = build(name)
        finally:
            self._unfinished.pop()
        return self._nodes[name]

    def _plain_clip(self, clip: Clip, name: str) -> Node:
        """Build the node of a clip that has no table."""
        if clip not in self._nodes:
            self._nodes[clip] = self._clip_node(name, clip, ClipSpec())
        return self._nodes[clip]

    def _clip(self, name: str) -> Node:
        return self._clip_node(name, self._clips.of_table(name), self._spec.clip[name])

    def _clip_node(self, name: str, clip: Clip, table: ClipSpec) -> Node:
        speed = self._scope.curve(table.speed, ("clip", name, "speed"), stand_in=1.0)
        with self._scope.at("clip", name, "speed"):
            if speed.varies and speed.values.min() < 0:
                raise RigError(
                    "a keyed speed cannot be negative. "
                    "For a clip that plays backwards, give a constant."
                )
        with self._scope.at("clip", name, "first_beat"):
            check_first_beat(self._scope, clip, table)
        fit = None
        if self._is_played:
            backwards = bool(speed.values[0] < 0)
            fit = fit_dance(self._scope, self._clips, name, clip, table=table, backwards=backwards)
        timing = ClipTiming(
            beats=fit.beats if fit else table.beats or self._spec.beats,
            speed=speed,
            loop=table.loop,
            offset=fit.offset if fit else table.offset,
            lands=table.lands,
        )
        return ClipNode(
            name=name,
            clip=fit.clip if fit else clip,
            model=self._scope.model,
            tempo=self._scope.tempo,
            timing=timing,
            root_motion=self._root_motion,
            reference=self._reference_of(clip) if self._reference_of else None,
        )

    def _blend(self, name: str) -> Node:
        table = self._spec.blend[name]
        scope = self._scope
        # Members are sorted, so that the order of their listing does not matter.
        to_weights: Callable[[Floats], Floats]
        if table.weights:
            path = ("blend", name, "weights")
            names = sorted(table.weights)
            members = [self.node(member, path) for member in names]
            members.append(self._plain_clip(STILL, REST))
            inputs = [scope.curve(table.weights[member], (*path, member)) for member in names]
            to_weights = direct_weights
        else:
            names = sorted(table.clips)
            members = [self.node(member, ("blend", name, "clips")) for member in names]
            axes = [Parameter(axis, number()) for axis in table.by or ()]
            inputs = [scope.curve(axis, ("blend", name, "by")) for axis in axes]
            to_weights = BlendSpace(np.array([table.clips[member] for member in names])).weights

        tempo = scope.tempo

        def weights(seconds: Floats) -> Floats:
            beats = tempo.beats(seconds)
            return to_weights(np.stack([curve(beats) for curve in inputs], 1))

        key_beats = np.concatenate([curve.beats for curve in inputs])
        keys = tempo.seconds(key_beats)
        return Blend(name=name, members=members, weights=weights, keys=keys, sync=table.sync)

    def _machine(self, name: str) -> Node:
        table = self._spec.machine[name]
        transitions = [
            self._transition(table, index, ("machine", name, "transitions", index))
            for index in range(len(table.transitions))
        ]
        timed = [rule for rule in table.transitions if not rule.when]
        waits = [(rule.after or 0) + _CYCLE_GUESS * (rule.exit or 0) for rule in timed]
        self._scope.key_beats.append(sum(waits))
        return Machine(
            name=name,
            start=self.node(table.start, ("machine", name, "start")),
            transitions=transitions,
            tempo=self._scope.tempo,
            location=self._scope.describe("machine", name),
        )

    def _transition(self, machine: MachineSpec, index: int, path: KeyPath) -> Transition:
        rule = machine.transitions[index]
        sources = None
        if "*" not in rule.from_:
            sources = tuple(self.node(source, (*path, "from")) for source in rule.from_)
        condition = None
        if rule.when is not None:
            with self._scope.at(*path, "when"):
                condition = Condition(rule.when, self._spec.param)
                self._scope.key_beats.append(condition.last_beat)
        with self._scope.at(*path, "exit"):
            if rule.exit and any(isinstance(source, Machine) for source in sources or ()):
                raise RigError("a machine has no cycles to count. Use `after`, which counts beats.")
        return Transition(
            sources=sources,
            target=self.node(rule.to, (*path, "to")),
            fade=merge_fades(rule, machine, self._spec),
            when=condition,
            exit=rule.exit,
            after=rule.after,
            snap=rule.snap,
        )


def expand_parameter(spec: ActorSpec, cues: list[CueSpec]) -> list[CueSpec]:
    """Read a parameter whose values are names as a sequence of them."""
    parameter = spec.param.get(str(cues[0].name))
    if len(cues) > 1 or not isinstance(parameter, Curve) or parameter.values.dtype.kind != "U":
        return cues
    keys = zip(parameter.beats, parameter.values.tolist(), strict=True)
    return [CueSpec(beat=beat, name=name) for beat, name in keys]


def merge_fades(*tables: FadeSpec) -> Fade:
    """Take each setting of a fade from the first table that gives it."""
    settings = {}
    for table in reversed(tables):
        for key in FadeSpec.model_fields:
            if getattr(table, key) is not None:
                settings[key] = getattr(table, key)
    beats = settings.pop("fade", 0.0)
    return Fade(beats, **settings)
