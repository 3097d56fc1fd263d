"""What each provider last offered, so that a client can show it before a session has started."""

from contextlib import suppress

import msgspec

from providers.agent import Agent
from providers.offer import Offer
from sessions.faults import HostError
from sessions.services import Services

_OFFER = "offer:"


def remember_offer(services: Services, agent: Agent) -> None:
    provider = agent.provider
    if agent.auth_state != "unknown":
        provider.auth_state = agent.auth_state
    offer = msgspec.structs.replace(agent.offer, commands=[])  # Those belong to a folder.
    if offer != provider.offer:
        provider.offer = offer
        with suppress(HostError):
            services.store.put_value(_OFFER + provider.name, msgspec.json.encode(offer))


def recall_offers(services: Services) -> None:
    for name, provider in services.providers.items():
        with suppress(ValueError):
            stored = services.store.get_value(_OFFER + name) or b""
            provider.offer = msgspec.json.decode(stored, type=Offer)
