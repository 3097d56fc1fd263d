"""Which folders count as one project, and which settings they hold."""

import os
from collections.abc import Iterable
from pathlib import Path


def project_folders(cwd: str) -> list[Path]:
    """`cwd`, and its parents up to the root of its repository, if it is in one.

    Trust reaches no further, or trusting `~/code` would trust everything ever cloned there.
    """
    folders = [Path(cwd), *Path(cwd).parents]
    roots = (i for i, folder in enumerate(folders) if os.path.exists(folder / ".git"))
    return folders[: next(roots, 0) + 1]


def present(folders: list[Path], names: Iterable[str]) -> list[str]:
    return [name for name in names if any(os.path.exists(folder / name) for folder in folders)]
