"""One WebSocket for a whole client: states, the stages of starts, and subscribed timelines."""

import asyncio
from collections.abc import Coroutine
from contextlib import aclosing
from typing import Any

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from host import __version__
from host.context import Host
from host.feed import Announcements
from host.http.following import HEARTBEAT, follow
from host.http.messages import Seq
from host.http.replies import decode, events_json
from host.http.routing import HOST, Routes
from host.http.sockets import send, serve_socket
from sessions.events import SessionEvent
from sessions.faults import ErrorBody, HostError, invalid
from sessions.records import Announcement, Name, SessionInfo

_MOST_SUBSCRIPTIONS = 1000


class Auth(msgspec.Struct, tag="auth"):
    token: str | None = None


class Subscribe(msgspec.Struct, tag="subscribe"):
    session_id: Name
    after: Seq = 0


class Unsubscribe(msgspec.Struct, tag="unsubscribe"):
    session_id: Name


class Hello(msgspec.Struct, tag="hello"):
    version: str
    sessions: list[SessionInfo]


class Events(msgspec.Struct, tag="events"):
    session_id: str
    events: list[SessionEvent]


class Refusal(msgspec.Struct, tag="error"):
    error: ErrorBody
    session_id: str | None = None


class Heartbeat(msgspec.Struct, tag="heartbeat"):
    pass


FromClient = Auth | Subscribe | Unsubscribe
ToClient = Hello | Announcement | Events | Refusal | Heartbeat

routes = Routes()


@routes.raw("GET", "/ws", takes=FromClient, gives=ToClient, status=101, public=True)
async def client_socket(http: web.Request) -> web.StreamResponse:
    """Every session's state, the stages of starts, and the events of subscribed sessions."""

    async def converse(socket: web.WebSocketResponse, _: Auth) -> int:
        await _Client(http.app[HOST], socket).serve()
        return WSCloseCode.OK

    return await serve_socket(http, Auth, converse, optional=True)


class _Client:
    def __init__(self, host: Host, socket: web.WebSocketResponse) -> None:
        self._host, self._socket = host, socket
        self._tasks: dict[object, asyncio.Task[None]] = {}

    async def serve(self) -> None:
        try:
            with self._host.feed.announcements() as announcements:
                running = await asyncio.to_thread(self._host.sessions.running)
                await send(self._socket, Hello(__version__, running))
                self._run(Announcements, self._announce(announcements))
                self._run(Heartbeat, self._beat())
                async for frame in self._socket:
                    if frame.type is not WSMsgType.ERROR:
                        await self._obey(frame.data)
        finally:
            for task in self._tasks.values():
                task.cancel()

    async def _obey(self, text: str | bytes) -> None:
        try:
            match decode(text, FromClient):
                case Subscribe(session_id, after):
                    if len(self._tasks) > _MOST_SUBSCRIPTIONS:
                        raise invalid("session_id", "This socket has too many subscriptions.")
                    self._run(session_id, self._relay(session_id, after))
                case Unsubscribe(session_id):
                    self._end(session_id)
        except HostError as error:
            await send(self._socket, Refusal(error.body))

    def _run(self, key: object, work: Coroutine[Any, Any, None]) -> None:
        self._end(key)
        self._tasks[key] = asyncio.create_task(work)

    def _end(self, key: object) -> None:
        if task := self._tasks.pop(key, None):
            task.cancel()

    async def _relay(self, session_id: str, after: int) -> None:
        try:
            async with aclosing(follow(self._host, session_id, after)) as batches:
                async for batch in batches:
                    events = events_json([data for _, _, data in batch])
                    await send(self._socket, Events(session_id, events))
        except HostError as error:
            await send(self._socket, Refusal(error.body, session_id))

    async def _announce(self, announcements: Announcements) -> None:
        async for batch in announcements:
            for announcement in batch:
                await send(self._socket, announcement)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT)
            await send(self._socket, Heartbeat())
