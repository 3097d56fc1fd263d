"""All the sessions of one host."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from weakref import WeakValueDictionary

import msgspec
import trio

from logs.startup import HostLog
from providers.errors import ProviderError
from providers.launcher import open_launcher
from providers.offer import Conversation
from providers.provider import Provider, Site
from providers.standby import Standby
from sessions.creation import create
from sessions.faults import HostError
from sessions.jobs import Job
from sessions.journal import Journal, Timeline
from sessions.offers import recall_offers
from sessions.records import ProviderInfo, SessionDeleted, SessionInfo, StartRequest, StartResult
from sessions.rooms import Rooms
from sessions.services import Policy, Services
from sessions.session import Session
from sessions.store.events import last_seq
from sessions.store.history import SessionRecord
from sessions.store.store import Store


class Sessions:
    def __init__(self, services: Services) -> None:
        self.store, self.providers = services.store, services.providers
        self.observers, self.listeners = services.journal.observers, services.journal.listeners
        self._services = services
        self._loaded = WeakValueDictionary[str, Session]()
        self._starts: dict[object, Job[Session]] = {}  # By request id, where there is one.

    def get(self, session_id: str) -> Session:
        session = self._loaded.get(session_id)
        if session is None or not session.timeline.key or session.timeline.closed:
            session = self._load(*self.store.record(session_id))
        return session

    def _load(self, key: int, record: SessionRecord) -> Session:
        seq = last_seq(self.store.database, key)
        session = Session(self._services, Timeline(self._services.journal, record, key, seq))
        self._register(session)
        return session

    def _register(self, session: Session) -> None:
        self._loaded[session.id] = session
        session.timeline.owner = session

    def in_room(self, room_id: str) -> Session | None:
        session_id = self.store.id_for_room(room_id)
        return self.get(session_id) if session_id else None

    def running(self) -> list[SessionInfo]:
        return [record.info for record in self.store.running().values()]

    async def history(
        self,
        limit: int = 100,
        before: str | None = None,
        words: str | None = None,
        ref: str | None = None,
        running: bool = False,
    ) -> list[tuple[SessionInfo, str]]:
        """Newest first, each with the text around a match for `words`."""
        if words:
            await self.store.search.catch_up()
        found = await trio.to_thread.run_sync(
            self.store.history, limit, before, words, ref, running
        )
        return [(record.info, snippet) for record, snippet in found]

    async def start(self, request: StartRequest) -> StartResult:
        """Without a `request_id` to come back with, a caller that leaves takes the start along."""
        key = request.request_id or object()
        job = self._starts.get(key)
        if job is None:
            if request.request_id and (session_id := self.store.id_for_request(request.request_id)):
                return self.get(session_id).result()
            job = self._starts[key] = Job(
                self._services.nursery, lambda: self._create(key, request)
            )
        try:
            return (await job.result()).result()
        finally:
            if request.request_id is None:
                job.cancel()

    async def _create(self, key: object, request: StartRequest) -> Session:
        try:
            return await create(self._services, request, self._register)
        finally:
            del self._starts[key]

    async def cancel(self, request_id: str) -> None:
        """Returns once nothing of that start is left."""
        job = self._starts.get(request_id)
        if job is not None:
            await job.abort()
        if self.store.id_for_request(request_id):
            raise HostError("conflict", "That session has already started.", param="request_id")
        if job is None:
            raise HostError("not_found", "No such start is under way.", param="request_id")

    async def delete(self, session_id: str) -> None:
        await Job(self._services.nursery, lambda: self._delete(session_id)).result()

    async def _delete(self, session_id: str) -> None:
        key, session = self.store.key(session_id), None
        with suppress(HostError):  # A damaged row can still be deleted.
            session = self.get(session_id)
        if session is None:
            self.store.eraser.forget(key)
        else:
            session.leaving = True
            try:
                await session.stop()
                self.store.eraser.forget(key)
            finally:
                session.leaving = False
            session.timeline.close()
            session.leaving = True
            await self._services.rooms.release(session.record.info.room)
        self._services.journal.announce(SessionDeleted(session_id))
        await self.store.eraser.erase(key)

    def describe(self, provider: Provider) -> ProviderInfo:
        problem = None
        try:
            provider.resolve()
        except ProviderError as error:
            problem = self._services.site.redact.message(error.message)
        return ProviderInfo(
            **msgspec.structs.asdict(provider.offer),
            name=provider.name,
            kind=provider.kind,
            available=problem is None,
            problem=problem,
            auth_state=provider.auth_state,
            login=provider.login_kind(),
        )

    async def conversations(self, name: str) -> list[Conversation]:
        """Those in the agent's own history that are not already sessions here."""
        try:
            listed = await self._services.provider(name).conversations(self._services.launcher)
        except ProviderError as error:
            error.redact(self._services.site.redact)
            raise HostError.from_provider(error, name) from None
        ours = await trio.to_thread.run_sync(self.store.conversation_ids)
        return [found for found in listed if found.conversation_id not in ours]

    async def check_storage(self) -> None:
        self._services.check_storage()

    def recover(self) -> None:
        for key, record in self.store.running().items():
            self._load(key, record).recover()
        self._services.journal.try_flush()
        recall_offers(self._services)

    async def stop_all(self) -> None:
        async with trio.open_nursery() as nursery:
            for job in self._starts.values():
                nursery.start_soon(job.abort)
        async with trio.open_nursery() as nursery:
            for session in [*self._loaded.values()]:
                session.leaving = True
                if session.timeline.key and (session.record.running or session.busy):
                    nursery.start_soon(session.stop)


@asynccontextmanager
async def open_sessions(
    policy: Policy,
    site: Site,
    providers: dict[str, Provider],
    store: Store,
    rooms: Rooms,
    log: HostLog,
) -> AsyncIterator[Sessions]:
    """The caller holds the home's lock. When the block ends, every session has been stopped."""
    journal = Journal(store.database)
    async with open_launcher(site.home) as launcher, trio.open_nursery() as nursery:
        standby = Standby(launcher, policy.idle_timeout)
        sessions = Sessions(
            Services(
                policy, site, providers, store, journal, rooms, log, launcher, standby, nursery
            )
        )
        sessions.recover()
        nursery.start_soon(journal.keep_writing)
        nursery.start_soon(store.maintain, policy.trace_retention_days)
        yield sessions
        await sessions.stop_all()
        journal.try_flush()
        nursery.cancel_scope.cancel()
