"""JSON and TOML whose shape is someone else's to decide."""

from collections.abc import Callable
from pathlib import Path
from typing import Any


def read_table(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    """A missing or broken file counts as empty: reporting it is the agent's business."""
    try:
        table = parse(path.read_text("utf-8-sig")) if path.is_file() else None
    except OSError, ValueError, RecursionError:
        return {}
    return table if isinstance(table, dict) else {}


def lookup(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
