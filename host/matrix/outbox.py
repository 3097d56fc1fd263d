"""A session's timeline, delivered to its room once and in order.

What is waiting when the rate limit gives this room its turn is told together. That stretch is
written down before its first message goes out, and it names the transactions. So whatever is
sent again, after an outage or a crash, is the same message under the same id.
"""

import asyncio
from contextlib import aclosing, suppress
from functools import partial

import msgspec

from host.context import Host
from host.http.following import follow
from host.matrix.account import Account
from host.matrix.backlog import Backlog
from host.matrix.budget import Need
from host.matrix.client import MatrixError
from host.matrix.ledger import Ledger
from host.matrix.markup import pack, plain
from host.matrix.telling import tell
from host.matrix.waiting import Report, Signal, keep_trying
from host.matrix.wire import Content
from sessions.records import SessionInfo

_QUIET = 2.0  # Seconds after which text that came outside any turn counts as complete.
_TYPING = 30


class Link(msgspec.Struct):
    """A room of this host's, and how far its session's timeline has got there."""

    room: str
    session_id: str
    name: str
    cursor: int = 0  # Everything up to this seq has been delivered.
    through: int = 0  # The end of the stretch that is on its way.
    sent: int = 0  # How many of that stretch's messages have arrived.
    replaces: str | None = None  # The session's room before this one.
    leaving: bool = False

    @property
    def key(self) -> str:
        return f"room/{self.room}"


class Outbox:
    def __init__(
        self,
        link: Link,
        info: SessionInfo,
        account: Account,
        ledger: Ledger,
        report: Report,
    ) -> None:
        self._link, self._info, self._account, self._report = link, info, account, report
        self._save = partial(ledger.save, link.key, link)
        self._backlog = Backlog(link.cursor)
        self._messages: list[Content] | None = None  # Those of the stretch on its way.
        self._in_doubt = link.through > link.cursor  # The next one may have arrived already.
        self._changed = Signal()

    @property
    def is_live(self) -> bool:
        return self._info.state not in ("stopped", "failed")

    def update(self, info: SessionInfo) -> None:
        self._info = info
        self._stir()

    async def run(self, host: Host) -> None:
        """Returns only if the host turns out not to be in the room."""
        async with asyncio.TaskGroup() as group:
            jobs = partial(self._read, host), self._show_typing, self._follow_name
            helpers = [group.create_task(keep_trying(job)) for job in jobs]
            while await keep_trying(self._deliver, self._report):
                pass
            for helper in helpers:
                helper.cancel()

    def _stir(self) -> None:
        self._changed.fire()
        self._account.budget.reconsider()

    async def _read(self, host: Host) -> None:
        link, backlog = self._link, self._backlog
        async with aclosing(follow(host, link.session_id, backlog.read)) as batches:
            async for batch in batches:
                for stored in batch:
                    backlog.add(stored)
                    if backlog.read == link.through:
                        backlog.finish()
                self._stir()
                await self._changed.until(lambda: not backlog.full or backlog.read < link.through)

    async def _deliver(self) -> bool:
        """Send the next message, once there is one. False if the room is gone."""
        await self._until_due()
        try:
            await self._account.budget.spend(self._need, self._send_next)
        except MatrixError as error:
            if not error.final:
                raise
            if await self._account.members(self._link.room) is None:
                return False
            # One message that the homeserver will never take must not hold up all the others.
            (excuse,) = pack(plain(f"⚠️ A message was refused; read it in the app. {error}"))
            await self._account.budget.spend(self._need, partial(self._send_next, excuse))
        return True

    async def _until_due(self) -> None:
        link, backlog = self._link, self._backlog
        while backlog.ready < link.through or not (link.through > link.cursor or backlog.need):
            at_rest = self._info.state != "working"
            if at_rest and link.through == link.cursor < backlog.ready:
                # Nothing to tell. Saying so spares the next boot a look at this session.
                link.cursor = link.through = backlog.ready
                backlog.take(link.cursor)
                await self._save()
            elif not await self._changed.wait(_QUIET if at_rest and backlog.writing else None):
                backlog.finish()

    def _need(self) -> Need:
        if self._info.pending:
            return Need.OWNER
        staged = self._link.through > self._link.cursor
        return Need.ANSWER if staged else self._backlog.need or Need.DETAIL

    async def _send_next(self, instead: Content | None = None) -> None:
        link = self._link
        if self._messages is None:
            if link.through == link.cursor:
                link.through = self._backlog.ready
            self._messages = await asyncio.to_thread(tell, self._backlog.take(link.through))
            self._stir()
        if link.sent == 0:
            await self._save()
        if link.sent < len(self._messages):
            await self._send(instead or self._messages[link.sent])
            link.sent += 1
        if link.sent >= len(self._messages):
            link.cursor, link.sent, self._messages = link.through, 0, None
        await self._save()

    async def _send(self, content: Content) -> None:
        link = self._link
        transaction = f"{link.session_id}.{link.through}.{link.sent}"
        if not (self._in_doubt and await self._account.was_sent(link.room, transaction)):
            self._in_doubt = True
            await self._account.client.send(link.room, transaction, content)
        self._in_doubt = False

    async def _show_typing(self) -> None:
        while True:
            await self._changed.until(lambda: self._info.state == "working")
            while self._info.state == "working":
                await self._type(_TYPING)
                await self._changed.until(lambda: self._info.state != "working", _TYPING - 5)
            await self._type(0)

    async def _type(self, seconds: int) -> None:
        with suppress(MatrixError):  # It runs out by itself, and is not worth another try.
            await self._account.set_typing(self._link.room, seconds)

    async def _follow_name(self) -> None:
        while True:
            await self._changed.until(lambda: self._info.name != self._link.name)
            name = self._info.name
            await self._account.rename(self._link.room, name)
            self._link.name = name
            await self._save()
