"""An `oysterun` command on a pseudo-terminal, and the screen that a terminal would show."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
from contextlib import suppress

import pyte

from tests.support import PATIENCE, wait_until

ROWS, COLUMNS = 120, 110
# Becomes the terminal's session leader, so that Ctrl-C is a signal as it is under a shell.
LOGIN = "import os, sys; os.login_tty(os.dup(0)); os.execv(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, host, arguments, env):
        self.raw = b""
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._screen.write_process_input = self.type  # Its answers, such as the cursor's place.
        self._stream = pyte.ByteStream(self._screen)
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", LOGIN, *host.command, *map(str, arguments)],
            stdin=slave,
            env=host.env | {"TERM": "xterm-256color"} | env,
            cwd=host.folder,
        )
        self._slave = slave  # Kept open, or macOS drops the last output at exit.

    @property
    def text(self):
        with suppress(OSError):
            while select.select([self._master], [], [], 0)[0]:
                self.raw += (chunk := os.read(self._master, 1 << 16))
                self._stream.feed(chunk)
        return "\n".join(row.rstrip() for row in self._screen.display).rstrip()

    def type(self, keys):
        os.write(self._master, keys.encode())

    def expect(self, text):
        """One sighting is enough: a redraw takes the text off the screen for a moment."""

        def seen():
            ended = self.process.poll() is not None
            found = text in self.text
            assert found or not ended
            return found

        try:
            wait_until(seen)
        except AssertionError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.text}") from None

    def answer(self, prompt, line):
        self.expect(prompt)
        self.type(f"{line}\r")

    def wait(self):
        wait_until(lambda: self.text is not None and self.process.poll() is not None, "the exit")
        return self.process.returncode

    def close(self):
        self.process.kill()
        os.close(self._master)
        os.close(self._slave)
        self.process.wait(PATIENCE)
