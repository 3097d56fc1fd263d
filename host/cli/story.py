"""Turns a session's events into the conversation that a person would read. No I/O."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from host.cli.client import Json, describe
from host.cli.forms import diff_text
from host.cli.output import one_line

_MARKS = {"completed": "✓", "failed": "✗", "in_progress": "▸"}
_DECISIONS = {
    "allow": "Allowed",
    "allow_always": "Always allowed",
    "deny": "Denied",
    "expired": "Expired",
}


class Part(NamedTuple):
    """`text` and `thought` are pieces, to be joined; the other kinds are whole.

    A `tool` without text is a late detail of one that was told before.
    """

    kind: Literal["user", "text", "thought", "tool", "note", "warning", "error", "end"]
    text: str = ""
    output: str = ""
    diff: str = ""


class Story:
    """A message is told where the agent got it, and a tool call once, when it has ended."""

    def __init__(self) -> None:
        self.waiting: dict[str, str] = {}  # Messages that were sent during a turn.
        self.tools: dict[str, Json] = {}  # Calls that have not ended.
        self._titles: dict[str, str] = {}  # Of open approvals and questions.
        self._in_turn = False

    def tell(self, event: Json) -> Iterator[Part]:
        match event:
            case {"type": "text" | "thought" as kind, "text": text}:
                yield Part(kind, text)
            case {"type": "user_message", "message_id": message_id, "text": text}:
                if event["images"]:
                    text += f"\n[images: {event['images']}]"
                if self._in_turn:
                    self.waiting[message_id] = text
                else:
                    yield Part("user", text)
            case {"type": "state", "state": "working", "message_id": str(message_id)}:
                self._in_turn = True
                yield from self._deliver([message_id])
            case {"type": "delivery", "status": "steered"}:
                yield from self._deliver(event["message_ids"])
            case {"type": "delivery", "status": "withdrawn"}:
                for message_id in event["message_ids"]:
                    text = self.waiting.pop(message_id, "a message")
                    yield Part("note", f"Withdrawn: {one_line(text)[:200]}")
            case {"type": "tool", "amends": True}:
                if event["output"] or event["diff"]:
                    yield Part("tool", "", event["output"] or "", diff_text(event["diff"]))
            case {"type": "tool", "tool_id": tool_id}:
                tool = self.tools.setdefault(tool_id, {})
                tool |= {name: value for name, value in event.items() if value is not None}
                if tool["status"] in ("completed", "failed"):
                    yield _tool(self.tools.pop(tool_id))
            case {"type": "approval"}:
                self._titles[event["approval_id"]] = one_line(event["title"])
            case {"type": "approval_resolved", "decision": decision}:
                title = self._titles.pop(event["approval_id"], "an earlier request")
                yield Part("note", f"{_DECISIONS.get(decision, decision)}: {title}")
            case {"type": "question", "questions": questions}:
                self._titles[event["question_id"]] = " ".join(q["text"] for q in questions)
            case {"type": "question_resolved", "answers": answers}:
                title = self._titles.pop(event["question_id"], "An earlier question:")
                given = "; ".join(", ".join(answer) for answer in answers.values())
                yield Part("note", one_line(f"{title} → {given or event['status']}"))
            case {"type": "plan", "steps": steps}:
                lines = (f"{_MARKS.get(step['status'], '○')} {step['text']}" for step in steps)
                yield Part("note", "\n  ".join(["Plan", *lines]))
            case {"type": "notice", "text": text}:
                yield Part("warning", text)
            case {"type": "error", "error": error}:
                yield Part("error", describe(error))
            case {"type": "turn_end", "status": status}:
                self._in_turn = False
                yield from self._deliver([event["message_id"]])  # Its turn may never have opened.
                yield from self._abandon_tools()
                yield Part("note", "Interrupted.") if status == "interrupted" else Part("end")

    def finish(self) -> Iterator[Part]:
        """What is still untold when the events run out."""
        yield from self._abandon_tools()
        for text in self.waiting.values():
            yield Part("user", f"{text}\n[not delivered yet]")

    def _deliver(self, message_ids: list[str]) -> Iterator[Part]:
        for message_id in message_ids:
            if message_id in self.waiting:
                yield Part("user", self.waiting.pop(message_id))

    def _abandon_tools(self) -> Iterator[Part]:
        yield from map(_tool, self.tools.values())
        self.tools.clear()


def _tool(tool: Json) -> Part:
    line = f"{_MARKS.get(tool['status'], '○')} {one_line(tool['title'])}"
    return Part("tool", line, tool.get("output", ""), diff_text(tool.get("diff")))
