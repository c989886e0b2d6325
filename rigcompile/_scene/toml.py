"""A scene as plain tables: parsing its TOML, and spelling the path to a value in it."""

import re
import tomllib
from typing import Any, TypeAlias

from rigcompile._errors import RigError, printable
from rigcompile._scene.typos import advise

Tree: TypeAlias = dict[str, Any]  # unchecked TOML
KeyPath: TypeAlias = tuple[str | int, ...]  # such as ("actor", "mia", "layer", 0, "weight")

_KEY = re.compile(r"""((?:[\w.\- \t]|"[^"]*"|'[^']*')+)=""")
_LONGEST_QUOTE = 200


def parse_toml(text: str) -> Tree:
    """Parse a scene's text, with any line ends. A mistake is shown with its line and a hint."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        # Without a last line end, a mistake in the last line would have no line number.
        return tomllib.loads(text + "\n")
    except tomllib.TOMLDecodeError as error:
        raise _explained(error, text) from None
    except (RecursionError, ValueError):
        raise RigError("it is nested too deeply, or holds an endless number.") from None


def _explained(error: tomllib.TOMLDecodeError, text: str) -> RigError:
    if "\0" in text:
        return RigError("this is not text, so it is no scene. If it is a model, correct its name.")
    found = re.search(r"at line (\d+)", str(error))
    if not found:
        return RigError(f"{error}. Look for a bracket or a quote that is not closed.")
    lines = [line.strip(" \t") for line in f"{text}\n".split("\n")[: int(found[1])]]
    hint = _repetition_hint(str(error), lines) or _syntax_hint(str(error), lines[-1])
    quote = lines[-1][:_LONGEST_QUOTE].replace("\t", " ")
    return RigError("\n  ".join(map(printable, [str(error), quote, hint])))


def _syntax_hint(complaint: str, line: str) -> str:
    if advice := advise(line):
        return advice
    if complaint.startswith(("Unclosed", "Invalid value")):
        return "Look for a missing comma or closing bracket, in this line or before it."
    return "Check the TOML syntax there."


def _repetition_hint(complaint: str, lines: list[str]) -> str | None:
    """Explain a key or a table that the last of these lines gives again, if that is the fault."""
    if complaint.startswith("Duplicate inline"):
        return "That key is given twice in these braces. Delete one."
    if complaint.startswith("Cannot mutate"):
        return "That table or list is already given whole, on one line. Add to it there."
    if not complaint.startswith(("Cannot declare", "Cannot overwrite", "Cannot redefine")):
        return None
    if lines[-1].startswith("[") and not re.match(r"\[+[^\]]*,", lines[-1]):
        return (
            "This table is given twice. Move its keys under the first, or give it another name. "
            "Each layer, ik and spring has its header in [[double brackets]]."
        )
    return _repeated_key_hint(lines)


def _repeated_key_hint(lines: list[str]) -> str:
    # A value may have several lines, and the complaint is about its last.
    matches = enumerate(map(_KEY.match, lines), 1)
    keys = [(number, found[1].strip()) for number, found in matches if found]
    if keys:
        _, key = keys.pop()
        for number, earlier in reversed(keys):
            if earlier == key:
                return f"`{key}` is given twice, first at line {number}. Delete one."
    return "This key is given twice, whole or in part. Delete one."


def dotted(path: KeyPath) -> str:
    """Spell a path as a TOML key, such as `actor."初音".layer.0`."""
    import tomlkit  # Only mistakes and the studio need it, and it is slow to import.

    return ".".join(tomlkit.key(str(key)).as_string() for key in path)
