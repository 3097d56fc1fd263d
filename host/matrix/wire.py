"""The parts of the client-server API's JSON that the host reads."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

# The host's own keys in an event's content.
MADE_BY = "org.oysterun.host"  # On a room's creation: the id of the host that made it.
TRANSACTION = "org.oysterun.transaction"  # On every message that a host sends.
REQUEST = "org.oysterun.request"  # On one that ends in an approval or a question: its id.

Content = dict[str, Any]


class RoomEvent(Struct):
    type: str
    sender: str
    event_id: str
    content: Content
    origin_server_ts: int = 0
    state_key: str | None = None


class Timeline(Struct):
    events: list[Raw] = []
    limited: bool = False
    prev_batch: str | None = None


class RoomUpdate(Struct):
    timeline: Timeline = field(default_factory=Timeline)


class RoomUpdates(Struct):
    join: dict[str, RoomUpdate] = {}
    leave: dict[str, RoomUpdate] = {}


class Sync(Struct):
    next_batch: str
    rooms: RoomUpdates = field(default_factory=RoomUpdates)


class Page(Struct):
    chunk: list[Raw]
    end: str | None = None


class Refusal(Struct):
    errcode: str
    error: str = ""
    retry_after_ms: float | None = None


class User(Struct):
    user_id: str


class Login(User):
    access_token: str


class Location(Struct):
    base_url: str


class Discovery(Struct):
    homeserver: Location = field(name="m.homeserver")


class Created(Struct):
    room_id: str


class Sent(Struct):
    event_id: str


class Reference(Struct):
    event_id: str | None = None


class Relation(Reference):
    rel_type: str | None = None
    key: str = ""
    is_falling_back: bool = False
    in_reply_to: Reference = field(default_factory=Reference, name="m.in_reply_to")


class MediaInfo(Struct):
    mimetype: str | None = None


class Message(Struct):
    """The content of a message or a reaction."""

    msgtype: str = ""
    body: str = ""
    filename: str | None = None
    url: str | None = None
    info: MediaInfo | None = None
    relation: Relation = field(default_factory=Relation, name="m.relates_to")

    @property
    def target(self) -> str | None:
        """The event that this reacts or replies to. In a thread, that is the thread's root."""
        relation = self.relation
        if relation.in_reply_to.event_id and not relation.is_falling_back:
            return relation.in_reply_to.event_id
        return relation.event_id

    @property
    def text(self) -> str:
        """The body, less the quotation that older clients put before a reply."""
        if not (self.relation.in_reply_to.event_id and self.body.startswith(("> <", "> * <"))):
            return self.body
        lines = self.body.split("\n")
        quoted = next((n for n, line in enumerate(lines) if not line.startswith(">")), len(lines))
        return "\n".join(lines[quoted:]).lstrip("\n")

    @property
    def image_type(self) -> str | None:
        """Clients can also send an image as a file, which spares it their compression."""
        label = (self.info and self.info.mimetype) or ""
        as_file = self.msgtype == "m.file" and label.startswith("image/")
        return label if self.msgtype == "m.image" or as_file else None

    @property
    def caption(self) -> str:
        return self.text if self.filename not in (None, self.body) else ""


def readable(events: Iterable[Raw]) -> Iterator[RoomEvent]:
    """One by one, so that a malformed event costs none of its neighbours."""
    for raw in events:
        with suppress(msgspec.DecodeError, UnicodeError):
            yield msgspec.json.decode(raw, type=RoomEvent)
