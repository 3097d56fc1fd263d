"""Tells a session's other clients what is wrong with its room."""

from contextlib import suppress

from host.context import Host
from host.matrix.telling import ROOM_NOTICE
from host.matrix.waiting import log
from sessions.faults import HostError


class Trouble:
    """One notice when a session's room stops working, and one when it works again."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._problems: dict[str, dict[str, str]] = {}  # By session, then by who found it.
        self._logged: dict[str, str | None] = {}

    async def report(self, session_id: str, source: str, problem: str | None) -> None:
        known = self._problems.setdefault(session_id, {})
        was_fine = not known
        if problem:
            known[source] = problem
            if was_fine:
                await self.notify(session_id, f"Matrix: {problem} Messages wait until it works.")
            return
        known.pop(source, None)
        if not known:
            del self._problems[session_id]
            if not was_fine:
                await self.notify(session_id, "Matrix works again.")

    def forget(self, session_id: str) -> None:
        self._problems.pop(session_id, None)

    def log(self, source: str, problem: str | None) -> None:
        """For the host log, which gets each problem once however often it is met."""
        if self._logged.get(source) != problem:
            self._logged[source] = problem
            log.warning("Matrix %s: %s", source, self._host.site.redact.message(problem or "works"))

    async def clear(self, source: str) -> None:
        for session_id in list(self._problems):
            await self.report(session_id, source, None)

    async def notify(self, session_id: str, text: str) -> None:
        text = self._host.site.redact.message(text)
        log.warning("Session %s: %s", session_id, text)

        async def add() -> None:
            self._host.sessions.get(session_id).notify(ROOM_NOTICE, text)

        with suppress(HostError):  # It was deleted, or the disk is full.
            await self._host.crossing.to_trio(add)
