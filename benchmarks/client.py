"""The one client of every contender. While the clock runs it only reads bytes and notes when."""

import gc
import http.client
import json
import os
import selectors
import socket
import time

import msgspec

from benchmarks.deltas import CheckFailed

PATIENCE = 60


class Http:
    """One kept-alive connection to a loopback port."""

    def __init__(self, port, token):
        self._port, self._token = port, token
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)

    def another(self):
        return Http(self._port, self._token)

    def send(self, path, body=None):
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self._connection.request(method, path, data, headers)

    def reply(self, *, refused=False):
        response = self._connection.getresponse()
        data = response.read()
        if (response.status >= 400) != refused:
            raise CheckFailed(f"Unexpected status {response.status}: {data.decode()[:1000]}")
        return json.loads(data or "{}")

    def call(self, path, body=None, *, refused=False):
        self.send(path, body)
        return self.reply(refused=refused)

    def stream(self, path, ending):
        stream = socket.create_connection(("127.0.0.1", self._port), PATIENCE)
        stream.sendall(
            f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\n"
            f"Accept: text/event-stream\r\nAuthorization: Bearer {self._token}\r\n\r\n".encode()
        )
        head = b""
        while not head.endswith(b"\r\n\r\n") and (byte := stream.recv(1)):
            head += byte
        if not head.startswith(b"HTTP/1.1 200") or b"chunked" not in head:
            raise CheckFailed(f"No event stream: {head!r}")
        return EventTap(stream, ending)

    def close(self):
        self._connection.close()


class Tap:
    """Lines of JSON from a pipe. `ending` is the bytes that show that a turn is over."""

    prefix = b""

    def __init__(self, source, ending):
        self.source, self.ending = source, ending
        self._reads, self._tail, self._line = [], b"", bytearray()

    def read(self):
        """Read once, and say whether the turn has ended."""
        data = os.read(self.source.fileno(), 65536)
        self._reads.append((time.monotonic(), data))
        if not data:
            raise CheckFailed("A stream was closed early.")
        seen = self._tail + data
        self._tail = seen[1 - len(self.ending) :]
        return self.ending in seen

    def messages(self):
        """Parse what was read since the last call. Each comes with the time of its last byte."""
        reads, self._reads, messages = self._reads, [], []
        for arrival, data in reads:
            first, *others = self._payload(data).split(b"\n")
            self._line += first
            for following in others:
                if self._line.startswith(self.prefix + b"{"):
                    messages.append((arrival, msgspec.json.decode(self._line[len(self.prefix) :])))
                self._line = bytearray(following)
        return messages

    def _payload(self, data):
        return data


class EventTap(Tap):
    """The same from server-sent events, in HTTP's chunked encoding."""

    prefix = b"data: "

    def __init__(self, source, ending):
        super().__init__(source, ending)
        self._left, self._size_line = 0, b""

    def _payload(self, data):
        data, position, parts = self._size_line + data, 0, []
        while position < len(data):
            if self._left:
                parts.append(data[position : position + self._left])
                position, self._left = position + len(parts[-1]), self._left - len(parts[-1])
            elif (end := data.find(b"\n", position)) < 0:
                break
            else:  # A size, or the empty line that follows a chunk.
                position, self._left = end + 1, int(data[position:end].strip() or b"0", 16)
        self._size_line = data[position:]
        return b"".join(parts)


def listen(taps):
    """Read until every tap has seen its turn end."""
    with selectors.DefaultSelector() as selector:
        for tap in taps:
            selector.register(tap.source, selectors.EVENT_READ, tap)
        waiting, deadline = len(taps), time.monotonic() + 2 * PATIENCE
        gc.disable()
        try:
            while waiting:
                ready = selector.select(PATIENCE)
                if not ready or time.monotonic() > deadline:  # Heartbeats alone are no progress.
                    raise CheckFailed("A turn never ended.")
                for key, _ in ready:
                    if key.data.read():
                        selector.unregister(key.fileobj)
                        waiting -= 1
        finally:
            gc.enable()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until_served(process, port, path, token=""):
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        http = Http(port, token)
        try:
            return http.call(path)
        except ConnectionError:
            time.sleep(0.002)
        finally:
            http.close()
    raise CheckFailed(f"{process.args} never served {path}.")
