"""What the rest of the host asks of the database.

Plain methods block, and may be called on any thread; async ones are for Trio's.
"""

from pathlib import Path

import msgspec
import trio

from providers.offer import Image
from sessions.events import Stored
from sessions.faults import HostError
from sessions.store import events, history
from sessions.store.database import Database
from sessions.store.eraser import Eraser
from sessions.store.history import SessionRecord
from sessions.store.search import Search
from sessions.store.traces import Traces

PAGE_BYTES = 16 * 1024 * 1024
_NEWEST = 2**62


class Store:
    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        self.search = Search(self.database)
        self.traces = Traces(self.database)
        self.eraser = Eraser(self.database, self.search)

    async def maintain(self, trace_retention_days: float) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.database.keep_checkpointing)
            nursery.start_soon(self.search.keep_indexing)
            nursery.start_soon(self.traces.keep_expiring, trace_retention_days)
            nursery.start_soon(self.eraser.keep_scrubbing)

    # Sessions

    def key(self, session_id: str) -> int:
        for (key,) in self.database.query("SELECT key FROM sessions WHERE id = ?", session_id):
            return int(key)
        raise HostError("not_found", "There is no such session.", param="session_id")

    def record(self, session_id: str) -> tuple[int, SessionRecord]:
        for found in history.select(self.database, "key = ?", self.key(session_id)).items():
            return found
        message = "This session's row in the history is damaged."
        raise HostError("not_found", message, param="session_id", hint="Delete the session.")

    def id_for_request(self, request_id: str) -> str | None:
        rows = self.database.query("SELECT id FROM sessions WHERE request_id = ?", request_id)
        return rows[0][0] if rows else None

    def id_for_room(self, room_id: str) -> str | None:
        rows = self.database.query("SELECT id FROM sessions WHERE room_id = ?", room_id)
        return rows[0][0] if rows else None

    def running(self) -> dict[int, SessionRecord]:
        return history.select(self.database, "running ORDER BY key DESC")

    def history(
        self, limit: int, before: str | None, words: str | None, ref: str | None, running: bool
    ) -> list[tuple[SessionRecord, str]]:
        """Newest first, each with its snippet for `words`."""
        newest = _NEWEST if before is None else self.key(before)
        clause, parameters = "key < ?", list[object]([newest])
        snippets = {}
        if running:
            clause += " AND running"
        if ref is not None:
            exact = self.database.query("SELECT key FROM sessions WHERE ? IN (id, name)", ref)
            clause += " AND ? IN (id, name)" if exact else " AND instr(id, ?) = 1"
            parameters.append(ref)
        if words and words.strip():
            snippets = self.search.find(words, newest, limit, running)
            clause += f" AND key IN ({', '.join(map(str, snippets))})"
        clause += " ORDER BY key DESC LIMIT ?"
        records = history.select(self.database, clause, *parameters, limit)
        return [(record, snippets.get(key, "")) for key, record in records.items()]

    def conversation_ids(self) -> set[str | None]:
        records = history.select(self.database, "1").values()
        return {record.info.provider_session_id for record in records}

    def recent_folders(self, limit: int = 10) -> list[str]:
        rows = self.database.query("SELECT cwd FROM sessions ORDER BY key DESC LIMIT 500")
        return [*dict.fromkeys(cwd for (cwd,) in rows)][:limit]

    # Timelines

    def last_seq(self, session_id: str) -> int:
        return events.last_seq(self.database, self.key(session_id))

    def events(
        self,
        session_id: str,
        after: int | None = None,
        before: int | None = None,
        limit: int = 1000,
        budget: int = PAGE_BYTES,
    ) -> list[Stored]:
        key = self.key(session_id)
        return events.read_page(
            self.database, key, after=after, before=before, limit=limit, budget=budget
        )

    def mark(self, key: int, kind: str, name: str) -> int | None:
        """The seq of the event of this type that brought a message, approval or question."""
        statement = "SELECT seq FROM marks WHERE session = ? AND type = ? AND name = ?"
        rows = self.database.query(statement, key, kind, name)
        return rows[0][0] if rows else None

    def event(self, key: int, seq: int) -> bytes:
        page = events.read_page(
            self.database, key, after=seq - 1, before=seq + 1, limit=1, budget=0
        )
        return page[0][2] if page else b""

    def images(self, key: int, seq: int) -> list[Image]:
        rows = self.database.query(
            "SELECT data FROM images WHERE id = ?", events.first_id(key) + seq
        )
        return msgspec.msgpack.decode(rows[0][0], type=list[Image]) if rows else []

    # Small values

    def get_value(self, key: str) -> bytes | None:
        rows = self.database.query("SELECT value FROM settings WHERE key = ?", key)
        return rows[0][0] if rows else None

    def values(self, prefix: str) -> dict[str, bytes]:
        statement = "SELECT key, value FROM settings WHERE key >= ? AND key < ?"
        return dict(self.database.query(statement, prefix, prefix + "\U0010ffff"))

    def put_value(self, key: str, value: bytes) -> None:
        """On Trio's thread only. Unlike `set_value`, it does not wait for the disk."""
        self.database.write_one("REPLACE INTO settings VALUES (?, ?)", (key, value), len(value))

    async def set_value(self, key: str, value: bytes) -> None:
        self.put_value(key, value)
        await self.database.sync()

    async def delete_value(self, key: str) -> None:
        self.database.write_one("DELETE FROM settings WHERE key = ?", (key,), 0)
        await self.database.sync()
