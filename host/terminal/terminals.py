"""Terminals, which outlive their sockets, and the flow of their output.

A terminal has at most one viewer. Its PTY is read only while that viewer is less than a window
behind, so a flood costs no memory, and Ctrl-C has at most a window of old output ahead of it.
"""

import asyncio
import secrets
from typing import Literal

from host.terminal.pty import Command, Pty
from sessions.faults import HostError

WINDOW = 256 * 1024
REPLAY = 256 * 1024
MAX_TERMINALS = 32
DETACHED_SECONDS = 3600.0
_DETACHED_BYTES_PER_SECOND = 4 * 1024 * 1024  # A forgotten `yes` must not take a whole core.

Ending = int | Literal["taken_over"]  # An exit code, or another socket has the terminal.


class Viewer:
    """One socket's share of the output."""

    def __init__(self, replay: bytes) -> None:
        self.replayed = len(replay)
        self.unacknowledged = 0
        self._unsent = bytearray(replay)
        self._ending: Ending | None = None
        self._news = asyncio.Event()

    @property
    def is_behind(self) -> bool:
        return len(self._unsent) + self.unacknowledged >= WINDOW

    def show(self, output: bytes) -> None:
        self._unsent += output
        self._news.set()

    def end(self, ending: Ending) -> None:
        self._ending = ending
        self._news.set()

    async def next(self) -> bytes | Ending:
        while not self._unsent:
            if self._ending is not None:
                return self._ending
            self._news.clear()
            await self._news.wait()
        output = bytes(self._unsent)
        self._unsent.clear()
        self.unacknowledged += len(output)
        return output


class Terminal:
    def __init__(self, pty: Pty, detached_seconds: float) -> None:
        self.id = secrets.token_hex(8)
        self.pty = pty
        self.viewer: Viewer | None = None
        self._detached_seconds = detached_seconds
        self._recent = bytearray()
        self._loop = asyncio.get_running_loop()
        self.expiry = self._loop.call_later(detached_seconds, pty.hang_up)
        self.finished = asyncio.create_task(self._run())

    def attach(self) -> Viewer:
        if self.viewer:
            self.viewer.end("taken_over")
        self.expiry.cancel()
        # Where the start is lost, begin at a line and not inside a character or an escape.
        start = self._recent.find(b"\n") + 1 if len(self._recent) == REPLAY else 0
        self.viewer = Viewer(bytes(self._recent[start:]))
        self._regulate()
        return self.viewer

    def detach(self, viewer: Viewer) -> None:
        if viewer is self.viewer:
            self.viewer = None
            self.expiry = self._loop.call_later(self._detached_seconds, self.pty.hang_up)
            self._regulate()

    def acknowledge(self, viewer: Viewer, count: int) -> None:
        viewer.unacknowledged = max(0, viewer.unacknowledged - count)
        self._regulate()

    def _regulate(self) -> None:
        self.pty.on_output(None if self.viewer and self.viewer.is_behind else self._read)

    def _read(self) -> None:
        output = self.pty.read()
        self._recent += output
        del self._recent[:-REPLAY]
        if self.viewer is None:
            self.pty.on_output(None)
            self._loop.call_later(len(output) / _DETACHED_BYTES_PER_SECOND, self._regulate)
            return
        self.viewer.show(output)
        if self.viewer.is_behind:
            self.pty.on_output(None)

    async def _run(self) -> None:
        code = await self.pty.wait()
        self._read()  # Its last words. One read takes more than the kernel holds.
        self.pty.hang_up()
        self.expiry.cancel()
        if self.viewer:
            self.viewer.end(code)
            self.viewer = None


class Terminals:
    def __init__(
        self, limit: int = MAX_TERMINALS, detached_seconds: float = DETACHED_SECONDS
    ) -> None:
        self._limit = limit
        self._detached_seconds = detached_seconds
        self._open: dict[str, Terminal] = {}
        self._opening = asyncio.Lock()

    def find(self, terminal_id: str | None) -> Terminal | None:
        terminal = self._open.get(terminal_id or "")
        return None if terminal is None or terminal.finished.done() else terminal

    async def open(self, shell: Command, first: Command | None, cols: int, rows: int) -> Terminal:
        async with self._opening:
            self._open = {key: t for key, t in self._open.items() if not t.finished.done()}
            if len(self._open) >= self._limit:
                await self._make_room()
            terminal = Terminal(await Pty.open(shell, first, cols, rows), self._detached_seconds)
            self._open[terminal.id] = terminal
            return terminal

    async def aclose(self) -> None:
        async with self._opening:
            await _close(*self._open.values())

    async def _make_room(self) -> None:
        """Each closed tab leaves a shell at its prompt. Give up the one left longest ago."""
        detached = [terminal for terminal in self._open.values() if terminal.viewer is None]
        for terminal in sorted(detached, key=lambda terminal: terminal.expiry.when()):
            if not terminal.pty.is_busy():
                await _close(terminal)
                return
        raise HostError(
            "too_many_sessions",
            f"{self._limit} terminals are in use.",
            hint="Type `exit` in one of them.",
        )


async def _close(*terminals: Terminal) -> None:
    for terminal in terminals:
        terminal.pty.hang_up()
    for terminal in terminals:
        await asyncio.shield(terminal.finished)
