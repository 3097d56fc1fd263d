"""Changing a session's model, effort and mode, so that the change survives a restart."""

from providers.errors import ProviderError
from providers.offer import Choices
from providers.stages import Stages
from sessions.faults import HostError
lazy from sessions.session import Session

_WIDTH = {"plan": 0, "ask": 1, "accept_edits": 2, "full_access": 3}


async def choose(session: Session, choices: Choices) -> None:
    """When this returns, nothing more runs under a wider mode than the one chosen."""
    await _apply(session, choices)
    turn = session.turn
    if choices.mode and turn and turn.agent and turn.agent.turn_keeps_its_mode and turn.mode:
        if _WIDTH[choices.mode] < _WIDTH[turn.mode]:
            text = f"The turn was interrupted, as this agent would have kept `{turn.mode}` for it."
            session.notify("mode", text)
            await session.interrupt()
            await turn.ended.wait()
        elif choices.mode != turn.mode:
            session.notify("mode", "This agent takes the new mode from its next turn on.")


async def _apply(session: Session, choices: Choices) -> None:
    services, lifecycle = session.services, session.lifecycle
    async with lifecycle.lock:
        services.check_storage()  # On a full disk, refuse before the agent is changed.
        provider = services.provider(session.record.info.provider)
        agent = lifecycle.runtime.agent if lifecycle.runtime and lifecycle.running else None
        try:
            (agent or provider).offer.check(choices)
            if agent is not None:
                with Stages().waiting("the change", provider.settings.ready_timeout):
                    await agent.configure(choices)
        except ProviderError as error:
            error.redact(services.site.redact)
            error.stage = None
            raise HostError.from_provider(error, provider.name) from None
        finally:
            if agent is not None:
                agent.changed()
        with session.timeline.atomically():
            record, info = session.record, session.record.info
            record.chosen = record.chosen.updated(choices)
            record.mode_required |= choices.mode is not None
            if agent is None:
                shown = Choices(info.model, info.effort, info.mode).updated(choices)
                info.model, info.effort, info.mode = shown.model, shown.effort, shown.mode
            session.timeline.touch()
