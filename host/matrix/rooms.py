"""The rooms that are this host's: one for each session, and the control room."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial

from host.context import Host
from host.matrix.account import Account, Identity
from host.matrix.budget import Need
from host.matrix.ledger import Ledger
from host.matrix.outbox import Link, Outbox
from host.matrix.trouble import Trouble
from host.matrix.waiting import Signal, keep_trying
from sessions.faults import HostError
from sessions.records import SessionChanged, SessionInfo
from sessions.session import Session

_PATIENCE = 10  # Seconds. A start does not sit out a longer rate limit.
_SESSION_TOPIC = "A coding agent's session; !help lists the commands. Not end-to-end encrypted."
_CONTROL_TOPIC = "!start FOLDER [PROVIDER] starts a session; !ls lists them."
_GONE = "The host is no longer in this session's Matrix room. Restart the session to get a new one."


class HostRooms:
    def __init__(
        self, host: Host, account: Account, ledger: Ledger, group: asyncio.TaskGroup
    ) -> None:
        self._host, self._account, self._ledger = host, account, ledger
        self._group = group
        self._trouble = Trouble(host)
        self._links: dict[str, Link] = {}
        self._outboxes: dict[str, tuple[Outbox, asyncio.Task[None]]] = {}
        self._gone: set[str] = set()
        self._creating = 0
        self._opening_control_room = asyncio.Lock()
        self._changed = Signal()

    async def open(self) -> None:
        """Take up what the last run left. Needs no homeserver."""
        self._group.create_task(self._watch_sessions())
        for link in await keep_trying(partial(asyncio.to_thread, self._load)):
            session = None if link.leaving else await keep_trying(partial(self._find, link.room))
            if session:
                self._serve(await self._host.crossing.to_trio(_info, session))
            else:
                self._leave(link)
        self._soon(self._open_control_room, "control room")

    def _load(self) -> list[Link]:
        """Gives the links that need attention."""
        self._links = {link.room: link for link in self._ledger.load_all("room/", Link)}
        return [
            link
            for link in self._links.values()
            if link.leaving or not 0 < link.cursor == self._last_seq(link.session_id)
        ]

    def _last_seq(self, session_id: str) -> int:
        try:
            return self._host.sessions.store.last_seq(session_id)
        except HostError as error:
            if error.body.code != "not_found":
                raise
            return 0

    # For the start pipeline.

    async def bind(self, session_id: str, name: str, old: str | None) -> str:
        await self._account.verify()
        if old and (members := await self._account.members(old)) is not None:
            self._gone.discard(old)
            self._soon(partial(self._account.invite_missing, old, members))
            link = self._links.get(old) or self._link(old, session_id, name, None)
        else:
            link = await self._create(session_id, name, old)
        await self._ledger.save(link.key, link)
        return link.room

    def unbind(self, session_id: str, old: str | None) -> None:
        """Give up the room of a `bind` that did not return."""
        for link in list(self._links.values()):
            if link.session_id == session_id and link.room != old:
                self.abandon(link.room)

    def abandon(self, room: str) -> None:
        link = self._links.setdefault(room, Link(room, "", ""))
        if not link.leaving:
            self._leave(link)

    async def _create(self, session_id: str, name: str, old: str | None) -> Link:
        wanted = True

        async def create() -> Link | Exception:
            try:
                with self._creation():
                    room = await self._account.create(name, _SESSION_TOPIC, Need.START, _PATIENCE)
                link = self._link(room, session_id, name, old)
            except Exception as error:  # Raised here, it would end the group.
                return error
            if not wanted:
                self.abandon(room)
            return link

        try:
            # A homeserver finishes the room even if we hang up, so stay to learn its id.
            result = await asyncio.shield(self._group.create_task(create()))
        finally:
            wanted = False
        if isinstance(result, Exception):
            raise result
        return result

    @contextmanager
    def _creation(self) -> Iterator[None]:
        self._creating += 1
        try:
            yield
        finally:
            self._creating -= 1
            self._changed.fire()

    def _link(self, room: str, session_id: str, name: str, old: str | None) -> Link:
        """A room starts where the one before it stopped, or else at the timeline's end."""
        before = self._links.get(old or "")
        cursor = before.cursor if before else self._last_seq(session_id)
        link = self._links[room] = Link(room, session_id, name, cursor, cursor, replaces=old)
        return link

    def _leave(self, link: Link) -> None:
        async def leave() -> None:
            await self._ledger.save(link.key, link)
            await self._account.abandon(link.room)
            await self._ledger.drop(link.key)
            del self._links[link.room]
            self._gone.discard(link.room)

        link.leaving = True
        self._close_outbox(link.room)
        self._soon(leave)

    # Outboxes.

    async def _watch_sessions(self) -> None:
        with self._host.feed.announcements() as batches:
            async for batch in batches:
                for change in batch:
                    if isinstance(change, SessionChanged):
                        self._serve(change.session)

    def _serve(self, info: SessionInfo) -> None:
        room = info.room.id
        if not (link := self._links.get(room)) or link.leaving or room in self._gone:
            return
        if link.replaces:
            self.abandon(link.replaces)
            link.replaces = None
        if room in self._outboxes:
            self._outboxes[room][0].update(info)
            return
        report = partial(self._trouble.report, info.session_id, "sending")
        outbox = Outbox(link, info, self._account, self._ledger, report)

        async def run() -> None:
            await outbox.run(self._host)
            self.saw_left(room)

        self._outboxes[room] = outbox, self._group.create_task(run())
        self._changed.fire()

    def _close_outbox(self, room: str) -> None:
        if served := self._outboxes.pop(room, None):
            served[1].cancel()
            self._trouble.forget(self._links[room].session_id)
        self._changed.fire()

    # For the inbox.

    def is_control(self, room: str) -> bool:
        return room == self._account.identity.control_room

    def owns(self, room: str) -> bool:
        return self.is_control(room) or (room in self._links and not self._links[room].leaving)

    async def session_in(self, room: str) -> Session | None:
        """An owner can write in a new room a moment before its session is in the history."""
        if not (session := await self._find(room)):
            await self._changed.until(lambda: room in self._outboxes or not self.owns(room), 30)
        return session or await self._find(room)

    def saw_created(self, room: str) -> None:
        """Unless its creation is still to be answered, that answer was lost and nobody wants it."""

        async def check() -> None:
            await self._changed.until(lambda: not self._creating)
            if not self.is_control(room) and room not in self._links:
                self.abandon(room)

        self._soon(check)

    def saw_left(self, room: str) -> None:
        if self.is_control(room):
            self._soon(self._open_control_room, "control room")
        elif self.owns(room) and room not in self._gone:
            self._gone.add(room)
            self._close_outbox(room)
            self._soon(partial(self._trouble.notify, self._links[room].session_id, _GONE))

    async def report_sync(self, problem: str | None) -> None:
        self._trouble.log("sync", problem)
        if problem is None:
            await self._trouble.clear("sync")
            return
        for room, (outbox, _) in list(self._outboxes.items()):
            if outbox.is_live and (link := self._links.get(room)):
                await self._trouble.report(link.session_id, "sync", problem)

    async def _find(self, room: str) -> Session | None:
        async def find() -> Session | None:
            return self._host.sessions.in_room(room)

        return await self._host.crossing.to_trio(find)

    async def _open_control_room(self) -> None:
        account, identity = self._account, self._account.identity
        async with self._opening_control_room:  # The boot and a sync can both find it gone.
            await account.verify()
            if (room := identity.control_room) and (members := await account.members(room)):
                await account.invite_missing(room, members)
            else:
                with self._creation():
                    name = f"Oysterun on {socket.gethostname()}"
                    identity.control_room = await account.create(
                        name, _CONTROL_TOPIC, Need.OWNER, 0
                    )
            await self._ledger.save(Identity.KEY, identity)

    def _soon(self, job: Callable[[], Awaitable[None]], name: str | None = None) -> None:
        async def report(problem: str | None) -> None:
            if name:
                self._trouble.log(name, problem)

        self._group.create_task(keep_trying(job, report))


async def _info(session: Session) -> SessionInfo:
    return session.info()
