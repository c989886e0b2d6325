"""Generate mia.glb, the project's own character.

python assets/make_mia.py [OUT.glb]
"""

import io
import sys
from pathlib import Path

import numpy as np
import pygltflib as gltf
import trimesh
from mia_body import COLOURS, MATERIALS, MORPHS, meshes
from mia_clips import CLIPS
from mia_paint import paint_textures
from mia_skeleton import JOINTS, PARENTS, POSITIONS
from PIL import ImageColor
from trimesh.transformations import translation_matrix

_DEFAULT_OUTPUT = Path(__file__).with_name("mia.glb")
_MAX_INFLUENCES = 4  # what one JOINTS_0 attribute holds
_GAMMA = 2.2
_ALIGNMENT = 4  # bytes; glTF asks that each accessor start on such a boundary


class MiaDocument:
    """A glTF document, and its buffer, to which Mia is added piece by piece."""

    def __init__(self):
        asset = gltf.Asset(generator="rigcompile assets/make_mia.py")
        self._document = gltf.GLTF2(asset=asset, scene=0)
        self._buffer = bytearray()

    def add_plain_material(self, name, colour):
        """Add an opaque material of one #RRGGBB colour."""
        linear = (np.array(ImageColor.getrgb(colour)) / 255) ** _GAMMA
        self._add_material(name, baseColorFactor=[*linear.round(4).tolist(), 1])

    def add_painted_material(self, name, image):
        """Add an opaque material with a texture, which stops at its edges."""
        document = self._document
        content = io.BytesIO()
        image.save(content, "PNG")
        index = len(document.images)
        view = self._add_view(content.getvalue())
        document.images.append(gltf.Image(name=name, bufferView=view, mimeType="image/png"))
        document.samplers = [gltf.Sampler(wrapS=gltf.CLAMP_TO_EDGE, wrapT=gltf.CLAMP_TO_EDGE)]
        document.textures.append(gltf.Texture(source=index, sampler=0))
        self._add_material(name, baseColorTexture=gltf.TextureInfo(index=index))

    def add_skeleton(self):
        """Add the joints, the skin and the scene. The joints must be the first nodes."""
        for name, parent in PARENTS.items():
            children = [index for index, child in enumerate(JOINTS) if PARENTS[child] == name]
            offset = POSITIONS[name] - POSITIONS.get(parent, 0)
            node = gltf.Node(name=name, children=children, translation=offset.round(6).tolist())
            self._document.nodes.append(node)

        # glTF stores matrices column by column.
        inverse_binds = [translation_matrix(-POSITIONS[name]).T for name in JOINTS]
        accessor = self._add_accessor(np.array(inverse_binds), "MAT4")
        joint_nodes = list(range(len(JOINTS)))
        self._document.skins = [gltf.Skin(joints=joint_nodes, inverseBindMatrices=accessor)]
        self._document.scenes = [gltf.Scene(name="Mia", nodes=[0])]

    def add_mesh(self, name, shapes):
        """Add a skinned mesh on a node of its own, with one primitive for each material."""
        by_material = {}
        for shape in shapes:
            by_material.setdefault(shape.material, []).append(shape)
        primitives = [self._make_primitive(group) for group in by_material.values()]
        extras = {"targetNames": MORPHS} if shapes[0].morphs else {}

        document = self._document
        document.scenes[0].nodes.append(len(document.nodes))
        document.nodes.append(gltf.Node(name=name, mesh=len(document.meshes), skin=0))
        document.meshes.append(gltf.Mesh(name=name, primitives=primitives, extras=extras))

    def add_clip(self, name, keys):
        """Add an animation from an `Animator`'s keys. The meshes must be there already."""
        animation = gltf.Animation(name=name)
        times = self._add_accessor(keys.times, "SCALAR")
        node_names = [node.name for node in self._document.nodes]

        def add_channel(node, path, values, element_type):
            output = self._add_accessor(values, element_type)
            target = gltf.AnimationChannelTarget(node=node_names.index(node), path=path)
            channel = gltf.AnimationChannel(sampler=len(animation.samplers), target=target)
            animation.samplers.append(gltf.AnimationSampler(input=times, output=output))
            animation.channels.append(channel)

        add_channel("Hips", "translation", keys.hips, "VEC3")
        for joint, rotations in keys.rotations.items():
            if rotations.magnitude().max() > 0:
                add_channel(joint, "rotation", rotations.as_quat(canonical=True), "VEC4")
        morph_weights = np.stack([keys.morphs[morph] for morph in MORPHS], axis=1)
        if morph_weights.any():
            add_channel("Face", "weights", morph_weights.ravel(), "SCALAR")
        self._document.animations.append(animation)

    def save(self, path):
        """Write the document as a .glb file."""
        self._document.buffers = [gltf.Buffer(byteLength=len(self._buffer))]
        self._document.set_binary_blob(bytes(self._buffer))
        path.write_bytes(b"".join(self._document.save_to_bytes()))

    def _add_material(self, name, **base_colour):
        surface = gltf.PbrMetallicRoughness(metallicFactor=0, **base_colour)
        self._document.materials.append(gltf.Material(name=name, pbrMetallicRoughness=surface))

    def _make_primitive(self, shapes):
        """Join shapes that have the same material and morph targets."""
        mesh = trimesh.util.concatenate([shape.mesh for shape in shapes])
        dense_weights = np.concatenate([shape.weights for shape in shapes])
        joints, weights = _strongest_influences(dense_weights)
        attributes = gltf.Attributes(
            POSITION=self._add_attribute(mesh.vertices),
            NORMAL=self._add_attribute(mesh.vertex_normals),
            JOINTS_0=self._add_attribute(joints),
            WEIGHTS_0=self._add_attribute(weights),
        )
        if shapes[0].uvs is not None:
            uvs = np.concatenate([shape.uvs for shape in shapes])
            attributes.TEXCOORD_0 = self._add_attribute(uvs)
        indices = self._add_accessor(mesh.faces.ravel(), "SCALAR", gltf.ELEMENT_ARRAY_BUFFER)
        targets = []
        for morph in shapes[0].morphs:
            offsets = np.concatenate([shape.morphs[morph] for shape in shapes])
            targets.append({"POSITION": self._add_attribute(offsets)})
        material = MATERIALS.index(shapes[0].material)
        return gltf.Primitive(
            attributes=attributes, indices=indices, material=material, targets=targets
        )

    def _add_attribute(self, values):
        """Store a (V, n) vertex attribute, and return its accessor's index."""
        return self._add_accessor(values, f"VEC{values.shape[1]}", gltf.ARRAY_BUFFER)

    def _add_accessor(self, values, element_type, target=None):
        """Store an array in a buffer view of its own, and return its accessor's index."""
        if values.dtype.kind == "i":
            component_type = gltf.UNSIGNED_SHORT
            stored = values.astype("<u2")
        else:
            component_type = gltf.FLOAT
            stored = values.astype("<f4")
        stored = stored.reshape(len(values), -1)

        accessor = gltf.Accessor(
            bufferView=self._add_view(stored.tobytes(), target),
            componentType=component_type,
            count=len(stored),
            type=element_type,
            min=stored.min(axis=0).tolist(),
            max=stored.max(axis=0).tolist(),
        )
        self._document.accessors.append(accessor)
        return len(self._document.accessors) - 1

    def _add_view(self, content, target=None):
        """Store some bytes, and return their buffer view's index."""
        view = gltf.BufferView(
            buffer=0, byteOffset=len(self._buffer), byteLength=len(content), target=target
        )
        self._buffer += content + bytes(-len(content) % _ALIGNMENT)
        self._document.bufferViews.append(view)
        return len(self._document.bufferViews) - 1


def _strongest_influences(dense_weights):
    """Reduce (V, J) skin weights to (V, 4) joints, and (V, 4) weights that add up to 1."""
    rounded = dense_weights.round(4)
    joints = np.argsort(-rounded, axis=1, kind="stable")[:, :_MAX_INFLUENCES]
    weights = np.take_along_axis(rounded, joints, axis=1)
    joints = np.where(weights > 0, joints, 0)  # glTF asks for joint 0 in an unused slot.
    return joints, weights / weights.sum(axis=1, keepdims=True)


def main(path):
    """Make Mia, and write her to this path."""
    document = MiaDocument()
    for name, colour in COLOURS.items():
        document.add_plain_material(name, colour)
    for name, image in paint_textures().items():
        document.add_painted_material(name, image)
    document.add_skeleton()
    for name, shapes in meshes().items():
        document.add_mesh(name, shapes)
    for name, animate in CLIPS.items():
        document.add_clip(name, animate())
    document.save(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else _DEFAULT_OUTPUT)
