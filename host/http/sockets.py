"""A WebSocket's life: the handshake, the credential, and a close that loses nothing."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import msgspec
from aiohttp import WSMsgType, web

from host.http.access import bearer, is_accepted
from host.http.connections import UNAUTHORIZED, tracked
from host.http.replies import decode
from sessions.faults import HostError, invalid

_PING = 30  # Keeps proxies from cutting a quiet socket, and finds a client that has vanished.
_AUTH_TIMEOUT = 5
_CLOSE_TIMEOUT = 10
_MESSAGE_LIMIT = 1024 * 1024


async def serve_socket[T](
    http: web.Request,
    first: type[T],
    converse: Callable[[web.WebSocketResponse, T], Awaitable[int]],
    optional: bool = False,
) -> web.WebSocketResponse:
    """Authenticated by the header or, as a browser cannot set one, by the first message's `token`.

    `converse` gives the code to close with. With `optional`, a client that sent the header need
    not send that message.
    """
    socket = web.WebSocketResponse(compress=False, heartbeat=_PING, max_msg_size=_MESSAGE_LIMIT)
    if not socket.can_prepare(http):
        raise invalid(None, "This route takes only a WebSocket.")
    await socket.prepare(http)
    token = bearer(http)
    message = first() if optional and token is not None else await _receive_first(socket, first)
    token = token or getattr(message, "token", None)
    code = UNAUTHORIZED
    if message is not None and is_accepted(http.app, token):
        async with tracked(http.app, token) as connection:
            connection.close_code = await converse(socket, message)
        code = connection.close_code
    # Only once nothing else is reading does aiohttp wait for the client's close. Otherwise a late
    # frame would reset the connection, and the client would lose what it has yet to read.
    with suppress(TimeoutError):
        await asyncio.wait_for(socket.close(code=code), _CLOSE_TIMEOUT)
    return socket


async def send(socket: web.WebSocketResponse, message: msgspec.Struct | bytes) -> None:
    """A lost connection is left for the reading side to notice.

    aiohttp's writers share one future while they wait for a slow client, so to cancel the write
    itself would cancel all the others, and the close.
    """

    async def write() -> None:
        with suppress(ConnectionError):
            if isinstance(message, bytes):
                await socket.send_frame(message, WSMsgType.BINARY)
            else:
                await socket.send_frame(msgspec.json.encode(message), WSMsgType.TEXT)

    await asyncio.shield(asyncio.create_task(write(), eager_start=True))


async def _receive_first[T](socket: web.WebSocketResponse, shape: type[T]) -> T | None:
    try:
        message: T = decode(await socket.receive_str(timeout=_AUTH_TIMEOUT), shape)
    except HostError as error:  # Or a mistyped field would look like a wrong credential.
        await socket.send_json({"type": "error", "error": msgspec.to_builtins(error.body)})
        return None
    except TypeError, TimeoutError:
        return None
    return message
