"""Finding the clips that an actor's names refer to, in its own model or in other files."""

from dataclasses import replace

from rigcompile._bind.joints import find_joint
from rigcompile._bind.scope import Scope
from rigcompile._errors import RigError, unknown
from rigcompile._retarget.matching import match_skeletons
from rigcompile._retarget.overlay import overlay
from rigcompile._retarget.review import MatchReview, review_match
from rigcompile._retarget.transfer import Retargeter, face_clip
from rigcompile._rig.clip import STILL, Clip
from rigcompile._rig.model import Model
from rigcompile._scene.schema_graph import ClipSpec, RetargetSpec

REST = "rest"  # names the stored pose, unless a clip has that name
_RANGE_SLACK = 0.01  # seconds; `inspect` rounds a clip's length


def table_source(name: str, table: ClipSpec, model: Model) -> str | int:
    """Give the name or the index of the clip that a `clip.NAME` table takes from a model."""
    if table.source is not None:
        return table.source
    if table.file and len(model.keyed_clips) == 1:  # Another file's only clip needs no name.
        return model.keyed_clips[0]
    return name


class ClipFinder:
    """Resolves each of an actor's clips once, since retargeting one is slow."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._by_table: dict[str, Clip] = {}
        self._sources: dict[Clip, list[tuple[Model, Clip]]] = {}
        # By motion file, for `explain` and the warnings.
        self.matches: dict[str, MatchReview] = {}
        # The model whose clips plain names refer to.
        self.model = scope.model
        if scope.spec.motion:
            with scope.at("motion"):
                self.model = self._play_together(scope.spec.motion)

    def is_rest(self, name: str | int) -> bool:
        """Tell whether a name means the stored pose."""
        return name == REST and all(clip.name.casefold() != REST for clip in self.model.clips)

    def stored(self, name: str | int) -> Clip:
        """Find a clip of the model by its name, a part of its name, or its index."""
        if isinstance(name, str) and not self.model.clips_like(name):
            raise self._unknown(name)
        return self.model.find_clip(name)

    def label(self, clip: Clip) -> str:
        """Name a clip of the model for reports."""
        return self.model.clip_labels[self.model.clips.index(clip)]

    def sources_of(self, clip: Clip) -> list[tuple[Model, Clip]]:
        """List what a clip was made from: whole clips, each with the model of its own file."""
        return self._sources.get(clip, [(self._scope.model, clip)])

    def table_of(self, clip: Clip) -> str | None:
        """Find the table for a clip of the model, under any spelling of the clip's name."""
        for name, table in reversed(self._scope.spec.clip.items()):
            if table.source is None and not table.file and self.model.clips_like(name) == [clip]:
                return name
        return None

    def of_table(self, name: str) -> Clip:
        """Find the clip of a `clip.NAME` table, retargeted and trimmed."""
        if name not in self._by_table:
            table = self._scope.spec.clip[name]
            clip = self._whole_clip(name, table)
            if table.range and clip is not STILL:
                with self._scope.at("clip", name, "range"):
                    sources = self.sources_of(clip)
                    clip = _trim(clip, *table.range)
                    self._sources[clip] = sources
            self._by_table[name] = clip
        return self._by_table[name]

    def _whole_clip(self, name: str, table: ClipSpec) -> Clip:
        model = None
        with self._scope.at("clip", name, "file"):
            if table.file:
                theirs = self._scope.models.of_motion_file(table.file)
                model = self._retarget(theirs, table, "clip", name)
                for ours, source in zip(model.clips, theirs.clips, strict=False):
                    self._sources[ours] = [(theirs, source)]
            else:
                model = self.model
        if model:
            key = () if table.source is None else ("source",)
            with self._scope.at("clip", name, *key):
                return model.find_clip(table_source(name, table, model))
        return STILL

    def _play_together(self, files: list[str]) -> Model:
        """Give the actor's model with the first file's clips, and the others laid over each."""
        from rigcompile._formats.mmd.reader import join_motions  # Few scenes need MMD's modules.

        scope = self._scope
        motions = tuple(scope.models.of_motion_file(file) for file in files)
        sources = scope.cache(join_motions)(motions)
        first, *others = [self._retarget(source, scope.spec) for source in sources]
        together = scope.cache(_overlay_all)(first, tuple(others))
        laid_over = [(motion, motion.clips[motion.keyed_clips[0]]) for motion in motions[1:]]
        for ours, source in zip(together.clips, motions[0].clips, strict=False):
            self._sources[ours] = [(motions[0], source), *laid_over]
        return together

    def _retarget(self, theirs: Model, table: RetargetSpec, *path: str) -> Model:
        """Give the actor's model with a file's clips in place of its own."""
        scope = self._scope
        ours = scope.model
        if not theirs.clips:
            raise RigError(f"{theirs.name} has no clips. Give a file with an animation in it.")

        # These two come from the actor's table by default. A map is for one file, so it does not.
        gain = table.gain if "gain" in table.model_fields_set else scope.spec.gain
        hands = table.hands if "hands" in table.model_fields_set else scope.spec.hands
        if not table.map and (played := scope.cache(_play_on_controls)(ours, theirs, gain)):
            return played
        if not theirs.moves_body:
            return scope.cache(_transfer_faces)(ours, theirs, gain)

        given_pairs = {}
        for our_joint, their_joint in table.map.items():
            with scope.at(*path, "map", our_joint):
                given_pairs[scope.joint(our_joint)] = find_joint(theirs, their_joint)
        pairs = tuple(given_pairs.items())
        model, review = scope.cache(_transfer_bodies)(ours, theirs, pairs, gain=gain, hands=hands)
        self.matches[theirs.name] = review
        return model

    def _unknown(self, name: str) -> RigError:
        scope = self._scope
        tables = {*scope.spec.clip, *scope.spec.blend, *scope.spec.machine}
        if not self.model.clips and tables <= {name}:
            return RigError(
                f'no clip named "{name}": {self.model.name} has none. '
                "Take one from another file with --motion."
            )
        labels = set(self.model.clip_labels)
        kind = "clip, blend or machine" if scope.origin.is_scene_file else "clip"
        owner = self.model.name if tables <= labels else f"actor {scope.name}"
        return unknown(kind, name, labels | tables, owner)


def _play_on_controls(ours: Model, theirs: Model, gain: float) -> Model | None:
    """Play a motion on the model's own control rig, if it was keyed for such a one."""
    played = ours.controls.play(theirs, gain) if ours.controls else None
    return replace(ours, name=theirs.name, clips=(played,)) if played else None


def _transfer_faces(ours: Model, theirs: Model, gain: float) -> Model:
    faces = tuple(face_clip(ours, theirs, clip, gain) for clip in theirs.clips)
    return replace(ours, name=theirs.name, clips=faces, empty_clips=theirs.empty_clips)


def _transfer_bodies(
    ours: Model, theirs: Model, pairs: tuple[tuple[int, int], ...], *, gain: float, hands: bool
) -> tuple[Model, MatchReview]:
    matched = match_skeletons(ours, theirs, dict(pairs))
    retargeter = Retargeter(ours=ours, theirs=theirs, match=matched, gain=gain, hands=hands)
    review = review_match(retargeter)
    clips = tuple(retargeter.clip(clip) for clip in theirs.clips)
    return replace(ours, name=theirs.name, clips=clips, empty_clips=theirs.empty_clips), review


def _overlay_all(first: Model, others: tuple[Model, ...]) -> Model:
    clips = first.clips
    for other in others:
        upper = other.clips[other.keyed_clips[0]]
        clips = tuple(overlay(clip, upper, first.skeleton.rest) for clip in clips)
    return replace(first, clips=clips)


def _trim(clip: Clip, first: float, last: float) -> Clip:
    start = max(first, clip.start)
    end = min(last, clip.end)
    if start >= end or first < min(clip.start, 0) or last > clip.end + _RANGE_SLACK:
        raise RigError(
            f"the clip runs from {clip.start:.4g} to {clip.end:.4g} seconds. "
            "Keep the range within that."
        )
    return clip.trimmed(start, end)
