"""Owners' events, each acted on once and in its room's order.

They are written down together with the sync token that follows them, and struck out once they
have been acted on and replied to. Each room has its own worker, and replies wait for the rate
limit apart from it, so that nothing slow stands before an `!interrupt`.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from functools import partial

import msgspec

from host.matrix import wire
from host.matrix.account import Account
from host.matrix.budget import Need
from host.matrix.client import MatrixError
from host.matrix.ledger import Ledger
from host.matrix.markup import pack, plain
from host.matrix.rooms import HostRooms
from host.matrix.syncing import next_sync, whole_timeline
from host.matrix.waiting import Signal, keep_trying, log


class Letter(msgspec.Struct):
    """An owner's event."""

    room: str
    event: wire.RoomEvent
    follows: str | None = None  # The last request that the room had shown by then.
    answers: str | None = None  # The request that it turned out to answer.
    reply: str | None = None  # Set once it has been acted on.


class _Tray(msgspec.Struct):
    since: str | None = None
    newest: int = 0  # The homeserver's time of the last event that was taken.
    letters: list[Letter] = []


class Inbox:
    def __init__(self, account: Account, ledger: Ledger, rooms: HostRooms) -> None:
        self._account, self._rooms = account, rooms
        self._tray = ledger.load("inbox", _Tray) or _Tray()
        self.save = partial(ledger.save, "inbox", self._tray)
        self._shown: dict[str, str] = {}
        self._working: set[str] = set()
        self._connected = False
        self._changed = Signal()

    async def run(self, act: Callable[[Letter], Awaitable[str | None]]) -> None:
        """`act` returns the reply, if any. It is repeated if it raises."""
        async with asyncio.TaskGroup() as group:
            group.create_task(keep_trying(self._send_replies))
            while True:
                waiting = {letter.room for letter in self._tray.letters if letter.reply is None}
                for room in waiting - self._working:
                    self._working.add(room)
                    group.create_task(self._work(room, act))
                await keep_trying(self._collect, self._rooms.report_sync)

    async def _collect(self) -> None:
        tray, client = self._tray, self._account.client
        # After a failure, ask without waiting: the recovery should be known at once.
        wait, self._connected = self._connected, False
        await self._account.verify()
        try:
            since, sync = tray.since, await next_sync(client, tray.since, wait=wait)
        except MatrixError as error:
            if not (error.status == 400 and error.final and tray.since):
                raise
            since, sync = None, await next_sync(client, None, wait=False)  # It forgot the token.

        updates = sync.rooms.leave | sync.rooms.join
        taken: list[tuple[str, wire.RoomEvent]] = []
        for room, update in updates.items():
            if self._rooms.owns(room):
                events = await whole_timeline(client, room, update.timeline, since)
                taken += ((room, e) for e in events if since or e.origin_server_ts > tray.newest)
            elif room in sync.rooms.join and any(
                map(self._made_here, wire.readable(update.timeline.events))
            ):
                self._rooms.saw_created(room)

        first, tray.since = not since, sync.next_batch
        for room, event in taken:
            self._sort(room, event)
        if taken or first:
            await keep_trying(self.save)
        for room in sync.rooms.leave.keys() - sync.rooms.join.keys():
            self._rooms.saw_left(room)
        self._connected = True

    def _made_here(self, event: wire.RoomEvent) -> bool:
        return (
            event.type == "m.room.create"
            and event.sender == self._account.settings.user_id
            and event.content.get(wire.MADE_BY) == self._account.identity.host_id
        )

    def _sort(self, room: str, event: wire.RoomEvent) -> None:
        if request := self._account.request_of(event):
            self._shown[room] = request
        elif event.sender in self._account.settings.owners and event.state_key is None:
            self._tray.letters.append(Letter(room, event, self._shown.get(room)))
            self._tray.newest = max(self._tray.newest, event.origin_server_ts)

    async def _work(self, room: str, act: Callable[[Letter], Awaitable[str | None]]) -> None:
        letters = self._tray.letters
        while letter := next((x for x in letters if x.room == room and x.reply is None), None):
            # The owners may have changed since it was written down.
            if letter.event.sender in self._account.settings.owners:
                letter.reply = await keep_trying(partial(act, letter))
            if letter.reply is None:
                letters.remove(letter)
            await keep_trying(self.save)
            self._changed.fire()
        self._working.remove(room)

    async def _send_replies(self) -> None:
        while True:
            while letter := next((x for x in self._tray.letters if x.reply is not None), None):
                await self._reply(letter)
                self._tray.letters.remove(letter)
                await self.save()
            await self._changed.wait()

    async def _reply(self, letter: Letter) -> None:
        name = hashlib.sha256(letter.event.event_id.encode()).hexdigest()[:32]
        for number, content in enumerate(pack(plain(letter.reply or "", quiet=True))):
            send = partial(self._account.client.send, letter.room, f"{name}.{number}", content)
            try:
                await self._account.budget.spend(lambda: Need.OWNER, send)
            except MatrixError as error:
                if not error.final:
                    raise
                log.warning("Matrix: a reply in %s was refused. %s", letter.room, error)
