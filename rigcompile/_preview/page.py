"""The browser's player as one file."""

import html
import json
import re
from pathlib import Path
from typing import Any

WEB = Path(__file__).with_name("web")
_MODULES = (
    "chart.js",
    "render.js",
    "timeline.js",
    "player.js",
    "standalone.js",
)  # each after those it imports


def page(title: str, head: str, data: dict[str, Any]) -> str:
    """The page's frame, with data for its script. No text from a chart or a model can leave that data."""
    parts = {
        "title": html.escape(title),
        "head": head,
        "data": json.dumps(data).replace("<", "\\u003c"),
    }
    text = re.sub(
        r"\{\{(\w+)\}\}", lambda found: parts[found[1]], (WEB / "page.html").read_text("utf-8")
    )
    return text.encode("utf-8", "replace").decode()


def standalone_page(title: str, chart: str, settings: dict[str, Any]) -> str:
    sources = "".join((WEB / name).read_text("utf-8") for name in _MODULES)
    script = re.sub(r"^import .*\n|^export ", "", sources, flags=re.MULTILINE)
    head = f'<style>{(WEB / "style.css").read_text("utf-8")}</style><script type="module">{script}</script>'
    return page(title, head, {"chart": chart, **settings})
