"""Write what the manual takes from the scene's schema: the JSON Schema, and the table of options.

python docs/make_reference.py
"""

import json
import re
from pathlib import Path

from rigcompile._scene.options import COMMAND_OPTIONS
from rigcompile._scene.schema import json_schema

DOCS = Path(__file__).parent
TABLE = re.compile(r"(?<=<!-- made by make_reference.py -->\n)(\|.*\n)*")


def options_table():
    """List every option with its help, in Markdown."""
    rows = ["| Option | Meaning |", "| --- | --- |"]
    for option in COMMAND_OPTIONS:
        usages = [f"`{flag} {option.metavar}".strip() + "`" for flag in option.spellings]
        usage = ", ".join(usages).replace("|", "\\|")
        rows.append(f"| {usage} | {option.help} |")
    return "\n".join(rows) + "\n"


def generated_files():
    """Give the text that each file should have, by its path."""
    commands = DOCS / "commands.md"
    return {
        DOCS / "scene.schema.json": json.dumps(json_schema(), indent=2) + "\n",
        commands: TABLE.sub(lambda _: options_table(), commands.read_text("utf-8")),
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, "utf-8", newline="\n")
