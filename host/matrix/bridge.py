"""Matrix as the host sees it: the keeper of rooms on Trio, and one task on asyncio."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import trio

from host.context import Host
from host.crossing import Crossing
from host.home import SetupError
from host.matrix.account import Account, Identity
from host.matrix.checks import faults
from host.matrix.client import MatrixError, open_client
from host.matrix.inbox import Inbox
from host.matrix.ledger import Ledger
from host.matrix.reading import Reader
from host.matrix.rooms import HostRooms
from host.matrix.settings import MatrixSettings
from host.matrix.waiting import keep_trying
from sessions.records import Room
from sessions.rooms import RoomError
from sessions.store.store import Store

BIND_TIMEOUT = 15


class Bridge:
    def __init__(
        self, settings: MatrixSettings, token: str, store: Store, crossing: Crossing
    ) -> None:
        if problems := "\n".join(faults(settings)):
            raise SetupError(problems)
        self._settings, self._token, self._store, self._crossing = settings, token, store, crossing
        self._ready = asyncio.Event()
        self._running: tuple[asyncio.AbstractEventLoop, HostRooms] | None = None

    async def run(self, host: Host) -> None:
        settings = self._settings
        ledger = Ledger(self._store, self._crossing, settings.user_id)
        identity = ledger.load(Identity.KEY, Identity) or Identity()
        await keep_trying(lambda: ledger.save(Identity.KEY, identity))
        async with (
            open_client(settings.homeserver, self._token) as client,
            asyncio.TaskGroup() as group,
        ):
            account = Account(client, settings, identity)
            rooms = HostRooms(host, account, ledger, group)
            await rooms.open()
            inbox = Inbox(account, ledger, rooms)
            self._running = asyncio.get_running_loop(), rooms
            self._ready.set()
            try:
                await inbox.run(Reader(host, account, rooms, inbox.save).act)
            finally:
                self._running = None

    async def bind(self, session_id: str, name: str, existing: Room | None) -> Room:
        old = existing.id if existing and existing.kind == "matrix" else None
        room = None
        try:
            with trio.move_on_after(BIND_TIMEOUT):
                room = await self._crossing.to_asyncio(self._bind, session_id, name, old)
        finally:
            if room is None:  # It may have been made just as this was cancelled.
                self._soon(lambda rooms: rooms.unbind(session_id, old))
        if room is None:
            raise RoomError(f"{self._settings.homeserver} gave no room in {BIND_TIMEOUT} s.")
        return Room("matrix", room)

    async def release(self, room: Room) -> None:
        if room.kind == "matrix":
            self._soon(lambda rooms: rooms.abandon(room.id))

    async def _bind(self, session_id: str, name: str, old: str | None) -> str:
        await self._ready.wait()
        if not self._running:
            raise RoomError("The host is shutting down.")
        try:
            return await self._running[1].bind(session_id, name, old)
        except MatrixError as error:
            raise RoomError(str(error)) from None

    def _soon(self, job: Callable[[HostRooms], None]) -> None:
        """During shutdown nothing is done: the next boot finds the rooms that have no session."""
        if running := self._running:
            loop, rooms = running
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(lambda: job(rooms) if self._running else None)
