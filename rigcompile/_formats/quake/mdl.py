"""Reading GoldSrc MDL models: those of Half-Life and Counter-Strike 1.6."""

from dataclasses import replace

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Ints
from rigcompile._errors import first_few
from rigcompile._formats.input_file import InputFile
from rigcompile._formats.quake import mdl_layout
from rigcompile._formats.quake.mdl_meshes import BodyReader, read_skins
from rigcompile._formats.quake.mdl_sequences import BoneChannels, read_clips, to_transforms
from rigcompile._formats.quake.records import damaged, finite, read_name, read_table
from rigcompile._humanoid.orientation import orient_character
from rigcompile._maths import quaternions
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

# The compiler rotates every sequence about the vertical by this angle, but not the bones' defaults.
_SEQUENCE_YAW = np.pi / 2


def read_mdl(file: InputFile) -> Model:
    """Read an .mdl file, with the files of textures and sequences beside it.

    After the bones, each body part is a node, with a child for each of its submodels.
    """
    header = mdl_layout.read_model_header(file.data)
    records = read_table(file.data, mdl_layout.BONE, header["bones"], "bones")
    _limits.check(len(records), _limits.MDL_BONES, "bones", "Compile it with fewer.")
    channels = BoneChannels(
        defaults=finite(records["defaults"], "bones"), scales=finite(records["scales"], "bones")
    )
    bones = _make_bones(records, channels)
    clips, missing = read_clips(file, header, channels)

    skins = read_skins(file, header)
    body = BodyReader(file.data, skins, bones.rest_world)
    skeleton = _add_body_parts(file.data, header, bones, body)
    mesh = body.mesh()

    warnings = []
    if mesh and not skins:
        warnings.append(f"{file.name}: {file.path.stem}T.mdl is missing, so it has no textures.")
    if missing:
        warnings.append(
            f"{file.name}: the clips in {first_few(missing)} cannot be played. "
            "Put those files beside it."
        )
    return Model(
        name=file.name, skeleton=skeleton, mesh=mesh, clips=tuple(clips), warnings=tuple(warnings)
    )


def _make_bones(records: Ints, channels: BoneChannels) -> Skeleton:
    """Make the skeleton of the bones alone, facing at rest as it does in its sequences."""
    parents = records["parent"].astype(int)
    is_in_order = (parents >= -1) & (parents < np.arange(len(parents)))
    if not is_in_order.all():
        raise damaged("a bone's parent does not come before it")
    translation, rotation = to_transforms(channels.defaults[None])
    stored = Skeleton(
        names=tuple(read_name(name) for name in records["name"]),
        parents=parents,
        rest=Pose(translation, rotation, np.ones_like(translation), np.zeros((1, 0))),
        in_skin=np.ones(len(parents), bool),
    )
    # A humanoid's own joints say best which way it was built to face.
    guess = Model(name="", skeleton=stored, mesh=None, clips=(), facing=_SEQUENCE_YAW)
    yaw = quaternions.from_axis_angle((0, 1, 0), orient_character(guess).facing)

    roots = parents < 0
    rest = stored.rest.repeated(1)
    rest.translation[:, roots] = quaternions.rotate(yaw, translation[:, roots])
    rest.rotation[:, roots] = quaternions.multiply(yaw, rotation[:, roots])
    return replace(stored, rest=rest)


def _add_body_parts(data: bytes, header: np.void, bones: Skeleton, body: BodyReader) -> Skeleton:
    """Read every submodel into `body`, and return the skeleton with their nodes added."""
    names = list(bones.names)
    parents = bones.parents.tolist()
    for part in read_table(data, mdl_layout.BODY_PART, header["body_parts"], "body parts"):
        span = (part["model_count"], part["model_offset"])
        submodels = read_table(data, mdl_layout.SUBMODEL, span, "body parts")
        _limits.check(len(names) + 1 + len(submodels), _limits.NODES, "nodes", "Use fewer.")
        group = len(names)
        names.append(read_name(part["name"]))
        parents.append(-1)
        for index, submodel in enumerate(submodels):
            body.add(submodel, len(names), is_optional=index > 0)
            names.append(read_name(submodel["name"]))
            parents.append(group)

    rest = Pose(
        translation=np.zeros((1, len(names), 3)),
        rotation=np.tile(quaternions.IDENTITY, (1, len(names), 1)),
        scale=np.ones((1, len(names), 3)),
        morphs=np.zeros((1, 0)),
    )
    in_skin = np.arange(len(names)) < len(bones)
    rest.translation[:, in_skin] = bones.rest.translation
    rest.rotation[:, in_skin] = bones.rest.rotation
    return Skeleton(names=tuple(names), parents=np.array(parents), rest=rest, in_skin=in_skin)
