"""Connections, transactions and durability.

All writes happen on the Trio thread, where a commit to the write-ahead log takes tens of
microseconds. What waits for the disk happens on other threads: syncing that log, checkpoints,
and long reads.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import trio

from sessions.faults import HostError
from sessions.store import schema

_IDLE_READERS = 2
_CHECKPOINT_BYTES = 4 * 1024 * 1024
_LEAST_CHECKPOINT_BYTES = 128 * 1024
# The log can only start afresh if a checkpoint ends between two writes, which under a constant
# stream never happens by chance. At this size the writer does the last, short one itself.
# The file is then reused: cutting it back and growing it again would stall the streams.
_LOG_PAGES = 16 * 1024
_PAGE = 4096
_READER_PAUSES = (0.1, 1, 10, 60)  # A long read, such as a backup, keeps the log in use.


class Database:
    def __init__(self, path: Path) -> None:
        """Raises `sqlite3.Error` or `OSError`. One of a newer format is left untouched."""
        self.path = path
        if path.exists():
            with closing(schema.open_untouched(path)) as connection:
                schema.check_version(connection)
        path.touch(0o600)  # SQLite gives its side files the same mode.
        self.writer = self._connect()
        self.writer.executescript(
            f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = ON;
            PRAGMA wal_autocheckpoint = {_LOG_PAGES};
            PRAGMA journal_size_limit = {_LOG_PAGES * _PAGE * 2};
            """
        )
        schema.migrate(self.writer)
        # Someone else's write lock must fail our write, not stall every session.
        self.writer.execute("PRAGMA busy_timeout = 50")
        self._readers: list[sqlite3.Connection] = []
        self._logged, self._checkpoint_at = 0, _CHECKPOINT_BYTES
        self._checkpoint_due = trio.Event()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA cache_size = -512")
        connection.create_function("casefold", 1, str.casefold, deterministic=True)
        return connection

    def close(self) -> None:
        for connection in (*self._readers, self.writer):
            connection.close()

    @contextmanager
    def transaction(self, size: int = 0, pages: int = 1) -> Iterator[sqlite3.Connection]:
        """Survives the host's death once the block ends; a power cut, after `sync`."""
        try:
            self.writer.execute("BEGIN IMMEDIATE")
            with self.writer:
                yield self.writer
        except sqlite3.Error as error:
            self._checkpoint_due.set()  # On a full disk, reusing the log may make room.
            raise unavailable(error) from None
        self._count_written(size, pages)

    def write_one(self, statement: str, row: Sequence[Any], size: int = 0, pages: int = 1) -> None:
        """A transaction of one statement, at a third of the cost."""
        try:
            self.writer.execute(statement, row)
        except sqlite3.Error as error:
            raise unavailable(error) from None
        self._count_written(size, pages)

    def _count_written(self, size: int, pages: int) -> None:
        """A write logs its `size` new bytes, and whole each of the `pages` that it touches."""
        self._logged += size + pages * _PAGE
        if self._logged > self._checkpoint_at:
            self._checkpoint_due.set()

    async def sync(self) -> None:
        """Give all commits so far what `synchronous=FULL` would, without stalling the others."""
        with trio.CancelScope(shield=True):
            try:
                await trio.to_thread.run_sync(self._sync_log)
            except OSError as error:
                raise unavailable(error) from None

    def _sync_log(self) -> None:
        # Closing a file drops the process's locks on it, but SQLite holds none on the log.
        descriptor = os.open(f"{self.path}-wal", os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def query(self, statement: str, *parameters: Any) -> list[Any]:
        """Blocks, on any thread. On Trio's, use it only for a lookup by key."""
        try:
            try:
                reader = self._readers.pop()
            except IndexError:
                reader = self._connect()
            rows = reader.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise unavailable(error) from None
        if len(self._readers) < _IDLE_READERS:
            self._readers.append(reader)
        else:
            reader.close()
        return rows

    async def keep_checkpointing(self) -> None:
        while True:
            await self._checkpoint_due.wait()
            self._checkpoint_due, self._logged = trio.Event(), 0
            with suppress(HostError):  # The next write will meet the same fault, and report it.
                await self._checkpoint()

    async def _checkpoint(self) -> None:
        [(_, pages, _)] = await trio.to_thread.run_sync(
            self.query, "PRAGMA wal_checkpoint(PASSIVE)"
        )
        # They come closer together as the log fills, to leave little for the writer's own.
        room = (_LOG_PAGES - pages) * _PAGE
        self._checkpoint_at = min(max(room // 8, _LEAST_CHECKPOINT_BYTES), _CHECKPOINT_BYTES)

    async def empty_log(self) -> None:
        """The last, short step locks out writers, so the writer takes it itself."""
        for pause in _READER_PAUSES:
            await self._checkpoint()
            try:
                [(busy, _, _)] = self.writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            except sqlite3.Error as error:
                raise unavailable(error) from None
            if not busy:
                return
            await trio.sleep(pause)


def unavailable(error: Exception) -> HostError:
    return HostError("storage_unavailable", f"The database is not usable: {error}.")
