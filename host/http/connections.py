"""Connections that stay open: they end at shutdown, and when their credential is revoked."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import WSCloseCode, web

from host.http.access import is_accepted

UNAUTHORIZED = 4401
_FAREWELL = 0.5  # How long a shutdown waits for clients to answer its close.


class Connection:
    def __init__(self, token: str | None) -> None:
        self.token = token
        self.close_code: int = WSCloseCode.OK
        self.handler = asyncio.current_task()
        self.scope = asyncio.timeout(None)  # The nearest that asyncio has to a cancel scope.

    def cut_off(self, close_code: int) -> None:
        if self.scope.when() is None:
            self.close_code = close_code
            self.scope.reschedule(0)


OPEN = web.AppKey("open connections", set[Connection])


@asynccontextmanager
async def tracked(app: web.Application, token: str | None) -> AsyncIterator[Connection]:
    """The block ends quietly if it is cut off, or if the client goes away."""
    connection = Connection(token)
    app[OPEN].add(connection)
    try:
        async with connection.scope:
            yield connection
    except ConnectionError:
        pass
    except TimeoutError:
        if not connection.scope.expired():
            raise
    finally:
        app[OPEN].remove(connection)


def close_revoked(app: web.Application) -> None:
    for connection in app[OPEN]:
        if not is_accepted(app, connection.token):
            connection.cut_off(UNAUTHORIZED)


async def close_all(app: web.Application) -> None:
    for connection in app[OPEN]:
        connection.cut_off(WSCloseCode.GOING_AWAY)
    if handlers := [connection.handler for connection in app[OPEN] if connection.handler]:
        await asyncio.wait(handlers, timeout=_FAREWELL)
