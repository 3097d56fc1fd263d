"""What every session works with."""

from dataclasses import dataclass, field

import trio

from logs.clock import timestamp
from logs.startup import HostLog
from providers.events import Mode
from providers.launcher import Launcher
from providers.provider import Provider, Site
from providers.standby import Standby
from sessions.faults import HostError, invalid
from sessions.journal import Journal
from sessions.records import Alias
from sessions.rooms import Rooms
from sessions.store.store import Store


@dataclass(frozen=True)
class Policy:
    aliases: dict[str, Alias]
    default_provider: str
    default_mode: Mode
    max_sessions: int
    idle_timeout: float
    trace_retention_days: float


@dataclass(frozen=True)
class Services:
    policy: Policy
    site: Site
    providers: dict[str, Provider]
    store: Store
    journal: Journal
    rooms: Rooms
    log: HostLog
    launcher: Launcher
    standby: Standby
    nursery: trio.Nursery
    # The sessions that have or are getting a process.
    places: set[str] = field(default_factory=set)

    def provider(self, name: str) -> Provider:
        if name not in self.providers:
            known = ", ".join([*self.providers, *self.policy.aliases])
            raise invalid("provider", f"There is no provider named {name!r}. There are: {known}.")
        return self.providers[name]

    def check_storage(self) -> None:
        """A real write, since reading goes on working on a full disk."""
        self.journal.flush()
        self.store.put_value("checked", timestamp().encode())

    def take_place(self, session_id: str) -> None:
        if session_id not in self.places and len(self.places) >= self.policy.max_sessions:
            message = f"The limit of {self.policy.max_sessions} running sessions is reached."
            raise HostError("too_many_sessions", message)
        self.places.add(session_id)
