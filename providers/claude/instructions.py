"""A folder's CLAUDE.md files, for a session that may not load the folder's settings.

Claude drops them together with the folder's hooks, so they go into the system prompt instead.
"""

from contextlib import suppress
from pathlib import Path

_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_LIMIT = 64 * 1024  # Characters of each file.


def folder_instructions(cwd: str, claude_home: Path) -> str:
    parts = []
    for folder in reversed([Path(cwd), *Path(cwd).parents]):
        for path in (folder / name for name in _NAMES):
            with suppress(OSError, RuntimeError):
                # A link out of the folder could hand any of the user's files to the model.
                inside = path.is_file() and path.resolve().is_relative_to(folder)
                if inside and path.parent != claude_home:
                    with path.open(encoding="utf-8-sig", errors="replace") as file:
                        parts.append(f"Project instructions from {path}:\n\n{file.read(_LIMIT)}")
    return "\n\n".join(parts)
