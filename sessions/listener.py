"""What an agent says, on its way into its session."""

from providers.agent import Agent
from providers.asks import Ask
from providers.errors import ProviderError
from providers.events import AgentEvent, is_output
from providers.offer import Choices
from sessions.offers import remember_offer
lazy from sessions.session import Session


class SessionListener:
    def __init__(self, session: Session, agent: Agent) -> None:
        self._session = session
        self._agent = agent
        self._journal = session.services.journal
        self._mode_label = agent.mode_label

    def output(self, events: list[AgentEvent]) -> None:
        turn = self._session.turn
        if turn and not turn.has_output and any(map(is_output, events)):
            self._mark_output()
        self._session.timeline.add(*events)

    def _mark_output(self) -> None:
        session = self._session
        if session.turn is not None and session.record.turn is not None:
            session.turn.has_output = True
        if not session.record.answered:
            session.record.answered = True
            session.timeline.touch()

    def asked(self, ask: Ask) -> None:
        session = self._session
        self._mark_output()
        if session.record.info.auth_state == "auth_required":  # The model is answering after all.
            session.lifecycle.report_login("authenticated")
        session.asks.add(ask)
        if session.turn is not None and session.turn.interrupted:
            session.asks.expire(ask.id)
        session.settle()

    def withdrawn(self, ask_id: str) -> None:
        self._session.asks.expire(ask_id)
        self._session.settle()

    def retrying(self, error: ProviderError) -> None:
        self._session.notify("retry", f"{error.message} The agent is trying again.")
        if self._session.turn is not None:
            self._session.turn.retrying(error)

    def changed(self) -> None:
        session, agent, now = self._session, self._agent, self._agent.choices
        record, info = session.record, session.record.info
        remember_offer(session.services, agent)
        if (now.mode, agent.mode_label) != (info.mode, self._mode_label):
            self._mode_label = agent.mode_label
            session.notify("mode", f"The mode is now {now.mode or agent.mode_label}.")
        if agent.conversation_id not in (None, info.provider_session_id):
            info.provider_session_id = agent.conversation_id
            session.timeline.touch()
        reported = (now.model, now.effort, now.mode, agent.auth_state)
        if reported != (info.model, info.effort, info.mode, info.auth_state):
            # What changes under a running session, as by /model, is to survive a restart too.
            model = now.model if now.model != info.model else None
            chosen = record.chosen.updated(Choices(model, None, now.mode))
            record.chosen = chosen.following_effort(now.effort)
            info.model, info.effort, info.mode, info.auth_state = reported
            session.timeline.touch()

    async def wait_for_room(self) -> None:
        if self._journal.blocked:
            await self._journal.stored()
