"""What the session routes take and give. These types validate requests and make the schema."""

from typing import Annotated, Literal

import msgspec

from providers.events import Decision, Mode
from providers.offer import Conversation, Image
from sessions.events import SessionEvent
from sessions.faults import ErrorBody
from sessions.records import Alias, Name, ProviderInfo, SessionInfo, Trace, refuse_blank

Seq = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]


class Request(msgspec.Struct, forbid_unknown_fields=True):
    """A misspelled field is refused: ignoring it could silently give a wider mode."""


class Nothing(Request):
    pass


class SessionRef(Request):
    session_id: Name


class Restart(SessionRef):
    fresh: bool = False


class CancelStart(Request):
    request_id: Name


class Send(SessionRef):
    text: str
    images: Annotated[list[Image], msgspec.Meta(max_length=20)] = []
    message_id: Name | None = None
    steer: bool = False


class Accepted(msgspec.Struct):
    """`seq` is that of the message's `user_message` event: follow the stream from there."""

    message_id: str
    seq: int


class Approve(SessionRef):
    approval_id: Name
    option_id: str | None = None
    decision: Decision | None = None


class Answer(SessionRef):
    """`answers` maps each question's `id` to option labels or text. Empty, it skips."""

    question_id: Name
    answers: dict[str, list[str]]


class HeldMessages(SessionRef):
    message_id: Name | None = None


class Update(SessionRef):
    name: Name | None = None
    model: Name | None = None
    effort: Name | None = None
    mode: Mode | None = None

    def __post_init__(self) -> None:
        refuse_blank(self.name)


class ListSessions(Request):
    """`before` is the id of the last session of the previous page.

    `q` searches conversations and names. `ref` finds a session by id, name or id prefix.
    """

    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 100
    before: Name | None = None
    q: Annotated[str, msgspec.Meta(max_length=500)] | None = None
    ref: Name | None = None
    running: bool = False


class SessionList(msgspec.Struct):
    """With `q`, `snippets` maps each session's id to the text around a match."""

    sessions: list[SessionInfo]
    snippets: dict[str, str] = {}


class Follow(SessionRef):
    after: Seq = 0


class Page(SessionRef):
    after: Seq | None = None
    before: Seq | None = None
    limit: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 1000


class Transcript(msgspec.Struct):
    events: list[SessionEvent]


class ImageRef(SessionRef):
    message_id: Name


class Images(msgspec.Struct):
    images: list[Image]


class Providers(msgspec.Struct):
    providers: list[ProviderInfo]
    aliases: dict[str, Alias]
    default_provider: str
    default_mode: Mode


class ProviderRef(Request):
    provider: Name


class Conversations(msgspec.Struct):
    conversations: list[Conversation]


class ListTraces(Request):
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 50


class Traces(msgspec.Struct):
    traces: list[Trace]


class TraceRef(Request):
    trace_id: Name


class Done(msgspec.Struct):
    ok: bool = True


class Health(msgspec.Struct):
    ok: bool
    version: str


class Readiness(msgspec.Struct):
    ready: bool
    storage: Literal["ok", "unavailable"]
    provider_connectivity: Literal["not_checked"] = "not_checked"
    credentials: Literal["not_validated"] = "not_validated"


class ErrorReply(msgspec.Struct):
    error: ErrorBody
