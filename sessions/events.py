"""The events that the host adds to the agent's, and the union of both."""

from typing import Literal

from providers.events import AgentEvent, Decision, Event
from sessions.faults import ErrorBody

SessionState = Literal["starting", "idle", "working", "waiting", "stopped", "failed"]
TurnStatus = Literal["completed", "interrupted", "failed"]
DeliveryStatus = Literal["queued", "held", "withdrawn", "steered"]


class State(Event, tag="state"):
    """The session's state changed. `working` with a `message_id` opens that message's turn."""

    state: SessionState
    message_id: str | None = None


class UserMessage(Event, tag="user_message"):
    """A message was accepted. It is queued until its turn opens or a `delivery` says otherwise.

    `images` counts its images.
    """

    message_id: str
    text: str
    images: int = 0


class Delivery(Event, tag="delivery"):
    """Messages were held, queued again, withdrawn, or steered into the running turn."""

    message_ids: list[str]
    status: DeliveryStatus


class ApprovalResolved(Event, tag="approval_resolved"):
    approval_id: str
    decision: Decision | Literal["expired"]
    option_id: str | None = None


class QuestionResolved(Event, tag="question_resolved"):
    """Answers to secret questions are left out."""

    question_id: str
    status: Literal["answered", "skipped", "expired"]
    answers: dict[str, list[str]] = {}


class Error(Event, tag="error"):
    error: ErrorBody


class TurnEnd(Event, tag="turn_end"):
    """Exactly one ends each turn. `trace_id` is set if the turn failed or fell back."""

    message_id: str
    status: TurnStatus
    trace_id: str | None = None


SessionEvent = (
    AgentEvent
    | State
    | UserMessage
    | Delivery
    | ApprovalResolved
    | QuestionResolved
    | Error
    | TurnEnd
)

# An event as it is kept and sent: its seq, its type and its JSON.
Stored = tuple[int, str, bytes]
