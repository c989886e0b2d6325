"""Parsing PMD, the older model format, into the terms of PMX."""

import numpy as np

from rigcompile import _limits
from rigcompile._formats.mmd import document
from rigcompile._formats.mmd.cursor import (
    Cursor,
    check_indices,
    finite,
    finite_or_zero,
    points,
    shift_jis,
)
from rigcompile._formats.mmd.document import (
    NO_BONE,
    BodyJoint,
    Bone,
    IkChain,
    IkLink,
    ModelFile,
    Morph,
    RigidBody,
    Surface,
    VertexTable,
)

_HEADER_BYTES = 283
_NAME_BYTES = 20
_COMMENT_BYTES = 256
_GROUP_NAME_BYTES = 50
_TOON_LIST_BYTES = 1000
_VERTEX = np.dtype(
    [
        ("position", "<f4", 3),
        ("normal", "<f4", 3),
        ("uv", "<f4", 2),
        ("bones", "<i2", 2),
        ("percent", "u1"),
        ("outline", "u1"),
    ]
)
_MORPH_ENTRY = np.dtype([("index", "<u4"), ("offset", "<f4", 3)])
_SPHERE_MAPS = (".sph", ".spa")

# The kinds of bone that have a rule of their own.
_COPIES_ROTATION = 5
_TWISTS = 8
_COPIES_PERCENTAGE = 9

_IK_ANGLE_FACTOR = 4
_KNEE = "ひざ"
KNEE_LIMITS = document.angle_limits(np.radians([-180, 0, 0, -0.5, 0, 0]))


def parse_pmd(data: bytes) -> ModelFile:
    """Parse a file. Its English names and its physics are later additions, and may be absent."""
    cursor = Cursor(data)
    cursor.skip(_HEADER_BYTES)
    vertices = _read_vertices(cursor)
    corners = cursor.array("<u2", cursor.begin("face corners", "I", 2, 3 * _limits.TRIANGLES))
    surfaces = [_read_surface(cursor, index) for index in _records(cursor, "materials", "I")]
    bones = _read_bones(cursor)
    chains = [_read_chain(cursor, bones) for _ in _records(cursor, "IK chains", "H")]
    morph_count = cursor.begin("morphs", "H", _NAME_BYTES, _limits.MORPH_TARGETS)
    morphs = _read_morphs(cursor, morph_count)
    _skip_labels(cursor, len(bones) + len(morphs))

    bodies = []
    joints = []
    if cursor.remaining:
        bodies = [_read_body(cursor, bones) for _ in _records(cursor, "rigid bodies", "I")]
        joints = [_read_joint(cursor) for _ in _records(cursor, "joints", "I")]

    # A bone that copies another's rotation copies what IK has made of it.
    copying = [index for index, bone in enumerate(bones) if bone.rotation_ratio]
    return ModelFile(
        vertices=vertices,
        corners=corners,
        surfaces=surfaces,
        bones=bones,
        steps=[*copying, *chains, *copying],
        morphs=morphs,
        bodies=bodies,
        joints=joints,
    )


def _records(cursor: Cursor, section: str, layout: str) -> range:
    return range(cursor.begin(section, layout, 1, _limits.NODES))


def _read_vertices(cursor: Cursor) -> VertexTable:
    count = cursor.begin("vertices", "I", _VERTEX.itemsize, _limits.VERTICES)
    records = cursor.array(_VERTEX, count)
    first_weights = np.minimum(records["percent"] / 100, 1)
    return VertexTable(
        positions=points(records["position"], "vertices"),
        uvs=finite_or_zero(records["uv"]),
        bones=records["bones"].astype(np.int64),
        weights=np.column_stack([first_weights, 1 - first_weights]),
    )


def _read_surface(cursor: Cursor, index: int) -> Surface:
    *numbers, index_count, paths = cursor.unpack("4f16x3f2xI20s")
    colours = finite_or_zero(numbers)
    names = shift_jis(paths).split("*")
    textures = [name for name in names if not name.lower().endswith(_SPHERE_MAPS)]
    return Surface(
        name=f"material{index}",
        diffuse=colours[:4],
        ambient=colours[4:],
        texture=textures[0] if textures else "",
        index_count=index_count,
    )


def _read_bones(cursor: Cursor) -> list[Bone]:
    records = [cursor.unpack("20shhBh3f") for _ in _records(cursor, "bones", "H")]
    positions = [points(record[-3:], "bones") for record in records]
    bones = []
    for position, (name, parent, tail, kind, other, *_) in zip(positions, records, strict=True):
        bone = Bone(name=shift_jis(name), position=position, parent=parent)
        if kind == _COPIES_ROTATION:
            bone.source = other
            bone.rotation_ratio = 1.0
        elif kind == _COPIES_PERCENTAGE:
            bone.source = tail
            bone.rotation_ratio = other / 100
        elif kind == _TWISTS and 0 <= tail < len(records):
            bone.fixed_axis = positions[tail] - position
        bones.append(bone)
    return bones


def _read_chain(cursor: Cursor, bones: list[Bone]) -> IkChain:
    goal, effector, link_count, loops, angle = cursor.unpack("hhBHf")
    indices = cursor.array("<u2", link_count)
    links = []
    for bone in check_indices(indices, len(bones), "an IK chain names a missing bone").tolist():
        links.append(IkLink(bone, KNEE_LIMITS if _KNEE in bones[bone].name else None))
    unit_angle = _IK_ANGLE_FACTOR * float(finite(angle, "IK chains"))
    return IkChain(goal=goal, effector=effector, loops=loops, unit_angle=unit_angle, links=links)


def _read_morphs(cursor: Cursor, count: int) -> list[Morph]:
    """Read the morphs. The first is the base: a list of the vertices that the others index."""
    morphs = []
    base = np.zeros(0, np.int64)
    for index in range(count):
        name, entry_count = cursor.unpack("20sIx")
        entries = cursor.array(_MORPH_ENTRY, entry_count)
        if index == 0:
            base = entries["index"].astype(np.int64)
            continue
        in_base = check_indices(entries["index"], len(base), "a morph names a missing vertex")
        offsets = points(finite_or_zero(entries["offset"]), "morphs")
        morphs.append(Morph(name=shift_jis(name), vertices=base[in_base], offsets=offsets))
    return morphs


def _skip_labels(cursor: Cursor, name_count: int) -> None:
    """Pass over the editor's lists, the English names and the toon textures."""
    cursor.section = "display lists"
    cursor.skip(2 * cursor.integer("B"))
    group_count = cursor.integer("B")
    cursor.skip(_GROUP_NAME_BYTES * group_count)
    cursor.skip(3 * cursor.integer("I"))
    if cursor.remaining and cursor.integer("B"):
        cursor.skip(_NAME_BYTES + _COMMENT_BYTES)
        cursor.skip(_NAME_BYTES * name_count + _GROUP_NAME_BYTES * group_count)
    if cursor.remaining:
        cursor.skip(_TOON_LIST_BYTES)


def _read_body(cursor: Cursor, bones: list[Bone]) -> RigidBody:
    bone = cursor.integer("20xh")
    fields = cursor.unpack(document.BODY_LAYOUT)
    if not 0 <= bone < len(bones):
        return document.rigid_body(NO_BONE, fields)
    return document.rigid_body(bone, fields, bones[bone].position)


def _read_joint(cursor: Cursor) -> BodyJoint:
    first, second, *limits = cursor.unpack("20x2i" + document.JOINT_LAYOUT)
    return BodyJoint(first, second, document.angle_limits(limits))
