"""Carries what Trio has stored to the followers on the asyncio thread.

A follower is handed new events directly while it keeps up. One that falls behind is handed
nothing, and reads the store when it can, so it costs no memory and holds nobody back.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from host.crossing import Crossing
from sessions.events import Stored
from sessions.records import Announcement, SessionChanged, SessionDeleted, StageChanged

_BACKLOG_BYTES = 512 * 1024
_BACKLOG_ANNOUNCEMENTS = 10_000


class Follower:
    def __init__(self) -> None:
        self.behind = True  # Whether the store may hold events that were not handed over.
        self._events: list[Stored] = []
        self._size = 0
        self._waiter: asyncio.Future[None] | None = None

    def hand(self, batch: list[Stored], size: int) -> None:
        self._size += size
        if self._events and self._size > _BACKLOG_BYTES:  # One batch may have any size.
            self.fall_behind()
        else:
            self._events += batch
            self._wake()

    def fall_behind(self) -> None:
        self.take()
        self.behind = True
        self._wake()

    def take(self) -> list[Stored]:
        events, self._events, self._size = self._events, [], 0
        return events

    def changed(self) -> asyncio.Future[None]:
        self._waiter = asyncio.get_running_loop().create_future()
        return self._waiter

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)


class Announcements:
    """Iterates over lists of announcements. Of several about one thing, only the last is kept."""

    def __init__(self) -> None:
        self._waiting: dict[object, Announcement] = {}
        self._ready = asyncio.Event()

    def hand(self, announcement: Announcement) -> None:
        key: object
        match announcement:
            case SessionChanged(session):
                key = session.session_id
            case SessionDeleted(session_id):
                key = session_id
            case StageChanged():
                key = announcement.attempt_id, announcement.provider, announcement.name
        self._waiting[key] = announcement
        if len(self._waiting) > _BACKLOG_ANNOUNCEMENTS:
            del self._waiting[next(iter(self._waiting))]
        self._ready.set()

    def __aiter__(self) -> Announcements:
        return self

    async def __anext__(self) -> list[Announcement]:
        await self._ready.wait()
        self._ready.clear()
        waiting, self._waiting = self._waiting, {}
        return [*waiting.values()]


class Feed:
    def __init__(self, crossing: Crossing) -> None:
        self._crossing = crossing
        self._followers: dict[str, set[Follower]] = {}
        self._audience: set[Announcements] = set()
        self._stored: deque[tuple[str, list[Stored]]] = deque()
        self._woken = False

    # On Trio's thread

    def stored(self, session_id: str, batch: list[Stored]) -> None:
        if session_id in self._followers:
            self._stored.append((session_id, batch))
            if not self._woken:  # One wake-up serves every session of a transaction.
                self._woken = True
                self._crossing.call_soon(self._deliver)

    def announce(self, announcement: Announcement) -> None:
        if self._audience or isinstance(announcement, SessionDeleted):
            self._crossing.call_soon(self._broadcast, announcement)

    # On asyncio's

    def _deliver(self) -> None:
        self._woken = False
        for _ in range(len(self._stored)):
            session_id, batch = self._stored.popleft()
            size = sum([len(data) for _, _, data in batch])
            for follower in self._followers.get(session_id, ()):
                follower.hand(batch, size)

    def _broadcast(self, announcement: Announcement) -> None:
        for listener in self._audience:
            listener.hand(announcement)
        if isinstance(announcement, SessionDeleted):
            for follower in self._followers.get(announcement.session_id, ()):
                follower.fall_behind()  # It will find the session gone.

    @contextmanager
    def follower(self, session_id: str) -> Iterator[Follower]:
        followers = self._followers.setdefault(session_id, set())
        followers.add(follower := Follower())
        try:
            yield follower
        finally:
            followers.remove(follower)
            if not followers:
                del self._followers[session_id]

    @contextmanager
    def announcements(self) -> Iterator[Announcements]:
        self._audience.add(listener := Announcements())
        try:
            yield listener
        finally:
            self._audience.remove(listener)
