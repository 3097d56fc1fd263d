"""The rows of sessions."""

import logging
import sqlite3
from typing import Any

import msgspec

from logs.startup import StageTiming
from providers.offer import Choices
from sessions.records import Candidate, SessionInfo
from sessions.store.database import Database

logger = logging.getLogger(__name__)


class SessionRecord(msgspec.Struct, kw_only=True):
    """All that is kept of a session besides its events. A new field needs a default."""

    info: SessionInfo
    chosen: Choices  # What to ask the agent for on every start; `info` has what it reported.
    mode_required: bool = False
    fallbacks: list[Candidate] = []  # Left to try, until the first turn has ended.
    answered: bool = False  # Whether the agent's conversation holds anything worth keeping.
    turn: str | None = None  # The message whose turn is open.
    steering: list[str] = []  # Messages that are on their way into the running turn.
    # Of the latest start:
    attempt_id: str = ""
    stages: list[StageTiming] = []
    room_proved: bool = False

    @property
    def running(self) -> bool:
        """Whether a host that died now would leave something for the next one to settle."""
        unsettled = self.info.queued or self.steering
        return self.info.state not in ("stopped", "failed") or bool(unsettled)


_decode = msgspec.json.Decoder(SessionRecord).decode


def insert(connection: sqlite3.Connection, record: SessionRecord, request_id: str | None) -> int:
    statement = (
        "INSERT INTO sessions (name, cwd, room_id, running, record, id, request_id, unindexed)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, 1)"
    )
    return connection.execute(statement, (*_columns(record), request_id)).lastrowid or 0


def update(connection: sqlite3.Connection, record: SessionRecord) -> None:
    statement = (
        "UPDATE sessions SET (name, cwd, room_id, running, record, unindexed) = (?, ?, ?, ?, ?, 1)"
        " WHERE id = ?"
    )
    connection.execute(statement, _columns(record))


def _columns(record: SessionRecord) -> tuple[Any, ...]:
    info, encoded = record.info, msgspec.json.encode(record)
    return info.name, info.cwd, info.room.id, record.running, encoded, info.session_id


def select(database: Database, clause: str, *parameters: Any) -> dict[int, SessionRecord]:
    """The records by key. One that cannot be decoded is left out, and harms no other."""
    records = {}
    statement = f"SELECT key, CAST(record AS BLOB) FROM sessions WHERE {clause}"
    for key, encoded in database.query(statement, *parameters):
        try:
            records[key] = _decode(encoded)
        except ValueError as error:
            logger.warning("Row %d of the history is damaged: %s", key, error)
    return records
