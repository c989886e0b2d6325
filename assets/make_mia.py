"""Generate mia.glb, the project's own character.

python assets/make_mia.py [OUT.glb]
"""

import sys
from pathlib import Path

import numpy as np
import pygltflib as gltf
import trimesh
from mia_body import COLOURS, JOINTS, NAMES, PLACES, Shape, meshes
from mia_clips import CLIPS, Motion

MORPHS = ["Blink", "Smile"]


class Writer:
    def __init__(self) -> None:
        self.document = gltf.GLTF2(
            asset=gltf.Asset(generator="rigcompile assets/make_mia.py"), scene=0
        )
        self.blob = bytearray()

    def accessor(self, values: np.ndarray, kind: str, target: int | None = None) -> int:
        integers = values.dtype.kind == "i"
        data = values.astype("<u2" if integers else "<f4").reshape(len(values), -1)
        view = gltf.BufferView(
            buffer=0, byteOffset=len(self.blob), byteLength=data.nbytes, target=target
        )
        self.blob += data.tobytes() + bytes(-data.nbytes % 4)
        self.document.bufferViews.append(view)
        self.document.accessors.append(
            gltf.Accessor(
                bufferView=len(self.document.bufferViews) - 1,
                componentType=gltf.UNSIGNED_SHORT if integers else gltf.FLOAT,
                count=len(data),
                type=kind,
                min=data.min(0).tolist(),
                max=data.max(0).tolist(),
            )
        )
        return len(self.document.accessors) - 1

    def add_skeleton(self) -> None:
        for name, (parent, _) in JOINTS.items():
            children = [index for index, child in enumerate(NAMES) if JOINTS[child][0] == name]
            offset = PLACES[name] - PLACES.get(parent, 0)
            self.document.nodes.append(
                gltf.Node(name=name, children=children, translation=offset.round(6).tolist())
            )
        binds = np.array(
            [trimesh.transformations.translation_matrix(-PLACES[name]).T for name in NAMES]
        )
        self.document.skins = [
            gltf.Skin(
                joints=list(range(len(NAMES))), inverseBindMatrices=self.accessor(binds, "MAT4")
            )
        ]
        self.document.scenes = [gltf.Scene(name="Mia", nodes=[0])]

    def add_mesh(self, name: str, shapes: list[Shape]) -> None:
        materials = dict.fromkeys(shape.material for shape in shapes)
        primitives = [
            self._primitive([shape for shape in shapes if shape.material == each])
            for each in materials
        ]
        extras = {"targetNames": MORPHS} if shapes[0].morphs else {}
        self.document.scenes[0].nodes.append(len(self.document.nodes))
        self.document.nodes.append(gltf.Node(name=name, mesh=len(self.document.meshes), skin=0))
        self.document.meshes.append(gltf.Mesh(name=name, primitives=primitives, extras=extras))

    def _primitive(self, shapes: list[Shape]) -> gltf.Primitive:
        mesh = trimesh.util.concatenate([shape.mesh for shape in shapes])
        weights = np.concatenate([shape.weights for shape in shapes]).round(4)
        joints = np.argsort(-weights, axis=1, kind="stable")[:, :4]
        weights = np.take_along_axis(weights, joints, 1)

        def attribute(values: np.ndarray) -> int:
            return self.accessor(values, f"VEC{values.shape[1]}", gltf.ARRAY_BUFFER)

        return gltf.Primitive(
            attributes=gltf.Attributes(
                POSITION=attribute(mesh.vertices),
                NORMAL=attribute(mesh.vertex_normals),
                JOINTS_0=attribute(joints * (weights > 0)),
                WEIGHTS_0=attribute(weights / weights.sum(1, keepdims=True)),
            ),
            indices=self.accessor(mesh.faces.ravel(), "SCALAR", gltf.ELEMENT_ARRAY_BUFFER),
            material=list(COLOURS).index(shapes[0].material),
            targets=[
                {"POSITION": attribute(np.concatenate([shape.morphs[morph] for shape in shapes]))}
                for morph in shapes[0].morphs
            ],
        )

    def add_clip(self, name: str, motion: Motion) -> None:
        face = next(index for index, node in enumerate(self.document.nodes) if node.name == "Face")
        channels = [(NAMES.index("Hips"), "translation", motion.hips, "VEC3")]
        channels += [
            (NAMES.index(joint), "rotation", rotation.as_quat(canonical=True), "VEC4")
            for joint, rotation in motion.rotations.items()
            if rotation.magnitude().max() > 0
        ]
        if (weights := np.stack([motion.morphs[morph] for morph in MORPHS], 1)).any():
            channels.append((face, "weights", weights.ravel(), "SCALAR"))
        animation, times = gltf.Animation(name=name), self.accessor(motion.times, "SCALAR")
        for index, (node, path, values, kind) in enumerate(channels):
            animation.samplers.append(
                gltf.AnimationSampler(input=times, output=self.accessor(values, kind))
            )
            target = gltf.AnimationChannelTarget(node=node, path=path)
            animation.channels.append(gltf.AnimationChannel(sampler=index, target=target))
        self.document.animations.append(animation)


def main(path: Path) -> None:
    writer = Writer()
    writer.document.materials = [
        gltf.Material(
            name=name,
            pbrMetallicRoughness=gltf.PbrMetallicRoughness(
                baseColorFactor=[*colour, 1], metallicFactor=0
            ),
        )
        for name, colour in COLOURS.items()
    ]
    writer.add_skeleton()
    for name, shapes in meshes().items():
        writer.add_mesh(name, shapes)
    for name, clip in CLIPS.items():
        writer.add_clip(name, clip())
    writer.document.buffers = [gltf.Buffer(byteLength=len(writer.blob))]
    writer.document.set_binary_blob(bytes(writer.blob))
    path.write_bytes(b"".join(writer.document.save_to_bytes()))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("mia.glb"))
