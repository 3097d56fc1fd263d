"""Turns an agent's stdout into JSON-RPC messages. No I/O happens here."""

import json
import re
from collections.abc import Callable
from typing import Any

import msgspec

LINE_LIMIT = 64 * 1024 * 1024

_SURROGATE = re.compile("[\ud800-\udfff]")
_PROTOCOL = re.compile(rb'\{\s*"(?:jsonrpc|method|id|params|result)"\s*:')


class Message(msgspec.Struct, gc=False):
    """A request has a `method` and an `id`; a notification, no `id`; a reply, no `method`."""

    id: Any = msgspec.UNSET
    method: str | None = None
    params: Any = None
    result: Any = msgspec.UNSET
    error: Any = None


class LineTooLong(Exception):
    pass


_decode = msgspec.json.Decoder(Message).decode


class Framer:
    """Whatever is not a message goes to `noise`, though never the text of a broken one."""

    def __init__(self, noise: Callable[[bytes], None], limit: int = LINE_LIMIT) -> None:
        self._noise = noise
        self._limit = limit
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> list[Message]:
        lines: list[bytes | bytearray] = [*chunk.split(b"\n")]
        self._partial += lines[0]
        if len(self._partial) > self._limit:
            self._partial = bytearray()
            raise LineTooLong
        if len(lines) == 1:
            return []
        lines[0], self._partial = self._partial, bytearray(lines.pop())
        messages = []
        for line in lines:
            try:
                message: Message | None = _decode(line)
            except ValueError, RecursionError:
                message = self._salvage(bytes(line))
            if message is None:
                continue
            if message.method is not None or _is_reply(message):
                messages.append(message)
            else:
                self._noise(bytes(line) + b"\n")
        return messages

    def finish(self) -> list[Message]:
        """The stream ended. A last line may lack its newline."""
        return self.feed(b"\n") if self._partial else []

    def _salvage(self, line: bytes) -> Message | None:
        """Find a message behind a banner, or one that holds a bad character."""
        start = _PROTOCOL.search(line)
        if noise := line[: start.start() if start else None].strip():
            self._noise(noise + b"\n")
        if start is None:
            return None
        try:
            loose = json.loads(line[start.start() :].decode(errors="replace"))
            mended = _SURROGATE.sub("\ufffd", json.dumps(loose, ensure_ascii=False))
            return _decode(mended)
        except ValueError, RecursionError:
            self._noise(b"[a broken message of %d bytes]\n" % len(line))
            return None


def _is_reply(message: Message) -> bool:
    has_outcome = message.result is not msgspec.UNSET or message.error is not None
    return has_outcome and message.id is not msgspec.UNSET
