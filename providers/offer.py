"""What an agent lets the user choose, and what it can be sent."""

from collections.abc import Sequence

import msgspec

from providers.errors import ProviderError
from providers.events import Mode


class Model(msgspec.Struct, frozen=True):
    id: str
    name: str


class Command(msgspec.Struct, frozen=True):
    """A slash command or skill. Sending `/name arguments` as a message runs it."""

    name: str
    description: str = ""


class Choices(msgspec.Struct, frozen=True):
    """A model, reasoning effort and mode. `None` leaves one as it is."""

    model: str | None = None
    effort: str | None = None
    mode: Mode | None = None

    def updated(self, newer: Choices) -> Choices:
        return Choices(
            newer.model or self.model, newer.effort or self.effort, newer.mode or self.mode
        )

    def following_effort(self, reported: str | None) -> Choices:
        """A chosen effort gives way to the agent's, as when another model does not have it."""
        return Choices(self.model, self.effort and reported, self.mode)


class Offer(msgspec.Struct):
    models: list[Model] = []
    efforts: list[str] = []
    modes: list[Mode] = []
    commands: list[Command] = []

    def check(self, choices: Choices) -> None:
        """Only the agent can judge a model, or an effort for a model that it is not yet using."""
        if choices.mode and choices.mode not in self.modes:
            raise not_offered("mode", choices.mode, self.modes)
        if choices.effort and not choices.model and choices.effort not in self.efforts:
            raise not_offered("effort", choices.effort, self.efforts)


def not_offered(param: str, value: str, offered: Sequence[str]) -> ProviderError:
    return ProviderError(
        "invalid_request",
        f"This agent does not offer the {param} `{value}`.",
        hint=f"Choose one of: {', '.join(offered)}." if offered else f"Leave out `{param}`.",
        param=param,
    )


class Image(msgspec.Struct, frozen=True):
    """`data` is base64 in JSON."""

    mime_type: str
    data: bytes


class Prompt(msgspec.Struct, frozen=True):
    text: str
    images: list[Image] = []


class Conversation(msgspec.Struct, frozen=True):
    """A conversation in an agent's own history."""

    conversation_id: str
    cwd: str
    title: str
    updated_at: str | None
