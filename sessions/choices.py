"""Changing a session's model, effort and mode, so that the change survives a restart."""

from typing import TYPE_CHECKING

from providers.errors import ProviderError
from providers.offer import Choices
from providers.stages import Stages
from sessions.faults import HostError

if TYPE_CHECKING:
    from sessions.session import Session


async def choose(session: "Session", choices: Choices) -> None:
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
