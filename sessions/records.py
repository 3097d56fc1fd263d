"""What clients are told about sessions, starts, providers and traces."""

from typing import Annotated, Literal

import msgspec

from logs.startup import StageTiming
from providers.events import AuthState, Mode
from providers.offer import Offer
from sessions.events import SessionState
from sessions.faults import ErrorBody, invalid

Name = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
Folder = Annotated[str, msgspec.Meta(min_length=1, max_length=4096)]


def refuse_blank(name: str | None) -> None:
    if name and name.isspace():
        raise invalid("name", "The name has only spaces.")


class Room(msgspec.Struct, frozen=True):
    kind: Literal["local", "matrix"]
    id: str


class SessionInfo(msgspec.Struct, kw_only=True):
    """A session. `queued` and `held` list message ids; `pending`, open approvals and questions."""

    session_id: str
    name: str
    provider: str
    alias: str | None = None
    agent_id: str
    cwd: str
    model: str | None = None
    effort: str | None = None
    mode: Mode | None = None
    state: SessionState
    auth_state: AuthState = "unknown"
    provider_session_id: str | None = None
    queued: list[str] = []
    held: list[str] = []
    pending: list[str] = []
    room: Room
    created_at: str
    updated_at: str


class StartRequest(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """`trust` is remembered for the folder, and `false` withdraws it.

    `import_id` names one of the provider's own conversations, to continue a copy of.
    """

    cwd: Folder
    provider: Name | None = None
    model: Name | None = None
    mode: Mode | None = None
    effort: Name | None = None
    agent_id: Name | None = None
    name: Name | None = None
    request_id: Name | None = None
    trust: bool | None = None
    import_id: Name | None = None

    def __post_init__(self) -> None:
        refuse_blank(self.name)


class StartResult(SessionInfo, kw_only=True):
    attempt_id: str
    stages: list[StageTiming]
    history_written: bool
    chat_shell_ready: bool
    provider_ready: bool
    routec_matrix_binding_ready: bool
    routec_matrix_binding_materialized_before_session_start_response: bool


class ProviderInfo(Offer, kw_only=True):
    """A provider, as far as is known: its offer and login are learned from its sessions.

    `login` is the kind of credential that sessions use; `problem`, why it is not `available`.
    """

    name: str
    kind: str
    available: bool
    problem: str | None
    auth_state: AuthState
    login: str | None


class Candidate(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    provider: str
    model: str | None = None


class Alias(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    candidates: Annotated[list[Candidate], msgspec.Meta(min_length=1)]


class TraceAttempt(msgspec.Struct, kw_only=True):
    """What happened with one candidate."""

    provider: str
    model: str | None = None
    stages: list[StageTiming] = []
    standby: bool = False
    error: ErrorBody | None = None


class Trace(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A start, or a turn that failed or fell back. `diagnostic` is what the client was told."""

    trace_id: str
    kind: Literal["start", "resume", "restart", "turn"]
    time: str
    session_id: str | None
    alias: str | None
    attempts: list[TraceAttempt]
    diagnostic: ErrorBody | None = None


class SessionChanged(msgspec.Struct, tag="session", tag_field="type"):
    session: SessionInfo


class SessionDeleted(msgspec.Struct, tag="session_deleted", tag_field="type"):
    session_id: str


class StageChanged(msgspec.Struct, tag="stage", tag_field="type"):
    """A stage of a start, resume or restart began (`duration_ms` is null) or ended."""

    attempt_id: str
    request_id: str | None
    session_id: str
    provider: str
    name: str
    status: Literal["running", "passed", "failed"]
    duration_ms: float | None


# What the whole host announces, as opposed to the events of one session.
Announcement = SessionChanged | SessionDeleted | StageChanged
