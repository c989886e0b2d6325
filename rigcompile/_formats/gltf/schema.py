"""The parts of a glTF document that we read, with their types checked. Everything else is ignored."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from rigcompile._errors import RigError

_Item = TypeVar("_Item")

Count: TypeAlias = Annotated[int, Field(ge=0, lt=1 << 53)]
# UniGLTF, which wrote most VRM 0.x files, puts -1 where an index should be left out.
Link: TypeAlias = Annotated[
    int | None, AfterValidator(lambda index: None if index == -1 else index)
]
Name: TypeAlias = Annotated[str, BeforeValidator(lambda name: "" if name is None else str(name))]
Number: TypeAlias = Annotated[float, Field(gt=-3e38, lt=3e38)]
Vector3: TypeAlias = tuple[Number, Number, Number]
Vector4: TypeAlias = tuple[Number, Number, Number, Number]
ComponentType: TypeAlias = Literal[5120, 5121, 5122, 5123, 5125, 5126]


class Property(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class Buffer(Property):
    uri: str | None = None


class Meshopt(Property):
    buffer: Count
    byte_offset: Count = 0
    byte_length: Count
    byte_stride: Annotated[int, Field(ge=2, le=256)]
    count: Count
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Property):
    ext_meshopt: Meshopt | None = Field(None, alias="EXT_meshopt_compression")
    khr_meshopt: Meshopt | None = Field(None, alias="KHR_meshopt_compression")


class BufferView(Property):
    buffer: Count
    byte_offset: Count = 0
    byte_length: Count
    byte_stride: Count | None = None
    extensions: ViewExtensions | None = None


class SparseValues(Property):
    buffer_view: Count
    byte_offset: Count = 0


class SparseIndices(SparseValues):
    component_type: Literal[5121, 5123, 5125]


class Sparse(Property):
    count: Count
    indices: SparseIndices
    values: SparseValues


class Accessor(Property):
    buffer_view: Link = None
    byte_offset: Count = 0
    component_type: ComponentType
    normalized: bool = False
    count: Count
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    sparse: Sparse | None = None


class Draco(Property):
    buffer_view: Count
    attributes: dict[str, Count]


class PrimitiveExtensions(Property):
    draco: Draco | None = Field(None, alias="KHR_draco_mesh_compression")


class Target(Property):
    position: Link = Field(None, alias="POSITION")


class Primitive(Property):
    attributes: dict[str, Link]
    indices: Link = None
    material: Link = None
    mode: Annotated[int, Field(ge=0, le=6)] = 4
    targets: list[Target] | None = None
    extensions: PrimitiveExtensions | None = None
    extras: Any = None


class Mesh(Property):
    name: Name = ""
    primitives: list[Primitive]
    weights: list[Number] | None = None
    extras: Any = None


class Instancing(Property):
    attributes: dict[str, Count]


class Visibility(Property):
    visible: bool = True


class NodeExtensions(Property):
    instancing: Instancing | None = Field(None, alias="EXT_mesh_gpu_instancing")
    visibility: Visibility | None = Field(None, alias="KHR_node_visibility")


class Node(Property):
    name: Name = ""
    children: list[Count] | None = None
    mesh: Link = None
    skin: Link = None
    matrix: Annotated[list[Number], Field(min_length=16, max_length=16)] | None = None
    translation: Vector3 | None = None
    rotation: Vector4 | None = None
    scale: Vector3 | None = None
    weights: list[Number] | None = None
    extensions: NodeExtensions | None = None


class Skin(Property):
    joints: list[Count]
    inverse_bind_matrices: Link = None


class Scene(Property):
    nodes: list[Count] = Field(default_factory=list)


class Pointer(Property):
    pointer: str


class TargetExtensions(Property):
    pointer: Pointer | None = Field(None, alias="KHR_animation_pointer")


class ChannelTarget(Property):
    node: Link = None
    path: str
    extensions: TargetExtensions | None = None


class Channel(Property):
    sampler: Count
    target: ChannelTarget


class AnimationSampler(Property):
    input: Count
    output: Count
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"] = "LINEAR"


class Animation(Property):
    name: Name = ""
    channels: list[Channel] = Field(default_factory=list)
    samplers: list[AnimationSampler] = Field(default_factory=list)


class Document(Property):
    scene: Link = None
    scenes: list[Scene] = Field(default_factory=list)
    nodes: list[Node] = Field(default_factory=list)
    meshes: list[Mesh] = Field(default_factory=list)
    skins: list[Skin] = Field(default_factory=list)
    animations: list[Animation] = Field(default_factory=list)
    accessors: list[Accessor] = Field(default_factory=list)
    buffer_views: list[BufferView] = Field(default_factory=list)
    buffers: list[Buffer] = Field(default_factory=list)
    extensions_required: list[str] = Field(default_factory=list)
    # These never move a vertex, so they are checked only when used, and a fault in them is not fatal.
    materials: Any = None
    textures: Any = None
    samplers: Any = None
    images: Any = None
    extensions: Any = None
    asset: dict[str, Any]


def damaged(fault: str) -> RigError:
    return RigError(
        f"{fault}. The file is damaged or breaks the glTF rules: export or download it again."
    )


def validate(tree: object) -> Document:
    try:
        return Document.model_validate(tree)
    except ValidationError as error:
        fault = error.errors()[0]
        raise damaged(f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}") from None


def item(items: Sequence[_Item], index: int, kind: str) -> _Item:
    """Follow an index from one part of the document to another."""
    if not 0 <= index < len(items):
        raise damaged(f"{kind} {index} is used, but there are only {len(items)}")
    return items[index]
