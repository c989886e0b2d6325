"""Parsing PMX 2.0 and 2.1."""

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Ints
from rigcompile._errors import RigError
from rigcompile._formats.mmd import document
from rigcompile._formats.mmd.cursor import (
    Cursor,
    damaged,
    finite,
    finite_or_zero,
    points,
    rotations,
)
from rigcompile._formats.mmd.document import (
    AlphaEntry,
    BodyJoint,
    Bone,
    IkChain,
    IkLink,
    ModelFile,
    Morph,
    RigidBody,
    Surface,
)
from rigcompile._formats.mmd.pmx_vertices import read_vertices

_VERSIONS = (2.0, 2.1)
_ENCODINGS = ("utf-16-le", "utf-8")
_SETTING_COUNT = 8
_MAX_EXTRA_UV_SETS = 4
# The `struct` letter for an index of each size. Only a vertex's is unsigned.
_SIGNED = {1: "b", 2: "h", 4: "i"}
_UNSIGNED = {1: "B", 2: "H", 4: "i"}
_TWO_NAMES = 8  # the fewest bytes of a record that has a Japanese and an English name

_DOUBLE_SIDED = 0x1  # among a material's flags

# A bone's flags.
_TAIL_IS_BONE = 0x1
_HAS_IK = 0x20
_APPENDS_WORLD = 0x80
_APPENDS_ROTATION = 0x100
_APPENDS_TRANSLATION = 0x200
_FIXED_AXIS = 0x400
_LOCAL_AXES = 0x800
_AFTER_PHYSICS = 0x1000
_EXTERNAL_PARENT = 0x2000

# The kinds of morph.
_GROUP = 0
_VERTEX = 1
_BONE = 2
_UV_KINDS = range(3, 8)
_MATERIAL = 8
_FLIP = 9
_IMPULSE = 10
_ALPHA = 3  # among the 28 numbers of a material morph


def parse_pmx(data: bytes) -> ModelFile:
    """Parse a file. The soft bodies that may end version 2.1 are left unread."""
    return _PmxParser(data).parse()


class _PmxParser:
    def __init__(self, data: bytes) -> None:
        self._cursor = Cursor(data)
        version, setting_count = self._cursor.unpack("4xfB")
        if round(version, 3) not in _VERSIONS:
            raise RigError(
                f"this is PMX version {version:.3g}, and only 2.0 and 2.1 are read. "
                "Save it again with PMX Editor."
            )
        settings = self._cursor.take(setting_count)
        if setting_count < _SETTING_COUNT:
            raise damaged("its header is too short")
        encoding, self._extra_uv_sets, *sizes = settings[:_SETTING_COUNT]
        known_sizes = set(sizes) <= _SIGNED.keys()
        if encoding > 1 or self._extra_uv_sets > _MAX_EXTRA_UV_SETS or not known_sizes:
            raise damaged("its header has a setting that PMX does not define")
        self._encoding = _ENCODINGS[encoding]
        self._vertex = _UNSIGNED[sizes[0]]
        letters = [_SIGNED[size] for size in sizes[1:]]
        self._texture, self._material, self._bone, self._morph, self._body = letters

    def parse(self) -> ModelFile:
        """Read all that follows the header."""
        cursor = self._cursor
        self._name()
        self._name()  # The comment is stored as a name is.
        vertices = read_vertices(cursor, self._extra_uv_sets, self._bone)
        corner_count = cursor.begin("face corners", "I", 1, 3 * _limits.TRIANGLES)
        corners: Ints = cursor.array("<" + self._vertex, corner_count)
        textures = [self._text() for _ in self._records("textures", 4)]
        surfaces = [self._surface(textures) for _ in self._records("materials")]
        bones, steps = self._bones()
        morph_count = cursor.begin("morphs", "I", _TWO_NAMES, _limits.MORPH_TARGETS)
        morphs = [self._read_morph() for _ in range(morph_count)]
        self._skip_display_frames()
        bodies = [self._rigid_body() for _ in self._records("rigid bodies")]
        joints = [self._joint() for _ in self._records("joints")]
        return ModelFile(
            vertices=vertices,
            corners=corners,
            surfaces=surfaces,
            bones=bones,
            steps=steps,
            morphs=morphs,
            bodies=bodies,
            joints=joints,
        )

    def _records(self, section: str, min_size: int = _TWO_NAMES) -> range:
        return range(self._cursor.begin(section, "I", min_size, _limits.NODES))

    def _text(self) -> str:
        size = self._cursor.integer("I")
        return self._cursor.take(size).decode(self._encoding, "replace").rstrip("\0")

    def _name(self) -> str:
        japanese = self._text()
        english = self._text()
        return japanese or english

    def _surface(self, textures: list[str]) -> Surface:
        cursor = self._cursor
        name = self._name()
        *numbers, flags = cursor.unpack("4f16x3fB20x")
        colours = finite_or_zero(numbers)
        texture, _, has_shared_toon = cursor.unpack(f"2{self._texture}xB")
        cursor.unpack("B" if has_shared_toon else self._texture)
        self._text()
        return Surface(
            name=name,
            diffuse=colours[:4],
            ambient=colours[4:],
            texture=textures[texture] if 0 <= texture < len(textures) else "",
            index_count=cursor.integer("I"),
            double_sided=bool(flags & _DOUBLE_SIDED),
        )

    def _bones(self) -> tuple[list[Bone], list[int | IkChain]]:
        """Read the bones, and put them and their IK in deform order."""
        bones = []
        ranks = []
        chains = {}
        for index in self._records("bones"):
            name = self._name()
            *position, parent, layer, flags = self._cursor.unpack(f"3f{self._bone}iH")
            bone = Bone(name=name, position=points(position, "bones"), parent=parent)
            self._read_bone_options(bone, flags)
            if flags & _HAS_IK:
                chains[index] = self._chain(index)
            bones.append(bone)
            ranks.append((flags & _AFTER_PHYSICS, layer, index))

        steps: list[int | IkChain] = []
        for _, _, index in sorted(ranks):
            steps.append(index)
            if index in chains:
                steps.append(chains[index])
        return bones, steps

    def _read_bone_options(self, bone: Bone, flags: int) -> None:
        cursor = self._cursor
        cursor.unpack(self._bone if flags & _TAIL_IS_BONE else "3f")
        if flags & (_APPENDS_ROTATION | _APPENDS_TRANSLATION):
            bone.source, ratio = cursor.unpack(self._bone + "f")
            finite(ratio, "bones")
            bone.rotation_ratio = ratio if flags & _APPENDS_ROTATION else 0.0
            bone.translation_ratio = ratio if flags & _APPENDS_TRANSLATION else 0.0
            bone.appends_world = bool(flags & _APPENDS_WORLD)
        if flags & _FIXED_AXIS:
            bone.fixed_axis = points(finite_or_zero(cursor.unpack("3f")), "bones")
        if flags & _LOCAL_AXES:
            cursor.unpack("6f")
        if flags & _EXTERNAL_PARENT:
            cursor.unpack("i")

    def _chain(self, goal: int) -> IkChain:
        cursor = self._cursor
        effector, loops, unit_angle = cursor.unpack(self._bone + "if")
        links = []
        for _ in range(cursor.begin("IK links", "I", 2, _limits.MMD_IK_LINKS)):
            bone, is_limited = cursor.unpack(self._bone + "B")
            limits = document.angle_limits(cursor.unpack("6f")) if is_limited else None
            links.append(IkLink(bone, limits))
        cursor.section = "bones"
        finite(unit_angle, "bones")
        return IkChain(
            goal=goal, effector=effector, loops=loops, unit_angle=unit_angle, links=links
        )

    def _read_morph(self) -> Morph:
        morph = Morph(name=self._name())
        kind, count = self._cursor.unpack("xBI")
        index, flag_count, float_count = self._morph_layout(kind)
        fields = [
            ("index", "<" + index),
            ("flags", "u1", (flag_count,)),
            ("numbers", "<f4", (float_count,)),
        ]
        entries = self._cursor.array(fields, count)
        indices = entries["index"].astype(np.int64)
        numbers = finite_or_zero(entries["numbers"])
        if kind in (_GROUP, _BONE, _MATERIAL):
            _limits.check(count, _limits.NODES, "entries in one morph", "Use a simpler model.")

        if kind == _GROUP:
            morph.members = list(zip(indices.tolist(), numbers[:, 0].tolist(), strict=True))
        elif kind == _VERTEX:
            morph.vertices = indices
            morph.offsets = points(numbers, "morphs")
        elif kind == _UV_KINDS[0]:  # The others move extra sets, which only shaders read.
            morph.uv_vertices = indices
            morph.uv_offsets = numbers[:, :2]
        elif kind == _BONE:
            morph.bones = indices
            morph.translations = points(numbers[:, :3], "morphs")
            morph.rotations = rotations(numbers[:, 3:], "morphs")
        elif kind == _MATERIAL:
            adds = entries["flags"][:, 0] != 0
            columns = (indices.tolist(), adds.tolist(), numbers[:, _ALPHA].tolist())
            morph.alphas = [AlphaEntry(*row) for row in zip(*columns, strict=True)]
        return morph

    def _morph_layout(self, kind: int) -> tuple[str, int, int]:
        """Give the type of an entry's index, and how many bytes and then floats follow it."""
        layouts = dict.fromkeys(_UV_KINDS, (self._vertex, 0, 4)) | {
            _GROUP: (self._morph, 0, 1),
            _VERTEX: (self._vertex, 0, 3),
            _BONE: (self._bone, 0, 7),
            _MATERIAL: (self._material, 1, 28),
            _FLIP: (self._morph, 0, 1),
            _IMPULSE: (self._body, 1, 6),
        }
        if kind not in layouts:
            raise damaged("a morph is of a kind that PMX does not define")
        return layouts[kind]

    def _skip_display_frames(self) -> None:
        cursor = self._cursor
        total = 0
        for _ in self._records("display frames"):
            self._name()
            cursor.skip(1)
            count = cursor.begin("display frames", "I", 2, _limits.NODES)
            total += count
            _limits.check(total, _limits.MMD_LIST_ENTRIES, "listed bones", "Use a simpler model.")
            for _ in range(count):
                is_morph = cursor.integer("B")
                cursor.unpack(self._morph if is_morph else self._bone)

    def _rigid_body(self) -> RigidBody:
        self._name()
        bone = self._cursor.integer(self._bone)
        return document.rigid_body(bone, self._cursor.unpack(document.BODY_LAYOUT))

    def _joint(self) -> BodyJoint:
        self._name()
        first, second, *limits = self._cursor.unpack(f"x2{self._body}{document.JOINT_LAYOUT}")
        return BodyJoint(first, second, document.angle_limits(limits))
