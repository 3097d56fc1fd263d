"""One message's turn: from getting an agent to exactly one `turn_end`."""

import uuid
from urllib.parse import urlsplit

import trio

from logs.clock import timestamp
from providers.agent import Agent
from providers.errors import ProviderError
from providers.events import Mode
from providers.offer import Prompt
from sessions.events import Error, State, TurnEnd, TurnStatus
from sessions.faults import FAULTS, ErrorBody, HostError
from sessions.jobs import as_host_error
from sessions.records import Trace, TraceAttempt
lazy from sessions.session import Session

INTERRUPT_GRACE = 5  # Then the agent's process is ended, which leaves the session resumable.


class Turn:
    def __init__(self, session: Session, message_id: str) -> None:
        self.message_id = message_id
        self.agent: Agent | None = None  # While it has the prompt.
        self.mode: Mode | None = None  # The agent's, when it got the prompt.
        self.interrupted = False
        self.has_output = False
        self.status: TurnStatus | None = None
        self.ended = trio.Event()
        self._session = session
        self._scope = trio.CancelScope()
        self._prompting = trio.CancelScope()
        self._given_up: ProviderError | None = None
        self._tried: list[TraceAttempt] = []

    def interrupt(self, grace: float = INTERRUPT_GRACE) -> None:
        self.interrupted = True
        if self.agent is not None:
            self.agent.interrupt()
        if self.agent is not None and grace:
            self._scope.deadline = min(self._scope.deadline, trio.current_time() + grace)
        else:
            self._scope.cancel()

    def retrying(self, error: ProviderError) -> None:
        """Left alone, an agent can retry for minutes while another candidate could answer."""
        if self._may_fall_back(error.code):
            self._given_up = error
            self._prompting.cancel()

    def _may_fall_back(self, code: str) -> bool:
        untouched = not (self.has_output or self.interrupted)
        return untouched and FAULTS[code].retryable and bool(self._session.record.fallbacks)

    async def run(self) -> None:
        status: TurnStatus = "interrupted"
        failure = None
        try:
            with self._scope:
                await self._get_agent()
                self._open()
                await self._session.services.journal.stored()  # Or a crash could resend it.
                if await self._converse(self._session.inbox.read(self.message_id)):
                    status = "completed"
        except Exception as error:
            if not self.interrupted:
                status, failure = "failed", as_host_error(error).body
        runtime = self._session.lifecycle.runtime
        if runtime and (self.agent is not None or not runtime.agent.wire.open):
            await self._session.lifecycle.retire()  # It is dead, or is still busy with the turn.
        self._end(status, failure)

    async def _get_agent(self) -> None:
        try:
            await self._session.lifecycle.ensure_running()
        except HostError as failure:
            code = failure.body.code  # The host's own limits would stop any candidate.
            if not (code.startswith("provider_") and self._may_fall_back(code)):
                raise
            info = self._session.record.info
            self._tried.append(
                TraceAttempt(provider=info.provider, model=info.model, error=failure.body)
            )
            await self._fall_back(failure.body)

    async def _converse(self, prompt: Prompt) -> bool:
        session = self._session
        while True:
            try:
                return await self._prompt(prompt)
            except HostError as failure:
                self._tried[-1].error = body = failure.body
                if not self._may_fall_back(body.code):
                    raise
                await session.lifecycle.retire()
                if self.has_output:  # A retry got through while the agent was being ended.
                    raise
            await self._fall_back(body)

    async def _fall_back(self, failure: ErrorBody) -> None:
        session = self._session
        following = session.record.fallbacks[0].provider
        text = f"{failure.provider} failed: {failure.message} Trying {following}."
        session.notify("fallback", text)
        await session.lifecycle.fall_back(self._tried)

    async def _prompt(self, prompt: Prompt) -> bool:
        runtime, info = self._session.lifecycle.runtime, self._session.record.info
        if not self._tried or self._tried[-1].error:
            self._tried.append(TraceAttempt(provider=info.provider, model=info.model))
        if runtime is None:
            raise HostError("provider_exited", "The agent ended as the turn began.")
        await trio.lowlevel.checkpoint_if_cancelled()
        self.agent = agent = runtime.agent
        self.mode = agent.choices.mode
        self._prompting, self._given_up = trio.CancelScope(), None
        try:
            with self._prompting:
                completed = await agent.prompt(prompt)
                self.agent = None
                return completed
            assert self._given_up is not None
            agent.interrupt()
            agent.wire.hang_up()
            raise self._given_up
        except ProviderError as error:
            self.agent = None
            error.redact(self._session.services.site.redact)
            if agent.wire.failure is None:  # Otherwise the end of its process is what gets logged.
                runtime.log_failure(error)
            endpoint = _hostname(agent.provider.endpoint(info.cwd))
            raise HostError.from_provider(error, info.provider, endpoint=endpoint) from None

    def _open(self) -> None:
        session, record = self._session, self._session.record
        if record.turn is None:
            record.info.queued.remove(self.message_id)
            session.inbox.claimed = None
            record.turn, record.info.state = self.message_id, "working"
            session.timeline.touch(State("working", self.message_id))

    def _end(self, status: TurnStatus, failure: ErrorBody | None) -> None:
        self._open()  # Even a turn that never got an agent has a beginning.
        session, record = self._session, self._session.record
        if status != "completed":
            session.asks.expire()
        trace_id = self._trace(failure) if failure or len(self._tried) > 1 else None
        if failure is not None:
            session.timeline.add(Error(failure))
        record.turn, record.fallbacks = None, []
        record.answered |= status == "completed"
        session.timeline.touch(TurnEnd(self.message_id, status, trace_id))
        death, session.lifecycle.death = session.lifecycle.death, None
        if death is not None and failure is None:  # It came just after the turn's own end.
            session.timeline.add(Error(death))
        if status == "completed" and record.info.auth_state == "auth_required":
            session.lifecycle.report_login("authenticated")
        elif failure and failure.code == "provider_authentication_failed":
            session.lifecycle.report_login("auth_required")
        # An interrupt held the queue when it came. What was sent since then goes ahead.
        if status != "completed" and not self.interrupted:
            session.inbox.hold()
        self.status, self.agent = status, None

    def _trace(self, failure: ErrorBody | None) -> str:
        info, trace_id = self._session.record.info, str(uuid.uuid4())
        if failure is not None:
            if not self._tried and failure.trace_id:  # The resume failed, and has its own.
                return failure.trace_id
            failure.trace_id, failure.alias = trace_id, info.alias
            failure.provider = failure.provider or info.provider
            if not failure.retryable:
                failure.fallback = "stopped_non_retryable"
            else:
                failure.fallback = "stopped_after_output" if self.has_output else "exhausted"
        self._session.services.store.traces.save(
            Trace(
                trace_id=trace_id,
                kind="turn",
                time=timestamp(),
                session_id=info.session_id,
                alias=info.alias,
                attempts=self._tried,
                diagnostic=failure,
            )
        )
        return trace_id


def _hostname(url: str | None) -> str | None:
    try:
        return urlsplit(url).hostname if url else None
    except ValueError:
        return None
