"""File changes as unified-diff hunks."""

import difflib

from providers.events import FileDiff

# difflib is quadratic at worst, and runs on the thread that every session shares.
_MOST_LINES_TO_MATCH = 1000
_CONTEXT = 3


def file_diff(path: str, old: str, new: str) -> FileDiff:
    before, after = (text.split("\n") if text else [] for text in (old, new))
    # A final newline shows as an empty line only where it is what changed.
    if not (old and new) or old.endswith("\n") == new.endswith("\n"):
        before, after = (lines[:-1] if lines[-1:] == [""] else lines for lines in (before, after))
    if len(before) + len(after) <= _MOST_LINES_TO_MATCH:
        lines = [*difflib.unified_diff(before, after, n=_CONTEXT, lineterm="")][2:]
    else:
        lines = _one_hunk(before, after)
    return FileDiff(path, "".join(f"{line}\n" for line in lines))


def _one_hunk(before: list[str], after: list[str]) -> list[str]:
    """Everything from the first changed line to the last."""
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    end = len(before) - tail
    above, below = before[max(0, head - _CONTEXT) : head], before[end : end + _CONTEXT]
    removed, added = before[head:end], after[head : len(after) - tail]
    first, context = head - len(above) + 1, len(above) + len(below)
    return [
        f"@@ -{first},{context + len(removed)} +{first},{context + len(added)} @@",
        *(f" {line}" for line in above),
        *(f"-{line}" for line in removed),
        *(f"+{line}" for line in added),
        *(f" {line}" for line in below),
    ]


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
