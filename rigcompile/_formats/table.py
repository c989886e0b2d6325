"""The table of model formats. A file's content decides its format where it can, not its suffix.

A new format is one module with a reader, and one row in FORMATS.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from rigcompile._errors import RigError, located
from rigcompile._formats import arc_script, bvh, foreign, obj, rigid
from rigcompile._formats.arc_script import Script
from rigcompile._formats.archives import Archive, is_zip
from rigcompile._formats.choosing import MOTION_SUFFIXES, choose_member
from rigcompile._formats.fbx.ascii import is_ascii_fbx
from rigcompile._formats.gltf.reader import read_gltf
from rigcompile._formats.input_file import InputFile, open_file, open_member
from rigcompile._formats.quake import md2, mdl_layout
from rigcompile._io.files import read_bytes
from rigcompile._rig.model import Model

_HEAD_LENGTH = 65_536  # the characters that a text format is recognised from
_THROUGH_BLENDER = "Open it in Blender and choose File > Export > glTF 2.0."
_A_MODEL = "Give a 3D model, such as a .glb or a .vrm."


@dataclass(frozen=True)
class Refusal:
    """Stands in for the reader of a format that is known but not read, and names the way out."""

    message: str

    def __call__(self, file: InputFile) -> NoReturn:
        """Refuse the file."""
        raise RigError(self.message)


@dataclass(frozen=True, kw_only=True)
class Format:
    """A row of the table.

    Attributes:
        suffixes: Its usual suffixes, in lower case.
        matches_bytes: Recognises it from the file's bytes. Every row's test is tried before any
            text is decoded.
        matches_text: Recognises it from the start of the text, without leading white space.
        matches_suffix: Whether a suffix is enough, because its content has no sure sign.
    """

    name: str
    suffixes: tuple[str, ...] = ()
    matches_bytes: Callable[[bytes], bool] | None = None
    matches_text: Callable[[str], bool] | None = None
    matches_suffix: bool = False
    read: Callable[[InputFile], Model | Script]


def _magic(*prefixes: bytes) -> Callable[[bytes], bool]:
    """Make a test for a file that starts with any of these bytes."""
    return lambda data: data.startswith(prefixes)


def _read_fbx(file: InputFile) -> Model:
    from rigcompile._formats.fbx.reader import read_fbx  # It has many modules.

    return read_fbx(file)


def _read_ply(file: InputFile) -> Model:
    from rigcompile._formats.ply import read_ply  # It imports Numba.

    return read_ply(file.name, file.data)


def _read_mdl(file: InputFile) -> Model:
    from rigcompile._formats.quake.mdl import read_mdl  # It imports Numba, which is slow.

    return read_mdl(file)


def _read_mmd(file: InputFile) -> Model:
    from rigcompile._formats.mmd.reader import read_mmd  # It imports Numba, which is slow.

    return read_mmd(file)


# Where two rows match, the earlier one wins.
FORMATS = (
    Format(
        name="glTF",
        suffixes=(".glb", ".gltf", ".vrm"),
        matches_bytes=_magic(b"glTF"),
        matches_text=lambda head: head.startswith("{"),
        read=read_gltf,
    ),
    Format(
        name="BVH",
        suffixes=(".bvh",),
        matches_text=bvh.is_bvh,
        read=lambda file: bvh.read_bvh(file.name, file.text),
    ),
    Format(
        name="FBX",
        suffixes=(".fbx",),
        matches_bytes=_magic(b"Kaydara FBX"),
        matches_text=is_ascii_fbx,
        read=_read_fbx,
    ),
    Format(
        name="MikuMikuDance",
        suffixes=(".pmx", ".pmd", ".vmd", ".vpd"),
        matches_bytes=_magic(b"PMX ", b"Pmd", b"Vocaloid Motion", b"Vocaloid Pose"),
        matches_text=lambda head: head.startswith("Vocaloid Pose"),
        read=_read_mmd,
    ),
    Format(name="MD2", suffixes=(".md2",), matches_bytes=_magic(md2.MAGIC), read=md2.read_md2),
    Format(
        name="Quake 3",
        matches_bytes=_magic(b"IDP3"),
        read=Refusal("this is a Quake 3 model (MD3). Convert it to glTF."),
    ),
    Format(
        name="Blender",
        suffixes=(".blend",),
        matches_bytes=_magic(b"BLENDER"),
        read=Refusal(f"this is a .blend file. {_THROUGH_BLENDER}"),
    ),
    Format(
        name="archive",
        suffixes=(".zip", ".rar", ".7z"),
        matches_bytes=_magic(b"PK\x03\x04", b"Rar!", b"7z\xbc\xaf"),
        read=Refusal(
            "this is an archive that cannot be read in place, as only a whole .zip on the disk "
            "can. Unpack it, and give the model inside."
        ),
    ),
    Format(
        name="web page",
        matches_text=foreign.is_web_page,
        read=Refusal(
            "this is a web page, not a model. Download the file itself with the page's own button."
        ),
    ),
    Format(
        name="Warcraft III",
        matches_text=mdl_layout.is_warcraft_text,
        read=Refusal("this is a Warcraft III model, not a GoldSrc one. Convert it to glTF."),
    ),
    Format(
        name="MDL",
        suffixes=(".mdl",),
        matches_bytes=_magic(*mdl_layout.MAGICS),
        matches_suffix=True,
        read=_read_mdl,
    ),
    Format(
        name="OBJ",
        suffixes=(".obj",),
        matches_suffix=True,
        read=lambda file: obj.read_obj(file.name, file.text),
    ),
    Format(
        name="STL",
        suffixes=(".stl",),
        matches_bytes=rigid.is_binary_stl,
        matches_suffix=True,
        read=lambda file: rigid.read_stl(file.name, file.data),
    ),
    Format(
        name="PLY",
        suffixes=(".ply",),
        matches_bytes=_magic(b"ply\n", b"ply\r"),
        matches_suffix=True,
        read=_read_ply,
    ),
    # These come after STL, whose first 80 bytes may be anything.
    Format(
        name="picture",
        matches_bytes=foreign.is_picture,
        read=Refusal(f"this is a picture, which has no shape to pose. {_A_MODEL}"),
    ),
    Format(
        name="SVG",
        matches_text=lambda head: foreign.root_element(head) == "svg",
        read=Refusal(
            "this is an SVG picture, not a model. Import it into Blender, convert its curves to a "
            "mesh, and export glTF."
        ),
    ),
    Format(
        name="audio",
        matches_bytes=foreign.is_audio,
        read=Refusal(f"this is audio. {_A_MODEL} The song goes in --audio, or `audio` in a scene."),
    ),
    Format(
        name="video",
        matches_bytes=foreign.is_video,
        read=Refusal(f"this is a video or a recording, not a model. {_A_MODEL}"),
    ),
    Format(
        name="document",
        matches_bytes=_magic(b"%PDF-", b"{\\rtf"),
        read=Refusal(f"this is a PDF or a rich text document. {_A_MODEL} A scene is plain text."),
    ),
    Format(
        name="COLLADA",
        matches_text=lambda head: foreign.root_element(head) == "collada",
        read=Refusal("this is a COLLADA file. Convert it to glTF, for example with Blender 4."),
    ),
    Format(
        name="arc script",
        matches_text=arc_script.is_script,
        read=lambda file: arc_script.read_script(file.name, file.text),
    ),
    Format(
        name="scene",
        suffixes=(".toml",),
        matches_text=foreign.is_scene,
        matches_suffix=True,
        read=Refusal(
            "this is a scene file, not a model. `rigcompile explain` shows what is in a scene."
        ),
    ),
    Format(
        name="arc lines",
        matches_text=arc_script.has_arcs,
        read=lambda file: arc_script.read_arc_lines(file.name, file.text),
    ),
)


def readable_suffixes() -> list[str]:
    """List the suffixes of the formats that are read, in the table's order."""
    readable = (row for row in FORMATS if not isinstance(row.read, Refusal))
    return [suffix for row in readable for suffix in row.suffixes]


def holds_scene(path: Path) -> bool:
    """Tell a scene from a model. Notepad adds .txt unasked, so any name may be a scene's."""
    if path.name.lower().endswith((".toml", ".toml.txt")):
        return True
    if path.suffix.lower() in (*readable_suffixes(), ".zip"):  # A large model is not read twice.
        return False
    try:
        file = InputFile(path, read_bytes(path), allow_outside=False)
        return _find_format(file).name == "scene"
    except RigError:  # Reading it as a model will say what is wrong.
        return False


def read_model(path: Path, allow_outside: bool = False, *, as_motion: bool = False) -> Model:
    """Load a model.

    Args:
        path: A file, a zip with one model in it, or a file in a zip, such as pack.zip/model.pmx.
        allow_outside: Whether it may refer to files outside its own folder.
        as_motion: Whether a zip that holds both a model and a motion stands for the motion.
    """
    found = read_input(path, allow_outside, as_motion=as_motion)
    return found.model if isinstance(found, Script) else found


def read_input(path: Path, allow_outside: bool, *, as_motion: bool = False) -> Model | Script:
    """Load a model, or a script, which has settings for the song besides its model."""
    with located(str(path)):
        file = open_file(path, allow_outside)
        if file.zipped or not is_zip(file.data):
            return _read_file(file)
        archive = Archive(file.data)
        member = choose_member(path, archive, _suffix_ranks(as_motion))
        with located(member.name):
            return _read_file(open_member(path, archive, member))


def _suffix_ranks(as_motion: bool) -> list[Sequence[str]]:
    """Group the suffixes that are looked for in a zip, the most wanted first."""
    models = [suffix for suffix in readable_suffixes() if suffix not in MOTION_SUFFIXES]
    # A file that is refused is the last resort: its refusal names the way out.
    known = [suffix for row in FORMATS for suffix in row.suffixes]
    return [MOTION_SUFFIXES, models, known] if as_motion else [models, MOTION_SUFFIXES, known]


def _read_file(file: InputFile) -> Model | Script:
    if not file.data:
        raise RigError("the file is empty. Export or download it again.")
    found = _find_format(file).read(file)
    if isinstance(found, Script):
        return found
    return replace(found, disk_paths=frozenset(file.disk_paths))


def _find_format(file: InputFile) -> Format:
    row = next(_matching_formats(file), None)
    if row is None:
        suffixes = ", ".join(readable_suffixes())
        raise RigError(f"this is no model that can be read ({suffixes}). {_THROUGH_BLENDER}")
    return row


def _matching_formats(file: InputFile) -> Iterator[Format]:
    """Yield the rows that match, the surest first. Text is decoded only if no bytes match."""
    for row in FORMATS:
        if row.matches_bytes and row.matches_bytes(file.data):
            yield row

    suffix = file.path.suffix.lower()
    try:
        head = file.text[:_HEAD_LENGTH].lstrip()
    except RigError:
        # It is binary or damaged. The reader for its suffix can best say what is wrong.
        yield from (row for row in FORMATS if suffix in row.suffixes)
        return
    for row in FORMATS:
        by_text = row.matches_text is not None and row.matches_text(head)
        by_suffix = row.matches_suffix and suffix in row.suffixes
        if by_text or by_suffix:
            yield row
