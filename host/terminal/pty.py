"""A shell on a pseudo-terminal, with reads and writes that never block the loop."""

import asyncio
import json
import os
import signal
import sys
import termios
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from sessions.faults import HostError

MAX_UNREAD_KEYS = 4 * 1024 * 1024
_READ_SIZE = 64 * 1024
_HANG_UP_GRACE = 2
_LAUNCHER = Path(__file__).with_name("launch.py")


class Command(NamedTuple):
    argv: list[str]
    environment: dict[str, str]


class Pty:
    def __init__(self, master: int, process: asyncio.subprocess.Process) -> None:
        self._master = master
        self._process = process
        self._loop = asyncio.get_running_loop()
        self._keys = bytearray()
        self._readable = True
        self._closed = False

    @classmethod
    async def open(cls, shell: Command, first: Command | None, cols: int, rows: int) -> Pty:
        master, slave = os.openpty()
        with ExitStack() as on_failure:
            on_failure.callback(os.close, master)
            try:
                termios.tcsetwinsize(slave, (rows, cols))
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-I", "-S", _LAUNCHER),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=slave,
                    stderr=slave,
                    cwd=Path.home() if Path.home().is_dir() else "/",
                    env=shell.environment,
                )
            finally:
                os.close(slave)
            on_failure.pop_all()
        assert process.stdin
        process.stdin.write(json.dumps({"shell": shell, "first": first}).encode())
        process.stdin.close()
        os.set_blocking(master, False)
        return cls(master, process)

    def read(self) -> bytes:
        """The output that is waiting, which the kernel hands over a few kB at a time."""
        output, size = memoryview(bytearray(_READ_SIZE)), 0
        while self._readable and size < _READ_SIZE:
            try:
                count = os.readinto(self._master, output[size:])
            except BlockingIOError:
                break
            except OSError:  # Linux's way to say that nobody has the other end open.
                count = 0
            if not count:
                self.on_output(None)
                self._readable = False
            size += count
        return bytes(output[:size])

    def on_output(self, callback: Callable[[], None] | None) -> None:
        """With `None`, output stays in the kernel, which soon makes the writer wait."""
        if self._readable and callback:
            self._loop.add_reader(self._master, callback)
        elif self._readable:
            self._loop.remove_reader(self._master)

    def write(self, keys: bytes) -> None:
        """Never waits: the program may be waiting itself, for an ack that is behind these keys."""
        if len(self._keys) + len(keys) > MAX_UNREAD_KEYS:
            raise HostError("too_large", "Input was dropped: the terminal has 4 MiB still unread.")
        if not self._closed:
            self._keys += keys
            self._flush()

    def _flush(self) -> None:
        try:
            del self._keys[: os.write(self._master, self._keys)]
        except BlockingIOError:
            pass
        except OSError:  # Nobody is left to read them.
            self._keys.clear()
        if self._keys:
            self._loop.add_writer(self._master, self._flush)
        else:
            self._loop.remove_writer(self._master)

    def resize(self, cols: int, rows: int) -> None:
        if self._readable:
            termios.tcsetwinsize(self._master, (rows, cols))

    def is_busy(self) -> bool:
        """Whether the shell has a job, in the foreground or not."""
        try:
            return bool(psutil.Process(self._process.pid).children())
        except psutil.Error:
            return False

    async def wait(self) -> int:
        """The shell's exit code. Apart from the end of output: a job may keep the PTY open."""
        code = await self._process.wait()
        return code if code >= 0 else 128 - code

    def hang_up(self) -> None:
        """As when a terminal's window closes: the kernel sends the shell SIGHUP.

        Only a shell that ignores it is killed. What has left the terminal, as tmux has, lives on.
        """
        if self._closed:
            return
        self.on_output(None)
        self._loop.remove_writer(self._master)
        self._readable, self._closed = False, True
        os.close(self._master)
        if self._process.returncode is None:
            self._loop.call_later(_HANG_UP_GRACE, self._kill)

    def _kill(self) -> None:
        with suppress(ProcessLookupError):
            self._process.send_signal(signal.SIGKILL)
