"""Our lines in `Scenecontrol/<chart>.lua`, each of which requires the module of one scene's pens.

They go at the top, since nothing may follow a `return`. No other byte of the author's changes.
"""

import re
import zlib

from rigcompile._chart.mark import PEN_EVENT, Mark
from rigcompile._chart.parser import NEWLINE
from rigcompile._io.text import Verbatim

_COMMENT = " -- rigcompile: one scene's pens"
_BANNER = "-- rigcompile made this file. Lines that you add to it are kept."
_LINE_START = r"(?<![^\r\n])"
_LINE_END = r"(?:\r\n|\r|\n|\Z)"
_BANNER_LINE = re.compile(_LINE_START + re.escape(_BANNER) + _LINE_END)
_MODULE = re.compile(rf"{PEN_EVENT}\d{{10}}_[0-9a-f]{{8}}")
_REQUIRE_LINE = re.compile(
    rf'{_LINE_START}[ \t]*require\("({_MODULE.pattern})"\)(?:{_COMMENT})?[ \t]*{_LINE_END}'
)


def module_name(scene: Mark, module: bytes) -> str:
    """Name a module by its content, so that a build never changes one that another chart uses."""
    return f"{scene.pen_event}_{zlib.crc32(module):08x}"


def is_module(name: str) -> bool:
    """Tell whether a file's name, without `.lua`, is that of one of our modules."""
    return _MODULE.fullmatch(name) is not None


def is_as_named(name: str, module: bytes) -> bool:
    """Tell whether a module is still what it was when `module_name` named it."""
    return name.endswith(f"_{zlib.crc32(module):08x}")


def named_modules(script: bytes | None) -> list[str]:
    """List the modules of ours that a script names, in any way."""
    data = script or b""
    return list(dict.fromkeys(_MODULE.findall(Verbatim.of(data).decode(data))))


def with_modules(script: bytes | None, names: list[str]) -> bytes | None:
    """Make a script require these of our modules and no others. None stands for no file."""
    data = f"{_BANNER}\n".encode() if script is None else script
    storage = Verbatim.of(data)
    text = storage.decode(data)
    newline = NEWLINE.search(text)
    line_end = newline[0] if newline else "\n"

    text = _REQUIRE_LINE.sub(lambda line: line[0] if line[1] in names else "", text)
    missing = [name for name in names if name not in text]
    text = "".join(f'require("{name}"){_COMMENT}{line_end}' for name in missing) + text
    if not names:
        text, banners = _BANNER_LINE.subn("", text)
        if banners and not text:
            return None
    return storage.encode(text)
