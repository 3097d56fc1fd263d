"""One child process, its pipes, and its end."""

import math
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from subprocess import PIPE
from typing import Self, cast

import psutil
import trio
from trio.lowlevel import FdStream

from providers import sweep
from providers.environment import MARKER

_READ_SIZE = 64 * 1024
# A sweep mostly sleeps, and must not wait for a thread behind forty others that do.
_SWEEPERS = trio.CapacityLimiter(math.inf)


class Child:
    """Made by `Launcher.open`. The caller drains both outputs."""

    def __init__(self, process: trio.Process, marker: str) -> None:
        self.process = process
        self.pid = process.pid
        self.stdin, self.stdout, self.stderr = self._pipes = cast(
            tuple[FdStream, FdStream, FdStream], (process.stdin, process.stdout, process.stderr)
        )
        self.descriptors = [pipe.fileno() for pipe in self._pipes]
        self.on_release: Callable[[], None] = lambda: None
        # Lets the conformance kit see what the agent itself left behind.
        self.before_sweep: Callable[[set[psutil.Process]], Awaitable[None]] | None = None
        self.patience = sweep.STDIN_GRACE
        self._marker = marker
        self._ended = False
        self._root: set[psutil.Process] = set()
        with suppress(*sweep.UNREADABLE):
            self._root.add(psutil.Process(self.pid))

    @classmethod
    async def start(cls, argv: list[str], env: dict[str, str], cwd: str) -> Self:
        process = await trio.lowlevel.open_process(
            argv, env=env, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
        )
        return cls(process, env[MARKER])

    async def tree(self) -> set[psutil.Process]:
        return await trio.to_thread.run_sync(
            sweep.find, self._marker, self._root, limiter=_SWEEPERS
        )

    async def end(self) -> None:
        """Close stdin, wait `patience` for an exit, then sweep. Cannot be cancelled."""
        if self._ended:
            return
        self._ended = True
        with trio.CancelScope(shield=True):
            tree = set(self._root)
            if self.process.returncode is None:
                # Now, while descent still shows: orphans are handed to another parent.
                tree |= await self.tree()
            self.on_release()
            self.stdin.close()
            with trio.move_on_after(self.patience):
                await self.process.wait()
            if self.before_sweep is not None:
                await self.before_sweep(tree)
            await trio.to_thread.run_sync(sweep.end, self._marker, tree, limiter=_SWEEPERS)
            self.process.kill()  # In case the sweep could not look, for want of descriptors.
            with trio.move_on_after(1):  # Even SIGKILL waits for a hung disk.
                await self.process.wait()

    def close(self) -> None:
        for pipe in self._pipes:
            pipe.close()


async def read(pipe: FdStream) -> bytes:
    """Whatever the pipe holds, or nothing at its end. Half the wake-ups of `receive_some`."""
    while True:
        await trio.lowlevel.wait_readable(pipe.fileno())
        with suppress(BlockingIOError):
            return os.read(pipe.fileno(), _READ_SIZE)
