"""A session, and everything that a user can do with it. HTTP, Matrix and the CLI all end here."""

import uuid
from collections.abc import Awaitable, Callable

import msgspec
import trio

from providers.agent import Agent
from providers.asks import Answers
from providers.errors import ProviderError
from providers.events import Approval, Decision, Notice, Question
from providers.offer import Choices, Offer, Prompt
from sessions import images
from sessions.asks import Asks
from sessions.choices import choose
from sessions.events import SessionState, State, TurnEnd
from sessions.faults import HostError, invalid
from sessions.folders import check_folder
from sessions.inbox import Inbox
from sessions.jobs import Job
from sessions.journal import Timeline
from sessions.lifecycle import Lifecycle
from sessions.listener import SessionListener
from sessions.records import SessionInfo, StartResult
from sessions.services import Services
from sessions.store.history import SessionRecord
from sessions.turn import Turn


class Session:
    """In memory only while a task or a caller holds it; the store has the rest."""

    def __init__(self, services: Services, timeline: Timeline) -> None:
        self.id = timeline.session_id
        self.services = services
        self.timeline = timeline
        self.inbox = Inbox(timeline, services.store)
        self.asks = Asks(timeline, services.store)
        self.lifecycle = Lifecycle(self)
        self.turn: Turn | None = None
        self.leaving = False  # Set by a delete or a shutdown: no new process, no new message.
        self._starts: set[Job[None]] = set()
        self._steering = trio.StrictFIFOLock()

    @property
    def record(self) -> SessionRecord:
        return self.timeline.record

    @property
    def busy(self) -> bool:
        return self.turn is not None or self.asks.blocking or self.lifecycle.lock.locked()

    def info(self) -> SessionInfo:
        return self.timeline.snapshot()

    def result(self) -> StartResult:
        stored = bool(self.timeline.key)
        return StartResult(
            **msgspec.structs.asdict(self.info()),
            attempt_id=self.record.attempt_id,
            stages=[*self.record.stages],
            history_written=stored,
            chat_shell_ready=stored and not self.timeline.closed,
            provider_ready=self.lifecycle.running,
            routec_matrix_binding_ready=self.record.room_proved,
            routec_matrix_binding_materialized_before_session_start_response=(
                stored and bool(self.record.info.room.id)
            ),
        )

    def pending(self) -> list[Approval | Question]:
        return self.asks.events

    def unfinished(self) -> list[bytes]:
        """The stored events of the open approvals and questions, and of undelivered messages."""
        store, key, info = self.services.store, self.timeline.key, self.record.info
        seqs = [self.inbox.seq_of(message_id) for message_id in info.queued + info.held]
        seqs += (event.seq for event in self.pending())
        return [*filter(None, (store.event(key, seq) for seq in sorted(filter(None, seqs))))]

    def notify(self, kind: str, text: str) -> None:
        self.timeline.add(Notice(kind, text))

    def listener(self, agent: Agent) -> SessionListener:
        return SessionListener(self, agent)

    def settle(self) -> None:
        """The state is never set, but follows from the facts. Call this when one has changed."""
        lifecycle, info = self.lifecycle, self.record.info
        state: SessionState
        if self.record.turn is not None:
            state = "waiting" if self.asks.blocking else "working"
        elif lifecycle.starting:
            state = "starting"
        elif self.turn is not None or (lifecycle.runtime and not lifecycle.running):
            return  # A turn is about to open, or the process about to be gone.
        elif lifecycle.running:
            state = "waiting" if self.asks.blocking else "idle"
        else:
            state = lifecycle.rest
        if state != info.state:
            info.state = state
            self.timeline.touch(State(state))

    # Talking

    async def send(
        self, prompt: Prompt, message_id: str | None = None, steer: bool = False
    ) -> tuple[str, int]:
        """Returns the message's id and the seq of its event, once it is safe on disk."""
        seq = self.inbox.seq_of(message_id) if message_id else None
        message_id = message_id or str(uuid.uuid4())
        if seq is None:
            seq = self._accept(message_id, prompt, steer)
        await self.services.store.database.sync()
        return message_id, seq

    def _accept(self, message_id: str, prompt: Prompt, steer: bool) -> int:
        if not (prompt.text.strip() or prompt.images):
            raise invalid("text", "The message is empty.")
        self._refuse_if_leaving()
        prompt, turn = Prompt(prompt.text, images.checked(prompt.images)), self.turn
        into = turn if steer and turn and turn.agent and not turn.interrupted else None
        with self.timeline.atomically():
            seq = self.inbox.accept(message_id, prompt, steering=into is not None)
        self.asks.overtaken()
        if into is not None:
            Job(self.services.nursery, lambda: self._steer(into, message_id, prompt))
        self._advance()
        return seq

    async def _steer(self, turn: Turn, message_id: str, prompt: Prompt) -> None:
        turn.has_output = True  # Another candidate would not get this message.
        async with self._steering:
            taken = False
            if (agent := turn.agent) and agent.wire.open and not turn.interrupted:
                try:
                    taken = await agent.steer(prompt)
                except ProviderError:
                    taken = not agent.wire.open  # It may have arrived, so it is never sent again.
        go_on = not turn.interrupted and turn.status in (None, "completed")
        self.inbox.move([message_id], "steered" if taken else "queued" if go_on else "held")
        self._advance()

    def _advance(self) -> None:
        """Give the next queued message its turn, if it can have one."""
        if self.turn is None and self.record.info.queued and not self.leaving:
            self.inbox.claimed = self.record.info.queued[0]
            self.turn = turn = Turn(self, self.inbox.claimed)
            Job(self.services.nursery, lambda: self._take_turn(turn))
        self.settle()

    async def _take_turn(self, turn: Turn) -> None:
        try:
            await turn.run()
        finally:
            self.turn = None
            turn.ended.set()
        self.lifecycle.last_active = trio.current_time()
        self.services.store.search.schedule(self.timeline.key)
        self._advance()

    async def interrupt(self) -> None:
        if self.turn is not None:
            self.turn.interrupt()
        self.inbox.hold()
        self.asks.expire()
        self.settle()
        self.services.journal.try_flush()

    async def approve(
        self, approval_id: str, option_id: str | None, decision: Decision | None
    ) -> None:
        self.asks.approve(approval_id, option_id, decision)
        self.settle()

    async def answer(self, question_id: str, answers: Answers) -> None:
        text = self.asks.answer(question_id, answers)
        self.settle()
        if text:
            await self.send(Prompt(text), steer=True)

    async def release(self, message_id: str | None = None) -> None:
        self._refuse_if_leaving()
        with self.timeline.atomically():
            self.inbox.release(message_id)
        self._advance()

    async def withdraw(self, message_id: str | None = None) -> None:
        with self.timeline.atomically():
            self.inbox.withdraw(message_id)

    # Settings

    async def offer(self) -> Offer:
        if (runtime := self.lifecycle.runtime) is None:
            return self.services.provider(self.record.info.provider).offer
        await runtime.agent.refresh_offer()
        return runtime.agent.offer

    async def update(self, name: str | None, choices: Choices) -> None:
        if choices != Choices():
            await Job(self.services.nursery, lambda: choose(self, choices)).result()
        if name is not None:
            with self.timeline.atomically():
                self.record.info.name = name
                self.timeline.touch()
        await self.services.store.database.sync()

    # The process

    async def resume(self) -> StartResult:
        return await self._start(self.lifecycle.ensure_running)

    async def restart(self, fresh: bool = False) -> StartResult:
        check_folder(self.record.info.cwd)  # Before ending a process that could not be replaced.
        self.services.check_storage()

        async def relaunch() -> None:
            turn = self._cut_short()
            async with self.lifecycle.lock:
                if turn is not None:
                    await turn.ended.wait()
                await self.lifecycle.relaunch("restart", fresh)

        return await self._start(relaunch)

    async def _start(self, work: Callable[[], Awaitable[None]]) -> StartResult:
        """The work outlives its caller, but not a stop."""
        self._refuse_if_leaving()
        self._starts = {job for job in self._starts if not job.done.is_set()}
        self._starts.add(job := Job(self.services.nursery, work))
        await job.result()
        result = self.result()
        await self.services.store.database.sync()
        return result

    async def stop(self) -> None:
        """Returns once the processes are gone. Cannot be cancelled."""
        for job in self._starts:
            job.cancel()
        turn = self._cut_short()
        with trio.CancelScope(shield=True):
            if self.lifecycle.runtime is not None:  # The lock's holder may be waiting for it.
                self.lifecycle.runtime.agent.wire.hang_up()
            async with self.lifecycle.lock:
                if turn is not None:
                    await turn.ended.wait()
                await self.lifecycle.retire()
                self.lifecycle.rest = "stopped"
                self.settle()
        self.services.journal.try_flush()

    def _cut_short(self) -> Turn | None:
        self.inbox.hold()
        if self.turn is not None:
            self.turn.interrupt(grace=0)
        self.asks.expire()
        return self.turn

    def _refuse_if_leaving(self) -> None:
        if self.leaving:
            raise HostError("conflict", "The session is being deleted, or the host is stopping.")

    def recover(self) -> None:
        """Settle what a host that died left open. Nothing is sent to any agent."""
        record = self.record
        self.asks.expire()
        self.inbox.move([*record.steering], "steered")
        if record.turn is not None:
            self.timeline.touch(TurnEnd(record.turn, "interrupted"))
            record.turn, record.fallbacks = None, []
        self.inbox.hold()
        self.lifecycle.rest = "stopped"
        self.settle()
