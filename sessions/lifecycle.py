"""A session's process: at most one at a time, watched for as long as it lives."""

import math

import trio

from providers.agent import Opening
from providers.events import AuthState, Notice
from providers.offer import Choices
from sessions import pipeline
from sessions.attempt import Attempt, Kind
from sessions.events import Error, SessionState
from sessions.faults import ErrorBody, HostError
from sessions.folders import check_folder
from sessions.jobs import Job
from sessions.offers import remember_offer
from sessions.pipeline import Runtime
from sessions.records import Candidate, TraceAttempt
lazy from sessions.session import Session


class Lifecycle:
    """Whoever starts a process, or needs none to be started meanwhile, holds `lock`."""

    def __init__(self, session: Session) -> None:
        self.lock = trio.StrictFIFOLock()
        self.runtime: Runtime | None = None
        self.starting = False
        self.death: ErrorBody | None = None  # Of the process, left for the open turn to report.
        # The state while there is no process.
        self.rest: SessionState = "failed" if session.record.info.state == "failed" else "stopped"
        self.last_active = trio.current_time()
        self._session = session
        self._services = session.services

    @property
    def running(self) -> bool:
        return self.runtime is not None and self.runtime.agent.wire.open

    async def ensure_running(self) -> None:
        async with self.lock:
            if not self.running:
                await self.relaunch("resume")

    async def relaunch(self, kind: Kind, fresh: bool = False) -> None:
        """Give the session a new process, with its context unless `fresh`."""
        session, services = self._session, self._services
        await self.retire()
        services.take_place(session.id)  # A refusal is no failure of this session's.
        try:
            info = session.record.info
            check_folder(info.cwd)
            attempt = Attempt(services, kind, info)
            self.starting = True
            session.settle()
            with attempt.logged():
                await self._relaunch(attempt, fresh)
        except Exception:
            self.rest = "failed"
            session.inbox.hold()
            raise
        finally:
            self._started()

    async def _relaunch(self, attempt: Attempt, fresh: bool) -> None:
        session, services, record = self._session, self._services, self._session.record
        info = record.info
        opening = Opening(
            info.cwd,
            record.chosen,
            record.mode_required,
            conversation_id=None if fresh else info.provider_session_id,
            dispensable=not record.answered,
            effort_required=False,
        )
        runtime = await pipeline.bring_up(services, attempt, [Candidate(info.provider)], opening)
        room = stored_room = info.room
        proved = False
        try:
            try:
                room = await pipeline.bind(services, attempt, info.session_id, info.name, room)
                proved = True
            except HostError as error:  # The session still has the room that was stored.
                runtime.agent.notice(
                    "room", f"The room is not ready: {error.body.provider_message}"
                )
            with attempt.stages.step("history"), session.timeline.atomically():
                session.record.info.room, session.record.room_proved = room, proved
                if fresh:
                    session.record.answered = False
                    text = "The agent was started afresh. It knows nothing of the messages above."
                    session.timeline.add(Notice("context", text))
                self.record_start(runtime)
        except BaseException as error:
            await runtime.agent.abandon(error)
            if room != stored_room:
                with trio.CancelScope(shield=True):
                    await services.rooms.release(room)
            raise
        self.adopt(runtime)

    async def fall_back(self, tried: list[TraceAttempt]) -> None:
        """Start the next candidates in place of the one whose first turn failed."""
        session, services = self._session, self._services
        async with self.lock:
            await self.retire()
            record = session.record
            attempt = Attempt(services, "restart", record.info)
            attempt.provider = services.provider(record.fallbacks[0].provider)
            opening = Opening(
                record.info.cwd, Choices(mode=record.chosen.mode), record.mode_required
            )
            services.places.add(record.info.session_id)
            try:
                with attempt.logged():
                    runtime = await pipeline.bring_up(services, attempt, record.fallbacks, opening)
                    session.record.fallbacks = runtime.fallbacks
                    self.record_start(runtime)
                    self.adopt(runtime)
            except Exception:
                self.rest = "failed"
                raise
            finally:
                tried += attempt.tried
                self._started()

    def _started(self) -> None:
        self.starting = False
        if self.runtime is None:
            self._services.places.discard(self._session.id)
        self._session.settle()

    def record_start(self, runtime: Runtime) -> None:
        agent, record = runtime.agent, self._session.record
        if not agent.wire.open:  # It died while its room was being made.
            runtime.log_failure(error := agent.wire.error())
            raise HostError.from_provider(error, agent.provider.name, fallback="exhausted")
        info, choices = record.info, agent.choices
        info.provider, info.provider_session_id = agent.provider.name, agent.conversation_id
        info.model, info.effort, info.mode = choices.model, choices.effort, choices.mode
        info.auth_state = agent.auth_state
        record.chosen = runtime.choices
        if record.chosen.effort not in agent.offer.efforts:
            record.chosen = record.chosen.following_effort(choices.effort)
        record.attempt_id, record.stages = runtime.attempt.id, runtime.attempt.stages.timings
        self._session.timeline.touch()

    def adopt(self, runtime: Runtime) -> None:
        """The start is in the history, and from here on the process is this session's."""
        runtime.attempt.known["history_written"] = True
        self.runtime, self.rest, self.death = runtime, "stopped", None
        self.last_active = trio.current_time()
        remember_offer(self._services, runtime.agent)
        runtime.agent.listen(self._session.listener(runtime.agent))
        Job(self._services.nursery, lambda: self._supervise(runtime))
        self._services.standby.refill(runtime.agent.provider)

    def report_login(self, state: AuthState) -> None:
        if self.runtime is not None:
            self.runtime.agent.auth_state = state
            self.runtime.agent.changed()

    async def retire(self) -> None:
        """End the process, or settle what its death leaves. Cannot be cancelled."""
        if (runtime := self.runtime) is None:
            return
        session, wire = self._session, runtime.agent.wire
        await wire.close()
        if self.runtime is not runtime:  # Someone else got here first.
            return
        self.runtime, self.rest = None, "failed" if wire.failure else "stopped"
        self._services.places.discard(session.id)
        session.asks.expire()
        if wire.failure is not None:
            runtime.log_failure(error := wire.error())
            death = HostError.from_provider(error, runtime.agent.provider.name).body
            if session.record.turn is None:
                session.timeline.add(Error(death))
            else:
                self.death = death
        session.settle()

    async def _supervise(self, runtime: Runtime) -> None:
        wire, timeout = runtime.agent.wire, self._services.policy.idle_timeout or math.inf

        def idle_until() -> float:
            return max(self.last_active, wire.last_heard) + timeout

        while wire.open:
            with trio.move_on_at(idle_until()):
                await wire.ended.wait()
            if wire.open and trio.current_time() >= idle_until():
                await self._stop_if_idle(runtime)
        if self.runtime is runtime:
            await self.retire()

    async def _stop_if_idle(self, runtime: Runtime) -> None:
        checked = self.last_active = trio.current_time()
        session, agent = self._session, runtime.agent
        would_forget = session.record.answered and not agent.can_resume
        if would_forget or session.busy or await agent.has_background_work():
            return
        # Anything may have happened during that look.
        if self.runtime is runtime and self.last_active == checked and not session.busy:
            text = "Stopped after being idle. The next message resumes the session."
            session.timeline.add(Notice("idle", text))
            await self.retire()
