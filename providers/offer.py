"""What an agent lets the user choose, and what it can be sent."""

import msgspec

from providers.events import Mode


class Model(msgspec.Struct, frozen=True):
    id: str
    name: str


class Command(msgspec.Struct, frozen=True):
    """A slash command or skill. Sending `/name arguments` as a message runs it."""

    name: str
    description: str = ""


class Offer(msgspec.Struct):
    models: list[Model] = []
    efforts: list[str] = []
    modes: list[Mode] = []
    commands: list[Command] = []


class Choices(msgspec.Struct, frozen=True):
    """A model, reasoning effort and mode. `None` leaves one as it is."""

    model: str | None = None
    effort: str | None = None
    mode: Mode | None = None

    def updated(self, newer: "Choices") -> "Choices":
        return Choices(
            newer.model or self.model, newer.effort or self.effort, newer.mode or self.mode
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
