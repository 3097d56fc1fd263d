"""Starts children so that none can outlive its runtime, or the host."""

import errno
import itertools
import logging
import os
import resource
import socket
import sys
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL

import trio

from providers import sweep
from providers.child import Child
from providers.commands import Launch
from providers.environment import MARKER, inherited
from providers.errors import ProviderError
from providers.watchdog import RECORD

logger = logging.getLogger(__name__)


class Launcher:
    """A marker reads `home:boot:runtime:`, so a prefix selects a home, a host or one runtime.

    The watchdog of a killed host may still be at work when the next host starts its first agent;
    the boot part keeps the two apart.
    """

    def __init__(self, nursery: trio.Nursery, home_marker: str) -> None:
        self.nursery = nursery  # For tasks that own a child.
        self._marker = f"{home_marker}{os.urandom(6).hex()}:"
        self._runtimes = itertools.count()
        self._watched: dict[int, list[int]] = {}
        self._watchdog: socket.socket | None = None

    @asynccontextmanager
    async def open(self, launch: Launch, cwd: str = "/") -> AsyncIterator[Child]:
        """However the block ends, the child is reaped and all that it started is gone.

        The default `cwd` is no project's, so no project's files can affect the program's boot.
        """
        marker = f"{self._marker}{next(self._runtimes)}:"
        try:
            with trio.CancelScope(shield=True):
                child = await Child.start(launch.argv, {**launch.env, MARKER: marker}, cwd)
        except OSError as error:
            raise _cannot_run(launch, error) from None
        self._watched[child.pid] = child.descriptors
        self._tell_watchdog(child.pid)
        child.on_release = lambda: self._release(child.pid)
        try:
            yield child
        finally:
            await child.end()
            child.close()

    def _release(self, pid: int) -> None:
        del self._watched[pid]
        self._tell_watchdog(pid)

    def _tell_watchdog(self, pid: int) -> None:
        if self._watchdog is not None:
            # If it is dead, its successor is told. If it is stuck, the marker still serves it.
            with suppress(OSError):
                socket.send_fds(self._watchdog, [RECORD.pack(pid)], self._watched.get(pid, []))

    async def keep_watchdog(
        self, scope: trio.CancelScope, task_status: trio.TaskStatus[None]
    ) -> None:
        with scope:
            await self._run_watchdog(task_status)
            while True:
                logger.warning("The watchdog ended; starting another.")
                await trio.sleep(1)
                with suppress(OSError):
                    await self._run_watchdog(trio.TASK_STATUS_IGNORED)

    async def _run_watchdog(self, task_status: trio.TaskStatus[None]) -> None:
        # -P, so that a `providers` folder of the user's cannot shadow ours.
        argv = [sys.executable, "-P", "-m", "providers.watchdog", self._marker]
        env = {**inherited(os.environ), "PYTHONPATH": str(Path(__file__).parent.parent)}
        ours, theirs = socket.socketpair()
        with ours, theirs:
            process = await trio.lowlevel.open_process(
                argv, env=env, cwd="/", stdin=theirs, stdout=DEVNULL, start_new_session=True
            )
            theirs.close()
            ours.setblocking(False)
            self._watchdog = ours
            try:
                for pid in self._watched:
                    self._tell_watchdog(pid)
                task_status.started()
                await process.wait()
            finally:
                self._watchdog = None
                process.kill()  # Every runtime has already been swept by its own task.
                with trio.CancelScope(shield=True):
                    await process.wait()


@asynccontextmanager
async def open_launcher(home: Path | None = None) -> AsyncIterator[Launcher]:
    """With `home`, whose lock the caller must hold, first end what earlier hosts there left."""
    marker = "none:"
    if home is not None:
        found = home.stat()  # Names the folder, by whichever path it is reached.
        marker = f"{zlib.crc32(bytes(home.resolve())):x}.{found.st_ino:x}:"
        await trio.to_thread.run_sync(sweep.end, marker)
    watchdog_scope = trio.CancelScope(shield=True)  # It must outlast every child's clean-up.
    async with trio.open_nursery() as outer:
        try:
            async with trio.open_nursery() as inner:
                launcher = Launcher(inner, marker)
                await outer.start(launcher.keep_watchdog, watchdog_scope)
                yield launcher
                inner.cancel_scope.cancel()
        finally:
            watchdog_scope.cancel()


def _cannot_run(launch: Launch, error: OSError) -> ProviderError:
    if error.errno in (errno.EMFILE, errno.ENFILE):
        limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        return ProviderError(
            "too_many_sessions",
            f"The host reached its limit of {limit} open files.",
            hint="Stop a session, or raise the limit (`ulimit -n`) and restart the host.",
        )
    return ProviderError(
        "provider_command_missing", f"{launch.argv[0]} cannot be run: {error.strerror}."
    )
