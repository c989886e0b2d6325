"""The parts of a glTF document that the reader uses, with their types checked.

Fields are named as in the glTF specification, in snake case. Every other field is ignored. A class
has the prefix "Gltf" where the rest of the package uses its plain name for something else.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from rigcompile._errors import RigError

_Item = TypeVar("_Item")

# What JSON of an unchecked shape raises when it is used as if it had the right one.
MALFORMED_JSON_ERRORS = (AttributeError, LookupError, TypeError, ValueError, OverflowError)

_JSON_INTEGER_LIMIT = 1 << 53  # From here up, integers are not exact in JSON.
_FLOAT32_LIMIT = 3e38


def _drop_minus_one(index: int | None) -> int | None:
    # UniGLTF, which wrote most VRM 0.x files, puts -1 where an index should be left out.
    return None if index == -1 else index


def _coerce_name(name: object) -> str:
    return "" if name is None else str(name)


Unsigned: TypeAlias = Annotated[int, Field(ge=0, lt=_JSON_INTEGER_LIMIT)]
OptionalIndex: TypeAlias = Annotated[int | None, AfterValidator(_drop_minus_one)]
Name: TypeAlias = Annotated[str, BeforeValidator(_coerce_name)]
Number: TypeAlias = Annotated[float, Field(gt=-_FLOAT32_LIMIT, lt=_FLOAT32_LIMIT)]
Vector3: TypeAlias = tuple[Number, Number, Number]
Vector4: TypeAlias = tuple[Number, Number, Number, Number]
ComponentType: TypeAlias = Literal[5120, 5121, 5122, 5123, 5125, 5126]


class Property(BaseModel):
    """The base of every glTF object. Validators are built on first use, to keep imports fast."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class Buffer(Property):
    """A block of bytes. With no URI, it is the binary chunk of a .glb file."""

    uri: str | None = None


class Meshopt(Property):
    """Where a buffer view's meshopt stream is, and what it decodes to."""

    buffer: Unsigned
    byte_offset: Unsigned = 0
    byte_length: Unsigned
    byte_stride: Annotated[int, Field(ge=2, le=256)]
    count: Unsigned
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Property):
    """The extensions of a buffer view."""

    ext_meshopt: Meshopt | None = Field(None, alias="EXT_meshopt_compression")
    khr_meshopt: Meshopt | None = Field(None, alias="KHR_meshopt_compression")


class BufferView(Property):
    """A range of a buffer."""

    buffer: Unsigned
    byte_offset: Unsigned = 0
    byte_length: Unsigned
    byte_stride: Unsigned | None = None
    extensions: ViewExtensions | None = None

    @property
    def meshopt(self) -> Meshopt | None:
        """The view's meshopt compression under either extension's name, if it has any."""
        if self.extensions is None:
            return None
        return self.extensions.khr_meshopt or self.extensions.ext_meshopt


class SparseValues(Property):
    """Where the elements that a sparse accessor sets are stored."""

    buffer_view: Unsigned
    byte_offset: Unsigned = 0


class SparseIndices(SparseValues):
    """Where the indices of those elements are stored."""

    component_type: Literal[5121, 5123, 5125]


class Sparse(Property):
    """The elements of an accessor that differ from its buffer view, or from zero."""

    count: Unsigned
    indices: SparseIndices
    values: SparseValues


class Accessor(Property):
    """A typed array in a buffer view."""

    buffer_view: OptionalIndex = None
    byte_offset: Unsigned = 0
    component_type: ComponentType
    normalized: bool = False
    count: Unsigned
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    sparse: Sparse | None = None


class Draco(Property):
    """Where a primitive's Draco stream is, and the id of each attribute in that stream."""

    buffer_view: Unsigned
    attributes: dict[str, Unsigned]


class PrimitiveExtensions(Property):
    """The extensions of a primitive."""

    draco: Draco | None = Field(None, alias="KHR_draco_mesh_compression")


class GltfTarget(Property):
    """A morph target. Only its position offsets are read."""

    position: OptionalIndex = Field(None, alias="POSITION")


class Primitive(Property):
    """Triangles, lines or points with one material. Each attribute names an accessor."""

    attributes: dict[str, OptionalIndex]
    indices: OptionalIndex = None
    material: OptionalIndex = None
    mode: Annotated[int, Field(ge=0, le=6)] = 4  # triangles
    targets: list[GltfTarget] | None = None
    extensions: PrimitiveExtensions | None = None
    extras: Any = None


class GltfMesh(Property):
    """The primitives that a node draws, and the default weights of their morph targets."""

    name: Name = ""
    primitives: list[Primitive]
    weights: list[Number] | None = None
    extras: Any = None


class Instancing(Property):
    """The accessors that hold the transforms of a mesh's instances."""

    attributes: dict[str, Unsigned]


class Visibility(Property):
    """Whether a node and all below it are shown."""

    visible: bool = True


class NodeExtensions(Property):
    """The extensions of a node."""

    instancing: Instancing | None = Field(None, alias="EXT_mesh_gpu_instancing")
    visibility: Visibility | None = Field(None, alias="KHR_node_visibility")
    constraint: Any = Field(None, alias="VRMC_node_constraint")


class GltfNode(Property):
    """A node of the hierarchy. It has a column-major matrix, or translation, rotation and scale."""

    name: Name = ""
    children: list[Unsigned] | None = None
    mesh: OptionalIndex = None
    skin: OptionalIndex = None
    matrix: Annotated[list[Number], Field(min_length=16, max_length=16)] | None = None
    translation: Vector3 | None = None
    rotation: Vector4 | None = None
    scale: Vector3 | None = None
    weights: list[Number] | None = None
    extensions: NodeExtensions | None = None


class GltfSkin(Property):
    """The nodes that deform a mesh, and the accessor of their inverse bind matrices."""

    joints: list[Unsigned]
    inverse_bind_matrices: OptionalIndex = None


class GltfScene(Property):
    """The root nodes of a scene."""

    nodes: list[Unsigned] = Field(default_factory=list)


class Pointer(Property):
    """A JSON pointer to the property that a channel animates."""

    pointer: str


class TargetExtensions(Property):
    """The extensions of a channel's target."""

    pointer: Pointer | None = Field(None, alias="KHR_animation_pointer")


class ChannelTarget(Property):
    """The node and the property that a channel animates."""

    node: OptionalIndex = None
    path: str
    extensions: TargetExtensions | None = None


class GltfChannel(Property):
    """The link from one of an animation's samplers to what it animates."""

    sampler: Unsigned
    target: ChannelTarget


class AnimationSampler(Property):
    """A curve: `input` is the accessor of its key times, and `output` of its values."""

    input: Unsigned
    output: Unsigned
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"] = "LINEAR"


class Animation(Property):
    """A named set of channels, with the samplers that they use."""

    name: Name = ""
    channels: list[GltfChannel] = Field(default_factory=list)
    samplers: list[AnimationSampler] = Field(default_factory=list)


class Document(Property):
    """The root object of a glTF file."""

    scene: OptionalIndex = None
    scenes: list[GltfScene] = Field(default_factory=list)
    nodes: list[GltfNode] = Field(default_factory=list)
    meshes: list[GltfMesh] = Field(default_factory=list)
    skins: list[GltfSkin] = Field(default_factory=list)
    animations: list[Animation] = Field(default_factory=list)
    accessors: list[Accessor] = Field(default_factory=list)
    buffer_views: list[BufferView] = Field(default_factory=list)
    buffers: list[Buffer] = Field(default_factory=list)
    extensions_required: list[str] = Field(default_factory=list)
    # These never move a vertex, so they are left unchecked, and a fault in them is not fatal.
    materials: Any = None
    textures: Any = None
    samplers: Any = None
    images: Any = None
    extensions: Any = None
    asset: dict[str, Any]


def validate(tree: object) -> Document:
    """Check parsed JSON against the schema, and report the first fault with its key path."""
    try:
        return Document.model_validate(tree)
    except ValidationError as error:
        fault = error.errors()[0]
        key_path = ".".join(map(str, fault["loc"]))
        # pydantic may name a class, whose prefix means nothing to the user.
        message = fault["msg"].replace("Gltf", "")
        raise damaged(f"{key_path}: {message[0].lower()}{message[1:]}") from None


def lookup(items: Sequence[_Item], index: int, kind: str) -> _Item:
    """Follow an index from one part of the document to another, or refuse one out of range."""
    if not 0 <= index < len(items):
        raise damaged(f"{kind} {index} is used, but there are only {len(items)}")
    return items[index]


def damaged(fault: str) -> RigError:
    """Make the error for a file that breaks the specification."""
    return RigError(
        f"{fault}. The file is damaged or breaks the glTF rules: export or download it again."
    )


def unsupported_version(version: str) -> RigError:
    """Make the error for a file that is not glTF 2."""
    return RigError(f"this is glTF version {version}. Convert it to glTF 2.0.")
