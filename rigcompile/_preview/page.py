"""The browser's player as a page, for the studio to serve or as one file."""

import html
import json
import re
from collections.abc import Mapping
from pathlib import Path

WEB = Path(__file__).with_name("web")

# The one-file player joins these into a single module. So each comes after those that it imports,
# and no two may declare the same name at their top level.
_MODULES = (
    "maths.js",
    "space.js",
    "expressions.js",
    "reader.js",
    "notes.js",
    "playback.js",
    "camera.js",
    "key_easings.js",
    "channels.js",
    "scenecontrol.js",
    "pens.js",
    "chart.js",
    "render.js",
    "timeline.js",
    "sound.js",
    "player.js",
    "standalone.js",
)
_IMPORT_OR_EXPORT = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")


def page(template: str, title: str, head: str, data: Mapping[str, object]) -> str:
    """Fill in the player's page, or the studio's.

    Args:
        template: Its HTML. {{player}} stands for the screen and the transport.
        title: Plain text.
        head: Trusted HTML that brings in the styles and the script.
        data: What the script reads, as JSON, from the element "data".
    """
    # With every "<" escaped, no text from a chart or a model can close the element that holds it.
    data_json = json.dumps(data).replace("<", "\\u003c")
    values = {"title": html.escape(title), "head": head, "data": data_json}
    values["player"] = _read_web_file("player.html")

    # One pass, so that a value that looks like a placeholder is left as it is.
    text = _PLACEHOLDER.sub(lambda match: values[match[1]], template)

    # A file's name can hold lone surrogates, which UTF-8 cannot.
    return text.encode("utf-8", "replace").decode()


def standalone_page(title: str, chart: str, settings: Mapping[str, object]) -> str:
    """Make a page that plays a chart and needs no other file.

    Args:
        title: Plain text.
        chart: The chart's text.
        settings: The rest of the `Settings` that standalone.js describes.
    """
    modules = "".join(_read_web_file(name) for name in _MODULES)
    script = _IMPORT_OR_EXPORT.sub("", modules)
    style = _read_web_file("style.css")
    head = f'<style>{style}</style><script type="module">{script}</script>'
    return page(_read_web_file("page.html"), title, head, {"chart": chart, **settings})


def _read_web_file(name: str) -> str:
    return (WEB / name).read_text("utf-8")
