"""Tells a session's other clients what is wrong with its room."""

from contextlib import suppress
from typing import NamedTuple

from host.context import Host
from host.matrix.telling import ROOM_NOTICE
from host.matrix.waiting import log
from sessions.faults import HostError


class _Outage(NamedTuple):
    sources: set[str]  # What is still failing: the sync, the sending or both.
    told: set[str]


class Trouble:
    """One notice for each reason why a room does not work, and one when it works again."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._outages: dict[str, _Outage] = {}  # By session.
        self._logged: dict[str, str | None] = {}

    async def report(self, session_id: str, source: str, problem: str | None) -> None:
        if problem:
            outage = self._outages.setdefault(session_id, _Outage(set(), set()))
            outage.sources.add(source)
            if problem not in outage.told:
                outage.told.add(problem)
                await self.notify(session_id, f"Matrix: {problem} Messages wait until it works.")
        elif session_id in self._outages:
            self._outages[session_id].sources.discard(source)
            if not self._outages[session_id].sources:
                self.forget(session_id)
                await self.notify(session_id, "Matrix works again.")

    def forget(self, session_id: str) -> None:
        self._outages.pop(session_id, None)

    def log(self, source: str, problem: str | None) -> None:
        """For the host log, which gets each problem once however often it is met."""
        if self._logged.get(source) != problem:
            self._logged[source] = problem
            log.warning("Matrix %s: %s", source, self._host.site.redact.message(problem or "works"))

    async def clear(self, source: str) -> None:
        for session_id in list(self._outages):
            await self.report(session_id, source, None)

    async def notify(self, session_id: str, text: str) -> None:
        text = self._host.site.redact.message(text)
        log.warning("Session %s: %s", session_id, text)

        async def add() -> None:
            self._host.sessions.get(session_id).notify(ROOM_NOTICE, text)

        with suppress(HostError):  # It was deleted, or the disk is full.
            await self._host.crossing.to_trio(add)
