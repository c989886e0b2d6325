"""Every limit and range. A size limit is far above real use, and is checked before memory goes."""

from typing import TYPE_CHECKING

from rigcompile._errors import RigError

if TYPE_CHECKING:  # `--help` must not wait for NumPy.
    from rigcompile._arrays import Floats

# What a file may hold.
FILE_BYTES = 1 << 30
NODES = 20_000
VERTICES = 5_000_000
TRIANGLES = 10_000_000
LINES = 10_000_000
FACE_CORNERS = 100_000  # of one polygon
MORPH_TARGETS = 10_000
MORPH_OFFSETS = 20_000_000  # vertices moved, summed over all morph targets
ACCESSOR_VALUES = 100_000_000  # numbers in one array of a file
KEYS = 25_000_000  # of one clip, over all its channels
SPRING_BONES = 4000
NODE_CONSTRAINTS = 1000
COLLIDERS = 2000
COLLIDER_PAIRS = 200_000  # of a spring bone and a collider that it meets
FBX_RECORDS = 3_000_000
FBX_VALUES_PER_RECORD = 16  # A longer row of values counts as several records.
FBX_ARRAY_VALUES = 200_000_000  # numbers in all the arrays of a file
TEXTURE_PIXELS = 8192 * 8192
UNPACKED_BYTES = 256 << 20  # of all the files that are read from one package or zip
ZIP_ENTRIES = 50_000
MD2_FRAMES = 4096
MDL_BONES = 256  # A vertex names its bone in one byte.
MDL_SEQUENCES = 10_000
MDL_MESHES = 20_000
MDL_CORNERS = 2_000_000  # of all strips and fans
YAML_BYTES = 1 << 20
MMD_KEYS = 5_000_000  # in one section of a VMD
MMD_BODY_PAIRS = 4_000_000  # rigid bodies that swing, times those that do not
MMD_IK_LINKS = 2000  # over all of a model's chains
MMD_LIST_ENTRIES = 200_000  # IK keys; entries of display frames; of group, bone and material morphs

# What a chart may include. A fragment counts each time that it is used, or a few small files could
# multiply without end.
INCLUDE_DEPTH = 16
INCLUDES = 10_000
INCLUDED_STATEMENTS = 2_000_000

# What a scene may ask for.
FRAMES = 250_000  # of one actor
TRANSITIONS = 20_000  # taken by one machine or sequence
NESTING = 32  # levels of blends and machines
BLEND_MEMBERS = 1000
OVERLAPPING_FADES = 100
CONDITION_LENGTH = 1000  # characters
CONDITION_TERMS = 100
SECONDS = 10_000  # from beat 0
BAKED_BYTES = 4 << 30
PREVIEW_PIXELS = 1_000_000_000
PAGE_AUDIO_BYTES = 64 << 20  # of the song in a one-file player
UPLOADED_BYTES = FILE_BYTES  # of all that is dropped on the studio at once
UPLOADED_FILES = 5000

# The largest coordinate of a posed joint or vertex. Its square still fits a float32.
COORDINATE = 1e18

SLOWEST_BPM = 1
FASTEST_BPM = 10_000

# The note speeds that a player can set. A figure's depth scales with the speed, so a chart is
# built for one of them.
SLOWEST_NOTE_SPEED = 1
FASTEST_NOTE_SPEED = 10
DEFAULT_NOTE_SPEED = 4.5

DEFAULT_TRACE_COLOUR = "#9178AA7A"  # ArcCreate's


def check_bounded(values: "Floats") -> "Floats":
    """Refuse posed joints or vertices that have grown without bound, or else return them."""
    # Written with `not`, the comparison refuses NaN too.
    if values.size and not -COORDINATE < values.min() <= values.max() < COORDINATE:
        raise RigError(
            "the posed model is endlessly large. "
            "Look for a huge scale, key or weight in it or in the scene."
        )
    return values


def check(amount: float, limit: int, what: str, way_out: str) -> None:
    """Refuse an amount past its limit.

    Args:
        amount: How many there are, or would be.
        limit: How many there may be.
        what: The plural noun that is counted, such as "vertices".
        way_out: A sentence that tells the user what to do about it.
    """
    if amount > limit:
        raise RigError(f"{amount:,.0f} {what} is past the limit of {limit:,}. {way_out}")
