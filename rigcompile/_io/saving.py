"""Writing files whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rigcompile._errors import RigError
from rigcompile._io.files import reason


def check_output(path: str | os.PathLike[str], *suffixes: str) -> Path:
    """Refuse an output path that lacks one of these suffixes, or that the system will not take.

    The suffix chooses the format, and insisting on it keeps a slip from overwriting a model.
    """
    output = Path(path)
    if output.suffix.lower() not in suffixes:
        raise RigError(f"{path}: the output's name must end in {' or '.join(suffixes)}.")
    try:
        output.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass  # The file and its folders are made when it is written.
    except (OSError, ValueError) as error:
        raise RigError(f"cannot write {path}: {reason(error)}. Choose another name.") from None
    return output


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block finishes."""
    target = Path(os.path.realpath(path))  # A link stays, and the file that it leads to changes.
    # A rename is atomic only within one file system, so the draft goes beside the target.
    draft = target.parent / f".rigcompile-{secrets.token_hex(4)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise RigError(f"cannot write {path}: it is a folder or a device. Give a file name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise RigError(
            f"cannot write {path}: {reason(error)}. It was left as it was. "
            "Check that the folder is writable, the disk has room "
            "and no other program holds the file."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()
