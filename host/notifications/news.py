"""Which of a session's events its owner hears about, and in what words. No I/O."""

from urllib.parse import quote

import msgspec

from host.notifications.settings import Occasion
from providers.events import Approval, Event, Question, Text, Tool
from sessions.events import Error, State, TurnEnd
from sessions.faults import FAULTS
from sessions.records import SessionInfo

TEXT_LIMIT = 500
# The types of event that a watcher reads. Unless it is given the second kind, it has no `text`.
OUTCOMES = frozenset({"state", "error", "turn_end"})
CONVERSATION = frozenset({"text", "tool", "approval", "question"})

_MESSAGES: dict[Occasion, str] = {
    "waiting": "The agent is waiting for you.",
    "completed": "The agent has finished.",
    "interrupted": "The turn was interrupted.",
    "failed": "The session failed.",
}


class Notification(msgspec.Struct, kw_only=True):
    """`text` is the only field that comes from the conversation."""

    event: Occasion
    session_id: str
    seq: int
    time: str
    name: str
    provider: str
    message: str
    url: str
    error_code: str | None
    trace_id: str | None
    text: str | None


class Watcher:
    """Reads one session's events, in order."""

    def __init__(self) -> None:
        self._answer = ""  # The start of what the agent said after its last tool call.
        self._request = ""
        self._error: Error | None = None
        self._failure_told = False

    def read(self, event: Event) -> Occasion | None:
        match event:
            case Text() if len(self._answer) <= TEXT_LIMIT:
                self._answer += event.text[: TEXT_LIMIT + 1]
            case Tool():
                self._answer = ""
            case Approval():
                self._request = event.title
            case Question():
                self._request = "\n".join(item.text for item in event.questions)
            case Error():
                self._error = event
            case TurnEnd():
                self._failure_told = event.status == "failed"
                return event.status
            case State(state="waiting"):
                return "waiting"
            case State(state="failed") if not self._failure_told:  # A death fails its turn too.
                return "failed"
            case State(state="working", message_id=str()):
                self._answer, self._error, self._failure_told = "", None, False
            case State(state="idle" | "starting"):
                self._error, self._failure_told = None, False
        return None

    def describe(
        self, occasion: Occasion, event: Event, session: SessionInfo, base_url: str
    ) -> Notification:
        error = self._error.error if self._error and occasion == "failed" else None
        message = _MESSAGES[occasion]
        if error:  # The table's words: the error's own may quote the agent.
            message += f" {FAULTS[error.code].meaning}"
        text = (self._request if occasion == "waiting" else self._answer).strip()
        if len(text) > TEXT_LIMIT:
            text = text[: TEXT_LIMIT - 1] + "…"
        return Notification(
            event=occasion,
            session_id=session.session_id,
            seq=event.seq,
            time=event.time,
            name=session.name,
            provider=session.provider,
            message=message,
            url=f"{base_url.rstrip('/')}/app#session={quote(session.session_id)}",
            error_code=error.code if error else None,
            trace_id=error.trace_id if error else None,
            text=text or None,
        )
