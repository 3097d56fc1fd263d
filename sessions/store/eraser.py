"""Deleting a session, until no word of it is left in the database's files."""

from contextlib import suppress

import trio

from sessions.faults import HostError
from sessions.store.database import Database
from sessions.store.events import first_id, last_id
from sessions.store.search import Search

_SCRUB_DELAY = 1  # Scrubbing rewrites the whole index, so deletions in a row share one.


class Eraser:
    """The table `erasing` lists the sessions with work left, so that boot can go on with it."""

    def __init__(self, database: Database, search: Search) -> None:
        self._database, self._search = database, search
        self._due = trio.Event()

    def forget(self, key: int) -> None:
        """Remove a session, and its traces, from the history in one step."""
        with self._database.transaction() as connection:
            session_id = "SELECT id FROM sessions WHERE key = ?"
            connection.execute(f"DELETE FROM traces WHERE session = ({session_id})", (key,))
            connection.execute("DELETE FROM sessions WHERE key = ?", (key,))
            connection.execute("REPLACE INTO erasing VALUES (?)", (key,))
        self._due.set()

    async def erase(self, key: int) -> None:
        """Remove a forgotten session's conversation, a little at a time."""
        await self._search.settle()
        database, span = self._database, (first_id(key), last_id(key))
        for table, step in (("events", 500), ("images", 1), ("search", 8)):
            some = f"SELECT rowid FROM {table} WHERE rowid BETWEEN ? AND ? LIMIT {step}"
            while database.query(some, *span):
                database.write_one(f"DELETE FROM {table} WHERE rowid IN ({some})", span, 100_000)
                await trio.lowlevel.checkpoint()
        with database.transaction() as connection:
            for table in ("marks", "search_progress"):
                connection.execute(f"DELETE FROM {table} WHERE session = ?", (key,))
        await database.sync()

    async def keep_scrubbing(self) -> None:
        while True:
            self._due = trio.Event()
            with suppress(HostError):  # The next deletion or boot tries again.
                await self._scrub([key for (key,) in self._database.query("SELECT * FROM erasing")])
            await self._due.wait()
            await trio.sleep(_SCRUB_DELAY)

    async def _scrub(self, keys: list[int]) -> None:
        """Deleted words linger in the index's old segments, and in the write-ahead log."""
        if not keys:
            return
        for key in keys:
            await self.erase(key)
        await self._search.purge()
        await self._database.empty_log()
        with self._database.transaction() as connection:
            connection.executemany("DELETE FROM erasing WHERE session = ?", zip(keys))
