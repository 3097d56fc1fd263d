"""A folder's instructions, for a session that may not load the folder's settings.

Claude drops them together with the folder's hooks, so they go into the system prompt instead.
"""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
_FILE_LIMIT = 64 * 1024  # Characters.
_MOST_FILES = 50
_MOST_MENTIONS = 200  # In one file. Each costs a look at the disk.


def folder_instructions(cwd: str, claude_home: Path) -> str:
    texts: dict[Path, str] = {}
    for folder in reversed([Path(cwd), *Path(cwd).parents]):
        with suppress(OSError):
            rules = islice(folder.glob(".claude/rules/**/*.md"), _MOST_FILES)
            for path in (*(folder / name for name in _NAMES), *sorted(rules)):
                if not path.is_relative_to(claude_home):  # The user's own load anyway.
                    _read(path, folder, texts)
    return "\n\n".join(f"Project instructions from {p}:\n\n{text}" for p, text in texts.items())


def _read(path: Path, folder: Path, texts: dict[Path, str]) -> None:
    """A link or an import that leaves `folder` could hand any of the user's files to the model."""
    with suppress(OSError, RuntimeError):
        real = path.resolve()
        wanted = real.is_relative_to(folder) and real not in texts and len(texts) < _MOST_FILES
        if wanted and real.is_file():
            with real.open(encoding="utf-8-sig", errors="replace") as file:
                texts[real] = file.read(_FILE_LIMIT)
            for name in islice(dict.fromkeys(_IMPORT.findall(texts[real])), _MOST_MENTIONS):
                _read(path.parent / name, folder, texts)
