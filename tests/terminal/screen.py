"""A client of the terminal's socket that behaves as the app does."""

import json
import re

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import PATIENCE


def dial(host, **options):
    url = host.url.replace("http", "ws", 1) + "/terminal/ws"
    return connect(url, proxy=None, open_timeout=PATIENCE, close_timeout=1, **options)


class Screen:
    """`first` is the host's first message, and `output` what `expect` has not yet passed."""

    def __init__(self, socket, host_token, **hello):
        self.socket = socket
        self.output, self.messages = bytearray(), []
        self.send(type="auth", **{"token": host_token, "cols": 200, "rows": 24, **hello})
        self.first = json.loads(self.socket.recv(PATIENCE))
        self.id = self.first.get("terminal_id")

    def send(self, **message):
        self.socket.send(json.dumps(message))

    def type(self, keys):
        self.socket.send(keys.encode())

    def receive(self, timeout=PATIENCE, ack=True):
        frame = self.socket.recv(timeout)
        if isinstance(frame, str):
            self.messages.append(json.loads(frame))
            return
        self.output += frame
        if ack:
            try:
                self.send(type="ack", bytes=len(frame))
            except ConnectionClosed:
                return  # The last frames are still to be read.

    def expect(self, pattern):
        while not (match := re.search(pattern.encode(), bytes(self.output), re.DOTALL)):
            try:
                self.receive()
            except (TimeoutError, ConnectionClosed) as error:
                seen = self.output[-1000:], self.messages
                raise AssertionError(f"No {pattern!r} in {seen}") from error
        del self.output[: match.end()]
        return match[match.lastindex or 0].decode()

    def run(self, command):
        """What a command prints. The quotes keep the echo of the keys from matching."""
        self.type(f"echo '<''<'; {command}; echo '>''>'\n")
        return self.expect(r"<<\r\n(.*?)>>\r\n").replace("\r\n", "\n").strip()

    def message(self):
        while not self.messages:
            self.receive()
        return self.messages.pop(0)

    def close_code(self):
        try:
            while True:
                self.receive()
        except ConnectionClosed as closed:
            return closed.rcvd and closed.rcvd.code
