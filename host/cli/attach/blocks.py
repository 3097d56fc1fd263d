"""Cuts streaming Markdown into blocks that can each be rendered alone. No I/O."""

import re

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


class Blocks:
    """A block ends where, outside a code fence, an unindented line follows an empty one."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._unfinished: list[str] = []  # Pieces of the last line.
        self._fence = ""

    def feed(self, piece: str) -> list[str]:
        """The blocks that this piece completes."""
        done = []
        for part in re.findall(r"[^\n]*\n|[^\n]+", piece):
            after_gap = self._lines and self._lines[-1].isspace() and not self._unfinished
            if after_gap and not self._fence and not part[0].isspace():
                done.append(self.flush())
            self._unfinished.append(part)
            if part.endswith("\n"):
                self._end_line()
        return done

    def flush(self) -> str:
        block = "".join(self._lines + self._unfinished)
        self._lines, self._unfinished, self._fence = [], [], ""
        return block

    def tail(self, lines: int) -> str:
        """The end of the block that is still growing."""
        return "".join(self._lines[-lines:] + self._unfinished[-2000:])

    def _end_line(self) -> None:
        line = "".join(self._unfinished)
        self._lines.append(line)
        self._unfinished.clear()
        if not (fence := _FENCE.match(line)):
            return
        if not self._fence:
            self._fence = fence[1]
        elif fence[1].startswith(self._fence) and line.strip() == fence[1]:
            self._fence = ""
