"""Traces of starts, and of turns that failed or fell back."""

from contextlib import suppress
from datetime import timedelta

import msgspec
import trio

from logs.clock import timestamp
from sessions.faults import HostError
from sessions.records import Trace
from sessions.store.database import Database

_EXPIRY_INTERVAL = 3600


class Traces:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, trace: Trace) -> None:
        """On a full disk the trace is lost, which must not hide the error that it describes."""
        data = msgspec.json.encode(trace)
        with suppress(HostError):
            row = (trace.trace_id, trace.time, data, trace.session_id)
            self._database.write_one("REPLACE INTO traces VALUES (?, ?, ?, ?)", row, len(data))

    def get(self, trace_id: str) -> Trace:
        for trace in self._select("WHERE id = ?", trace_id):
            return trace
        raise HostError("not_found", "There is no such trace.", param="trace_id")

    def recent(self, limit: int) -> list[Trace]:
        return self._select("ORDER BY time DESC LIMIT ?", limit)

    def _select(self, clause: str, parameter: object) -> list[Trace]:
        traces = []
        for (data,) in self._database.query(f"SELECT data FROM traces {clause}", parameter):
            with suppress(ValueError):
                traces.append(msgspec.json.decode(data, type=Trace))
        return traces

    async def keep_expiring(self, days: float) -> None:
        some = "SELECT rowid FROM traces WHERE time < ? LIMIT 100"
        while True:
            oldest = timestamp(ago=timedelta(days))
            with suppress(HostError):
                while self._database.query(some, oldest):
                    statement = f"DELETE FROM traces WHERE rowid IN ({some})"
                    self._database.write_one(statement, (oldest,), 400_000)
                    await trio.lowlevel.checkpoint()
            await trio.sleep(_EXPIRY_INTERVAL)
