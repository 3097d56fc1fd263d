"""What the folder picker shows."""

import os
from pathlib import Path

from sessions.faults import HostError, invalid

MAX_FOLDERS = 5000


def browse(path: str) -> tuple[Path, list[str]]:
    """The folder that `path` names, and the names of those inside it. Blocks."""
    if "\0" in path or not (path == "~" or path.startswith(("/", "~/"))):
        raise invalid("path", "Expected an absolute path, or one that begins with ~/.")
    folder = Path(os.path.normpath(Path(path).expanduser()))
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if _is_choice(entry)]
    except OSError as error:
        reason, hint = f"{folder}: {error.strerror}.", "Choose another folder."
        raise HostError("invalid_request", reason, param="path", hint=hint) from None
    return folder, sorted(names, key=lambda name: (name.startswith("."), name.casefold()))


def _is_choice(entry: os.DirEntry[str]) -> bool:
    try:
        entry.name.encode()  # JSON cannot carry a name that is not UTF-8, so no start could use it.
        return entry.is_dir()
    except OSError, UnicodeError:
        return False
