"""Reading an agent's settings files, and deciding which folders count as one project."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any


def read_table(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    """A missing or broken file counts as empty: reporting it is the agent's business."""
    try:
        table = parse(path.read_text("utf-8-sig")) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return {}
    return table if isinstance(table, dict) else {}


def lookup(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def project_folders(cwd: str) -> list[Path]:
    """`cwd`, and its parents up to the root of its repository, if it is in one.

    Trust reaches no further, or trusting `~/code` would trust everything ever cloned there.
    """
    folders = [Path(cwd), *Path(cwd).parents]
    roots = (i for i, folder in enumerate(folders) if os.path.exists(folder / ".git"))
    return folders[: next(roots, 0) + 1]


def present(folders: list[Path], names: Iterable[str]) -> list[str]:
    return [name for name in names if any(os.path.exists(folder / name) for folder in folders)]
