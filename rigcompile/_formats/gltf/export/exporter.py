"""Writing a model and one baked motion as a .glb."""

from collections.abc import Mapping

import numpy as np
import pygltflib

from rigcompile._arrays import Floats, Ints
from rigcompile._formats.gltf.channels import BakedChannel, bake_channels
from rigcompile._formats.gltf.export.builder import GlbBuilder, append
from rigcompile._formats.gltf.export.meshes import MeshWriter
from rigcompile._formats.gltf.export.skins import add_skin
from rigcompile._maths import quaternions
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton


def export_glb(
    model: Model, mesh: Mesh | None, *, clip_name: str, times: Floats, pose: Pose
) -> bytes:
    """Write a model in its own space. Each joint keeps its index, and new nodes come after them.

    Args:
        model: Its own clips are left out.
        mesh: Those of its parts that are shown.
        clip_name: The name of the file's one clip.
        times: (F,) key times in seconds.
        pose: The F poses at those times.
    """
    builder = GlbBuilder()
    skeleton = model.skeleton
    _add_joints(builder, skeleton)

    node_morphs: Mapping[int, Ints] = {}
    skinned_nodes = []
    skinned_vertices = None
    if mesh and len(mesh.vertices):
        meshes = MeshWriter(builder, model, mesh)
        meshes.add_meshes()
        node_morphs = meshes.node_morphs
        skinned_nodes = meshes.skinned_nodes
        skinned_vertices = meshes.vertices if skinned_nodes else None
    add_skin(builder, skeleton, skinned_vertices)

    _add_scene(builder, skeleton, skinned_nodes)
    _add_clip(builder, clip_name, times, bake_channels(pose, skeleton.rest, node_morphs))
    return builder.to_bytes()


def _add_joints(builder: GlbBuilder, skeleton: Skeleton) -> None:
    nodes = builder.gltf.nodes
    rest = skeleton.rest
    rotations = quaternions.normalize(rest.rotation[0]).clip(-1, 1)
    for joint, name in enumerate(skeleton.names):
        node = pygltflib.Node(
            name=name,
            translation=rest.translation[0, joint].tolist(),
            rotation=rotations[joint].tolist(),
            scale=rest.scale[0, joint].tolist(),
        )
        nodes.append(node)
    for joint in np.flatnonzero(skeleton.parents >= 0).tolist():
        nodes[skeleton.parents[joint]].children.append(joint)


def _add_scene(builder: GlbBuilder, skeleton: Skeleton, skinned_nodes: list[int]) -> None:
    gltf = builder.gltf
    roots = skeleton.levels[0].tolist()
    if gltf.skins and len(roots) > 1:
        # The joints of a skin must have a common root.
        roots = [append(gltf.nodes, pygltflib.Node(name="Armature", children=roots))]
    gltf.scene = append(gltf.scenes, pygltflib.Scene(nodes=roots + skinned_nodes))


def _add_clip(builder: GlbBuilder, name: str, times: Floats, channels: list[BakedChannel]) -> None:
    animation = pygltflib.Animation(name=name)
    time_accessor = builder.add_accessor(times[:, None])
    for channel in channels:
        value_accessor = builder.add_accessor(channel.values)
        sampler = pygltflib.AnimationSampler(input=time_accessor, output=value_accessor)
        sampler_index = append(animation.samplers, sampler)
        target = pygltflib.AnimationChannelTarget(node=channel.node, path=channel.path)
        animation.channels.append(pygltflib.AnimationChannel(sampler=sampler_index, target=target))
    builder.gltf.animations.append(animation)
