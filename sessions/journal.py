"""The one way that a session's events and record reach the store, and only then its readers."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy

import msgspec
import trio

from logs.clock import timestamp
from providers.events import Approval, Event, Question
from providers.offer import Image
from sessions.events import Stored, UserMessage
from sessions.faults import HostError
from sessions.records import Announcement, SessionChanged, SessionInfo
from sessions.store import history
from sessions.store.database import Database
from sessions.store.events import first_id
from sessions.store.history import SessionRecord

logger = logging.getLogger(__name__)

_RETRY = 0.5
# While several sessions stream, fewer and fuller commits leave the time to deliver them.
_GATHER = 0.002
_MOST_ROWS = 64
_INSERT = "INSERT INTO events VALUES (?, ?, ?)"
_MARKED: dict[type[Event], str] = {
    UserMessage: "message_id",
    Approval: "approval_id",
    Question: "question_id",
}
_encode = msgspec.json.Encoder().encode


class Journal:
    """Whatever the sessions add during one turn of the event loop is stored in one transaction.

    If that fails, nothing is dropped: it is tried again, and meanwhile agents are not read.
    """

    def __init__(self, database: Database) -> None:
        # Called on Trio's thread once something is stored. They must neither block nor raise.
        self.observers: list[Callable[[str, list[Stored]], None]] = []
        self.listeners: list[Callable[[Announcement], None]] = []
        self.blocked = False
        self._database = database
        self._unsaved: dict[Timeline, None] = {}
        self._writer = trio.lowlevel.ParkingLot()
        self._waiting = trio.lowlevel.ParkingLot()

    def announce(self, announcement: Announcement) -> None:
        for listener in self.listeners:
            listener(announcement)

    def note(self, timeline: Timeline) -> None:
        if not self._unsaved:
            self._writer.unpark()
        self._unsaved[timeline] = None

    def drop(self, timeline: Timeline) -> None:
        self._unsaved.pop(timeline, None)

    async def keep_writing(self) -> None:
        while True:
            if not self._unsaved:
                await self._writer.park()
            crowded = len(self._unsaved) > 2
            if not self.try_flush():
                await trio.sleep(_RETRY)
            elif crowded:
                await trio.sleep(_GATHER)

    async def stored(self) -> None:
        """Wait until all that has been added is stored, however long that takes."""
        if not self.try_flush():
            await self._waiting.park()

    def try_flush(self) -> bool:
        try:
            self.flush()
        except HostError as error:
            if not self.blocked:
                logger.error("%s Output waits until it is.", error)
            self.blocked = True
        return not self.blocked

    def flush(self) -> None:
        timelines = [*self._unsaved]
        self._write(timelines)
        self._unsaved.clear()
        if self.blocked:
            self.blocked = False
            self._waiting.unpark_all()
        for timeline in timelines:
            batch, changed = timeline.saved()
            if batch:
                for observer in self.observers:
                    observer(timeline.session_id, batch)
            if changed:
                self.announce(SessionChanged(timeline.snapshot()))

    def _write(self, timelines: list[Timeline]) -> None:
        size = sum([len(data) for timeline in timelines for _, _, data in timeline.events])
        count = sum([len(timeline.events) for timeline in timelines])
        if 0 < count <= _MOST_ROWS and all(map(Timeline.has_only_events, timelines)):
            # Each call into SQLite gives up the interpreter lock, and under load waits to get it
            # back. So the usual case is one statement.
            values = [value for timeline in timelines for row in timeline.rows() for value in row]
            statement = _INSERT + ", (?, ?, ?)" * (count - 1)
            self._database.write_one(statement, values, size, pages=len(timelines))
        elif timelines:
            with self._database.transaction(size, pages=len(timelines)) as connection:
                for timeline in timelines:
                    timeline.write(connection)


class Timeline:
    """One session's record, and the events that are on their way to the store.

    `key` is 0 for a new session, whose history row is written with its first events.
    """

    def __init__(
        self,
        journal: Journal,
        record: SessionRecord,
        key: int = 0,
        seq: int = 0,
        request_id: str | None = None,
    ) -> None:
        self.record, self.key, self.seq = record, key, seq
        self.session_id = record.info.session_id
        self.events: list[Stored] = []
        self.closed = False
        self.owner: object = None  # Kept alive with unsaved events, so that no twin is loaded.
        self._journal = journal
        self._request_id = request_id
        self._new_key = key
        self._changed = False
        self._marks: list[tuple[str, str, int]] = []
        self._images: dict[int, bytes] = {}

    def snapshot(self) -> SessionInfo:
        info = self.record.info
        lists = {"queued": [*info.queued], "held": [*info.held], "pending": [*info.pending]}
        return msgspec.structs.replace(info, **lists)

    def add(self, *events: Event) -> None:
        if self.closed:
            return
        self._journal.note(self)
        now = timestamp()
        for event in events:
            event.seq, event.time = self.seq + 1, now
            kind = str(event.__struct_config__.tag)
            self.events.append((event.seq, kind, _encode(event)))
            self.seq = event.seq
            if field := _MARKED.get(type(event)):
                self._marks.append((kind, getattr(event, field), self.seq))

    def attach(self, images: list[Image]) -> None:
        """To the event that was added last."""
        if images:
            self._images[self.seq] = msgspec.msgpack.encode(images)

    def touch(self, *events: Event) -> None:
        """The record has changed. It is stored in the same transaction as `events`."""
        self.record.info.updated_at = timestamp()
        self._changed = True
        self.add(*events)

    @contextmanager
    def atomically(self) -> Iterator[None]:
        """For what a client is about to be told is done: stored now, or undone with an error."""
        if self.closed:
            raise HostError("not_found", "The session was deleted.", param="session_id")
        self._journal.flush()
        record, seq = deepcopy(self.record), self.seq
        try:
            yield
            self._journal.flush()
        except BaseException:
            self.record, self.seq, self._new_key = record, seq, self.key
            self.saved()
            self._journal.drop(self)
            raise

    def close(self) -> None:
        self.closed = True
        self._journal.drop(self)

    # For the journal

    def has_only_events(self) -> bool:
        return not (self._changed or self._marks)

    def rows(self) -> list[tuple[int, str, bytes]]:
        base = first_id(self._new_key)
        return [(base + seq, kind, data) for seq, kind, data in self.events]

    def write(self, connection: sqlite3.Connection) -> None:
        if not self.key:
            self._new_key = history.insert(connection, self.record, self._request_id)
        elif self._changed:
            history.update(connection, self.record)
        key = self._new_key
        connection.executemany(_INSERT, self.rows())
        for mark in self._marks:
            connection.execute("REPLACE INTO marks VALUES (?, ?, ?, ?)", (key, *mark))
        for seq, images in self._images.items():
            connection.execute("INSERT INTO images VALUES (?, ?)", (first_id(key) + seq, images))

    def saved(self) -> tuple[list[Stored], bool]:
        batch, changed = self.events, self._changed
        self.key, self.events, self._changed = self._new_key, [], False
        self._marks.clear()
        self._images.clear()
        return batch, changed
