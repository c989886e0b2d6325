"""Small MMD files, written from the formats' layouts. Coordinates are the file's: z is mirrored."""

import math
import struct

LINEAR = (20, 20, 107, 107)


def pack(layout, *values):
    return struct.pack("<" + layout, *values)


def counted(records, layout="I"):
    return pack(layout, len(records)) + b"".join(records)


def text(words):
    encoded = words.encode("utf-16-le")
    return pack("I", len(encoded)) + encoded


def named(name):
    return text(name) + text("")


def about(axis, degrees):
    half = math.radians(degrees) / 2
    return (*(math.sin(half) * (letter == axis) for letter in "xyz"), math.cos(half))


def vertex(position, bone, second=None, centre=None):
    """BDEF1, or half each of two bones: SDEF if it has a centre."""
    start = pack("8f", *position, 0, 1, 0, 0.5, 0.5)
    if second is None:
        return start + pack("Bhf", 0, bone, 1)
    if centre is None:
        return start + pack("B2h2f", 1, bone, second, 0.5, 1)
    return start + pack("B2h11f", 3, bone, second, 0.5, *centre * 3, 1)


def bone(name, position, parent=-1, *, layer=0, append=None, axis=None, ik=None):
    """`append` is (source, ratio), and `ik` is (effector, knee, thigh)."""
    flags = 1
    options = pack("h", -1)
    if append:
        flags |= 0x100
        options += pack("hf", *append)
    if axis:
        flags |= 0x400
        options += pack("3f", *axis)
    if ik:
        flags |= 0x20
        effector, knee, thigh = ik
        hinge = pack("hB6f", knee, 1, -math.pi, 0, 0, math.radians(-0.5), 0, 0)
        options += pack("hif", effector, 40, 2) + counted([hinge, pack("hB", thigh, 0)])
    return named(name) + pack("3fhiH", *position, parent, layer, flags) + options


def morph(name, kind, layout, *entries):
    return named(name) + pack("2B", 1, kind) + counted([pack(layout, *row) for row in entries])


def material(name, triangles=1, alpha=1.0, texture=-1):
    colours = pack("4f16x3f21x", 1, 1, 1, alpha, 0.4, 0.4, 0.4)
    return (
        named(name)
        + colours
        + pack("2h3B", texture, -1, 0, 1, 0)
        + text("")
        + pack("I", 3 * triangles)
    )


def body(bone, position, size, *, shape=2, mode=1, group=0, mask=0xFFFF, angles=(0, 0, 0)):
    numbers = (*size, *position, *angles, 1, 0.9, 0.9, 0, 0)
    return named("body") + pack("hBHB14fB", bone, group, mask, shape, *numbers, mode)


def pmx(vertices, bones, *, morphs=(), materials=None, textures=(), bodies=()):
    """Each three vertices are a triangle."""
    header = b"PMX " + pack("f9B", 2, 8, 0, 0, 2, 2, 2, 2, 2, 2) + named("model") + named("")
    sections = [
        vertices,
        [pack("H", index) for index in range(len(vertices))],
        [text(path) for path in textures],
        materials or [material("skin", len(vertices) // 3)],
        bones,
        morphs,
        [],
        bodies,
        [],
    ]
    return header + b"".join(counted(section) for section in sections)


def field(name, width):
    return (name.encode("cp932") + b"\0" + b"\xfd" * width)[:width]


def pmd(positions, bones):
    """Vertices that follow the last of the (name, position, parent, kind, other) bones."""
    last = len(bones) - 1
    vertices = [pack("8f2h2B", *point, 0, 1, 0, 0, 0, last, 0, 100, 0) for point in positions]
    corners = [pack("H", index) for index in range(len(positions))]
    surface = pack("46xI20s", len(corners), b"")
    records = [
        field(name, 20) + pack("hhBh3f", parent, 0, kind, other, *position)
        for name, position, parent, kind, other in bones
    ]
    base = field("base", 20) + pack("IBI3f", 1, 0, 2, *positions[2])
    mouth = field("あ", 20) + pack("IBI3f", 1, 1, 0, 0, 5, 0)
    geometry = counted(vertices) + counted(corners) + counted([surface])
    rig = counted(records, "H") + counted([], "H") + counted([base, mouth], "H")
    return b"Pmd" + pack("f276x", 1) + geometry + rig + bytes(6)


def key(name, frame, move=(0, 0, 0), rotation=(0, 0, 0, 1), *, curve=LINEAR):
    row = b"".join(pack("B3x", value) for value in curve)
    return field(name, 15) + pack("I7f", frame, *move, *rotation) + 4 * row


def vmd(keys=(), morphs=(), switches=()):
    """`morphs` are (name, frame, weight), and `switches` (name, frame, on)."""
    weights = [field(name, 15) + pack("If", frame, weight) for name, frame, weight in morphs]
    data = field("Vocaloid Motion Data 0002", 30) + field("", 20) + counted(keys) + counted(weights)
    if not switches:
        return data
    ik = [pack("IBI20sB", frame, 1, 1, field(name, 20), on) for name, frame, on in switches]
    return data + bytes(12) + counted(ik)


def humanoid(knee_z=-0.1):
    """A figure with 5-unit leg bones, leg IK, D-bones, and a triangle on its left D ankle."""
    bones = [
        bone("センター", (0, 8, 0)),
        bone("下半身", (0, 13, 0), 0),
        bone("上半身", (0, 13, 0), 0),
        bone("首", (0, 16, 0), 2),
        bone("頭", (0, 17, 0), 3),
    ]
    for side, x in (("左", 1), ("右", -1)):
        first = len(bones)
        bones += [
            bone(side + "足", (x, 11, 0), 1),
            bone(side + "ひざ", (x, 6, knee_z), first),
            bone(side + "足首", (x, 1, 0), first + 1),
            bone(side + "足ＩＫ", (x, 1, 0), ik=(first + 2, first + 1, first)),
            bone(side + "足D", (x, 11, 0), 1, layer=1, append=(first, 1)),
            bone(side + "ひざD", (x, 6, knee_z), first + 4, layer=1, append=(first + 1, 1)),
            bone(side + "足首D", (x, 1, 0), first + 5, layer=1, append=(first + 2, 1)),
            bone(side + "腕", (x, 15, 0), 2),
            bone(side + "ひじ", (3 * x, 13.5, 0), first + 7),
            bone(side + "手首", (5 * x, 12, 0), first + 8),
        ]
    vertices = [vertex(point, 11) for point in ((1, 1, 0), (1, 0, -2), (1, 0, 0))]
    vertices += [vertex(point, 4) for point in ((0, 17, -1), (1, 19, 0), (-1, 19, 0))]
    return pmx(vertices, bones, morphs=[morph("あ", 1, "H3f", (3, 0, -1, 0))])


def camera_key(frame, *, distance=-45, target=(0, 10, 0), angles=(0, 0, 0), fov=30, curve=None):
    """Each of the six curves is x1, x2, y1, y2."""
    curves = bytes(curve or (20, 107, 20, 107)) * 6
    return pack("If3f3f", frame, distance, *target, *angles) + curves + pack("IB", fov, 0)


def camera_vmd(*keys):
    return vmd() + counted(keys)
