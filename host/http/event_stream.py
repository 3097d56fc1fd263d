"""A session's events as server-sent events."""

import asyncio
from contextlib import aclosing, suppress

from aiohttp import web

from host.http.access import bearer
from host.http.connections import tracked
from host.http.following import HEARTBEAT, follow
from host.http.messages import Follow
from host.http.routing import HOST, Routes
from sessions.events import SessionEvent
from sessions.faults import HostError, invalid

_FRAME = b"id: %d\nevent: %b\ndata: %b\n\n"

routes = Routes()


@routes.raw("GET", "/session/events", gives=SessionEvent, content_type="text/event-stream")
async def stream_events(http: web.Request, request: Follow) -> web.StreamResponse:
    """Every event after `after`, or after the `Last-Event-ID` header, and then live."""
    host, after = http.app[HOST], request.after
    if last := http.headers.get("Last-Event-ID"):  # A reconnect repeats its old query.
        if not (last.isascii() and last.isdecimal() and len(last) < 10):
            raise invalid("Last-Event-ID", "Last-Event-ID must be an event's seq.")
        after = int(last)
    host.sessions.store.key(request.session_id)  # Refuse while a status can still be sent.
    stream = web.StreamResponse(
        headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
    )
    await stream.prepare(http)

    async def relay() -> None:
        with suppress(HostError, ConnectionError):
            async with aclosing(follow(host, request.session_id, after)) as batches:
                async for batch in batches:
                    frames = [_FRAME % (seq, kind.encode(), data) for seq, kind, data in batch]
                    await stream.write(b"".join(frames))

    relaying = asyncio.create_task(relay())
    try:
        async with tracked(http.app, bearer(http)):
            while not relaying.done():
                await stream.write(b": heartbeat\n\n")
                await asyncio.wait([relaying], timeout=HEARTBEAT)
    finally:
        relaying.cancel()
    return stream
