"""Reading MMD's files as models. A motion becomes a clip on the standard skeleton."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

import numpy as np

from rigcompile._errors import RigError, first_few, printable
from rigcompile._formats.input_file import InputFile
from rigcompile._formats.mmd.controls import MmdRig, MotionPlayer, checked_morphs
from rigcompile._formats.mmd.cursor import damaged, shift_jis
from rigcompile._formats.mmd.document import NO_BONE, Bone, ModelFile, Morph
from rigcompile._formats.mmd.keys import KeyedMotion, parse_vmd, parse_vpd
from rigcompile._formats.mmd.mesh import make_mesh
from rigcompile._formats.mmd.names import expression_morphs, humanoid_roles
from rigcompile._formats.mmd.physics import make_physics
from rigcompile._formats.mmd.pmd import parse_pmd
from rigcompile._formats.mmd.pmx import parse_pmx
from rigcompile._formats.mmd.rules import make_rules, make_skeleton
from rigcompile._formats.mmd.standard import EYE_BONE_COUNT, FULL_GAZE, standard_bones
from rigcompile._rig.model import Model

_MESH_NODE = "mesh"


def read_mmd(file: InputFile) -> Model:
    """Read a PMX, a PMD, a VMD or a VPD, whichever its content is."""
    data = file.data
    if data.startswith(b"PMX"):
        return _character(file, parse_pmx(data))
    if data.startswith(b"Pmd"):
        return _character(file, parse_pmd(data))
    if data.startswith(b"Vocaloid Motion"):
        return _motion(file.name, parse_vmd(data))
    if data.startswith(b"Vocaloid Pose"):
        return _motion(file.name, parse_vpd(_pose_text(data)))
    text = ""
    with suppress(RigError):  # An editor may have saved a pose with a byte order mark.
        text = file.text
    if text.lstrip().startswith("Vocaloid Pose"):
        return _motion(file.name, parse_vpd(text))
    raise damaged("it does not start as a MikuMikuDance file does")


def _pose_text(data: bytes) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp932", "replace")


def _character(file: InputFile, parsed: ModelFile) -> Model:
    bones = [*parsed.bones, Bone(name=_MESH_NODE, position=np.zeros(3), parent=NO_BONE)]
    mesh_node = len(parsed.bones)
    morphs = checked_morphs(parsed.morphs, mesh_node)
    morph_names = tuple(morph.name for morph in morphs)
    skeleton = make_skeleton(bones, len(morphs), np.arange(len(bones)) != mesh_node)
    rules = make_rules(skeleton, bones, parsed.steps)
    roles = humanoid_roles(bones)
    pictures, warnings = _find_textures(file, parsed)
    mesh = make_mesh(parsed, morphs, pictures)
    if mesh is None and not parsed.bones:
        raise RigError("it has neither faces nor bones. Give a model with something in it.")

    rig = MmdRig(
        name=file.name,
        skeleton=skeleton,
        bones=bones,
        morphs=morphs,
        rules=rules,
        roles=roles,
    )
    expressions = expression_morphs(morph_names)
    return Model(
        name=file.name,
        skeleton=skeleton,
        mesh=mesh,
        clips=(),
        morph_names=morph_names,
        morph_nodes=(mesh_node,) * len(morphs),
        humanoid=roles,
        expressions={name: {found[0]: 1.0} for name, found in expressions.items()},
        controls=rig,
        physics=make_physics(parsed, skeleton, roles),
        warnings=warnings,
    )


def _find_textures(file: InputFile, parsed: ModelFile) -> tuple[dict[str, bytes], tuple[str, ...]]:
    """Read each texture that can be found, by its path, and warn of the others."""
    pictures = {}
    missing = []
    for path in dict.fromkeys(surface.texture for surface in parsed.surfaces if surface.texture):
        data = None
        with suppress(RigError):  # A texture only guides the drawing.
            data = file.sibling(path)
        if data is None:
            missing.append(printable(path))
        else:
            pictures[path] = data
    if not missing:
        return pictures, ()
    warning = (
        f"{file.name}: these textures are not in its folder, so lines that they paint are not "
        f"drawn: {first_few(missing)}. Keep the model with the files that it came with."
    )
    return pictures, (warning,)


def _motion(name: str, motion: KeyedMotion) -> Model:
    bones, steps = standard_bones()
    morphs = [Morph(name=shift_jis(spelling)) for spelling in motion.morphs]
    morph_names = tuple(morph.name for morph in morphs)
    body_count = len(bones) - EYE_BONE_COUNT
    roles = humanoid_roles(bones[:body_count])
    skeleton = make_skeleton(bones, len(morphs), np.arange(len(bones)) < body_count)
    rules = make_rules(skeleton, bones, steps)
    rig = MmdRig(
        name=name,
        skeleton=skeleton,
        bones=bones,
        morphs=morphs,
        rules=rules,
        roles=roles,
        motion=motion,
    )
    expressions = expression_morphs(morph_names)
    player = MotionPlayer(rig, motion)
    keys_body = any(bone < body_count for bone in player.bones)
    return Model(
        name=name,
        skeleton=skeleton,
        mesh=None,
        clips=(player.clip(PurePath(name).stem),),
        morph_names=morph_names,
        morph_nodes=(roles["head"],) * len(morphs),
        humanoid=roles,
        expressions={name: dict.fromkeys(found, 1.0) for name, found in expressions.items()},
        gaze_nodes=(skeleton.find("左目", name), skeleton.find("右目", name)),
        full_gaze=FULL_GAZE,
        moves_body=keys_body or not (motion.bones or morphs),
        controls=rig,
    )


def join_motions(sources: Sequence[Model]) -> list[Model]:
    """Make one motion of all the VMDs and VPDs among these, in the place of the first.

    One file may key the feet's goals and another the body, so they must be solved together.
    """
    joined: list[Model] = []
    first: tuple[int, KeyedMotion] | None = None
    for source in sources:
        motion = source.controls.motion if isinstance(source.controls, MmdRig) else None
        if motion is None:
            joined.append(source)
        elif first is None:
            first = (len(joined), motion)
            joined.append(source)
        else:
            index, earlier = first
            first = (index, earlier.under(motion))
            joined[index] = _motion(joined[index].name, first[1])
    return joined
