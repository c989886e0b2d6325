"""A scene as plain tables: parsing its TOML, and spelling the path to a value in it."""

import re
import tomllib
from typing import Any, TypeAlias

from rigcompile._errors import RigError
from rigcompile._scene.values import BACKSLASH_HINT

Tree: TypeAlias = dict[str, Any]  # unchecked TOML
KeyPath: TypeAlias = tuple[str | int, ...]  # such as ("actor", "mia", "layer", 0, "weight")

_CURLY_QUOTES = "[\u201c\u201d\u2018\u2019]"
_FULL_WIDTH = "[\uff01-\uff5e\u3000\u3001\u3010\u3011\xa0]"
_UNQUOTED_NAME = r"^[^\"'=#]*[^\x00-\x7f]|[{,]\s*[^\"'\s=]*[^\x00-\x7f][^\"'=]*="
# The first pattern that a faulty line matches gives the way out.
_HINTS = {
    r'"[^"]*\\': BACKSLASH_HINT,
    _CURLY_QUOTES: 'Use straight quotes (") in place of the curly ones.',
    _FULL_WIDTH: "Type the full-width punctuation or spaces again as plain ones.",
    _UNQUOTED_NAME: 'A name with letters outside A-Z needs quotes, as in [actor."name"].',
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"=\s*(?!true|false)[^\s\d\"'\[{+-]": "Text needs quotes around it.",
}
_LONGEST_SEARCH = 500  # characters of a line; the patterns are slow on a huge one
_LONGEST_QUOTE = 200


def parse_toml(text: str) -> Tree:
    """Parse a scene's text, with any line ends. A mistake is shown with its line and a hint."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _explained(error, text) from None
    except (RecursionError, ValueError):
        raise RigError("it is nested too deeply, or holds an endless number.") from None


def _explained(error: tomllib.TOMLDecodeError, text: str) -> RigError:
    found = re.search(r"at line (\d+)", str(error))
    if not found:
        return RigError(f"{error}. Look for a bracket or a quote that is not closed.")
    line = text.split("\n")[int(found[1]) - 1].strip(" \t")
    return RigError(f"{error}\n  {line[:_LONGEST_QUOTE]}\n  {_hint(line)}")


def _hint(line: str) -> str:
    for pattern, hint in _HINTS.items():
        if re.search(pattern, line[:_LONGEST_SEARCH]):
            return hint
    return "Check the TOML syntax there."


def dotted(path: KeyPath) -> str:
    """Spell a path as a TOML key, such as `actor."初音".layer.0`."""
    import tomlkit  # Only mistakes and the studio need it, and it is slow to import.

    return ".".join(tomlkit.key(str(key)).as_string() for key in path)
