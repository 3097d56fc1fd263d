"""A stretch of a session's timeline, told as messages.

`tell` depends on its events alone. After a crash the same stretch therefore gives the same
messages, and the cursor need only say how many of them were sent.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from host.matrix.budget import Need
from host.matrix.markup import Block, code, markdown, pack, plain
from host.matrix.wire import Content
from host.text import visible
from providers.events import Approval, Event, Notice, Plan, Question, Text, Tool
from sessions.events import (
    ApprovalResolved,
    Delivery,
    Error,
    QuestionResolved,
    TurnEnd,
    UserMessage,
)
from sessions.faults import ErrorBody

FROM_MATRIX = "matrix:"  # Begins the id of a message that is in the room already.
ROOM_NOTICE = "room"  # Notices about the room are for the session's other clients.

# The agent has finished a piece of its answer when one of these follows.
ENDS_TEXT = Tool | Approval | Question | Plan | Error | TurnEnd

_DIFF_LIMIT = 8000
_STEPS = {"pending": "☐", "in_progress": "▸", "completed": "☑"}
_DECISIONS = {
    "allow": "Allowed.",
    "allow_always": "Allowed from now on.",
    "deny": "Denied.",
    "expired": "The request has expired.",
}
# An owner may have only a phone. `{}` is the error's own hint.
_HINTS = {
    "provider_resume_unavailable": "Send !restart fresh to go on without its context.",
    "provider_authentication_failed": "{} In a session's room, !restart restarts it.",
}


def need_of(event: Event) -> Need | None:
    """How soon the event should be told, if at all."""
    match event:
        case Text(text=text):
            return Need.ANSWER if text.strip() else None
        case Approval() | Question() | Error() | Delivery(status="held"):
            return Need.ANSWER
        case TurnEnd(status="interrupted"):
            return Need.ANSWER
        case UserMessage():
            return None if event.message_id.startswith(FROM_MATRIX) else Need.DETAIL
    return Need.DETAIL if _line(event) else None


def tell(events: Sequence[Event]) -> list[Content]:
    settled = {e.approval_id for e in events if isinstance(e, ApprovalResolved)}
    settled |= {e.question_id for e in events if isinstance(e, QuestionResolved)}
    blocks: list[Block] = []
    for are_lines, parts in groupby(_parts(events, settled), lambda part: isinstance(part, str)):
        if are_lines:
            blocks += plain("\n".join(map(str, parts)), quiet=True)
        else:
            blocks += (part for part in parts if isinstance(part, Block))
    return pack(blocks)


def describe(error: ErrorBody) -> str:
    reason = error.provider_message
    hint = _HINTS.get(error.code, "{}").format(error.hint or "")
    lines = [error.message, reason if reason and reason not in error.message else None, hint]
    lines.append(error.trace_id and f"Details: oysterun debug {error.trace_id}")
    return "⚠️ " + "\n".join(filter(None, lines))


def _parts(events: Iterable[Event], settled: set[str]) -> Iterator[Block | str]:
    """Blocks, and the one-line remarks between them."""
    tools = {event.tool_id: event for event in events if isinstance(event, Tool) and _line(event)}
    for event in _whole_texts(events):
        match event:
            case Text() if event.text.strip():
                yield from markdown(event.text)
            case Approval() if event.approval_id in settled:
                yield f"Asked: {_brief(event.title)}"
            case Approval():
                yield from _request(event.approval_id, _approval(event))
            case Question() if event.question_id in settled:
                yield from (f"Asked: {_brief(item.text)}" for item in event.questions)
            case Question():
                yield from _request(event.question_id, _question(event))
            case Error():
                yield from plain(describe(event.error))
            case UserMessage() if need_of(event):
                images = f" [images: {event.images}]" if event.images else ""
                yield from plain(f"You: {event.text}{images}", tag="blockquote", quiet=True)
            case Tool() if tools.get(event.tool_id) is not event:
                pass  # Only its last word counts.
            case _ if line := _line(event):
                yield line


def _whole_texts(events: Iterable[Event]) -> Iterator[Event]:
    """Join the pieces of each text. What happened meanwhile, such as a message, follows it."""
    pieces: list[str] = []
    meanwhile: list[Event] = []
    for event in events:
        if isinstance(event, Text):
            pieces.append(event.text)
        elif not pieces:
            yield event
        else:
            meanwhile.append(event)
            if isinstance(event, ENDS_TEXT):
                yield from (Text(text="".join(pieces)), *meanwhile)
                pieces, meanwhile = [], []
    yield from (Text(text="".join(pieces)), *meanwhile)


def _line(event: Event) -> str | None:
    match event:
        case Tool(status="completed" | "failed", amends=False):
            return f"{'✓' if event.status == 'completed' else '✗'} {_brief(event.title)}"
        case Plan():
            return "\n".join(f"{_STEPS[step.status]} {_brief(step.text)}" for step in event.steps)
        case Notice() if event.kind != ROOM_NOTICE:
            return event.text
        case ApprovalResolved():
            return _DECISIONS[event.decision]
        case QuestionResolved():
            return f"Question {event.status}."
        case Delivery(status="held"):
            return f"Messages held: {len(event.message_ids)}. !release sends, !withdraw drops them."
        case TurnEnd(status="interrupted"):
            return "Interrupted."
    return None


def _brief(text: str) -> str:
    line = " ".join(text[:1000].split())
    return line if len(line) <= 120 else line[:119] + "…"


def _request(request_id: str, blocks: Iterable[Block]) -> list[Block]:
    *first, last = blocks
    return [*first, last._replace(request=request_id)]


def _approval(approval: Approval) -> Iterator[Block]:
    yield from plain("Approval needed", tag="h4")
    yield from code(visible(approval.title))  # Whole, and never as markup: it is what is approved.
    yield from markdown(approval.detail or "")
    diff = "\n".join(f"--- {file.path}\n{file.diff}" for file in approval.diff or [])
    yield from code(diff[:_DIFF_LIMIT], "diff")
    if len(diff) > _DIFF_LIMIT:
        yield from plain(
            f"{len(diff) - _DIFF_LIMIT:,} more characters of this diff are in the app."
        )
    yield from plain(_numbered(option.label for option in approval.options))
    yield from plain("React with 👍 or 👎, or reply with yes, no or a number.", tag="em")


def _question(question: Question) -> Iterator[Block]:
    items = question.questions
    for item in items:
        yield from plain(item.text, tag="h4")
        labels = (" — ".join(filter(None, (o.label, o.description))) for o in item.options)
        yield from plain(_numbered(labels))
    ways = ["a number"] if any(item.options for item in items) else []
    ways += ["several numbers with commas"] if any(item.multiple for item in items) else []
    ways += ["your own words"] if any(item.free_text for item in items) else []
    how = f"Reply with {', '.join(ways)} or skip."
    if len(items) > 1:
        how += " Use one line for each question."
    if any(item.secret for item in items):
        how = "The answer is a secret, and this room is not encrypted. Answer in the app."
    yield from plain(how, tag="em")


def _numbered(labels: Iterable[str]) -> str:
    return "\n".join(f"{number}. {label}" for number, label in enumerate(labels, 1))
