"""Connections that stay open: they end at shutdown, and when their credential is revoked."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TypeVar

import msgspec
from aiohttp import WSCloseCode, web

from host.http.access import bearer, is_accepted
from host.http.replies import decode
from sessions.faults import HostError, invalid

T = TypeVar("T")
Closer = Callable[[int], Awaitable[object]]

UNAUTHORIZED = 4401
OPEN = web.AppKey("open connections", dict[Closer, str | None])
_PING = 30  # Keeps proxies from cutting a quiet socket, and finds a client that has vanished.
_AUTH_TIMEOUT = 5
_MESSAGE_LIMIT = 1024 * 1024


@contextmanager
def tracked(app: web.Application, token: str | None, close: Closer) -> Iterator[None]:
    app[OPEN][close] = token
    try:
        yield
    finally:
        del app[OPEN][close]


async def close_revoked(app: web.Application) -> None:
    revoked = [close for close, token in app[OPEN].items() if not is_accepted(app, token)]
    await asyncio.gather(*(close(UNAUTHORIZED) for close in revoked))


async def close_all(app: web.Application) -> None:
    await asyncio.gather(*(close(WSCloseCode.GOING_AWAY) for close in [*app[OPEN]]))


class Refused(Exception):
    """The socket has been closed. It is all that is left to answer with."""

    def __init__(self, socket: web.WebSocketResponse) -> None:
        self.socket = socket


@asynccontextmanager
async def open_socket(
    http: web.Request, first: type[T], optional: bool = False
) -> AsyncIterator[tuple[web.WebSocketResponse, T]]:
    """Authenticated by the header or, as a browser cannot set one, by the first message's `token`.

    With `optional`, a client that sent the header need not send that message.
    """
    socket = web.WebSocketResponse(compress=False, heartbeat=_PING, max_msg_size=_MESSAGE_LIMIT)
    if not socket.can_prepare(http):
        raise invalid(None, "This route takes only a WebSocket.")
    await socket.prepare(http)

    async def close(code: int) -> None:
        with suppress(TimeoutError):  # A client that does not read would hold this up.
            await asyncio.wait_for(socket.close(code=code, drain=False), 1)

    token, message = bearer(http), None
    if optional and token is not None:
        message = first()
    else:
        try:
            message = decode(await socket.receive_str(timeout=_AUTH_TIMEOUT), first)
        except HostError as error:  # Or a mistyped field would look like a wrong credential.
            await socket.send_json({"type": "error", "error": msgspec.to_builtins(error.body)})
        except (TypeError, TimeoutError):
            pass
    token = token or getattr(message, "token", None)
    if message is None or not is_accepted(http.app, token):
        await close(UNAUTHORIZED)
        raise Refused(socket)
    with tracked(http.app, token, close), suppress(ConnectionError):
        yield socket, message
