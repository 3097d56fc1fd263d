"""What an agent says, in one vocabulary for every provider."""

from typing import Any, Literal

import msgspec

Mode = Literal["ask", "accept_edits", "plan", "full_access"]
AuthState = Literal["authenticated", "auth_required", "unknown"]
Decision = Literal["allow", "allow_always", "deny"]
ToolStatus = Literal["pending", "running", "completed", "failed"]
StepStatus = Literal["pending", "in_progress", "completed"]


class Event(msgspec.Struct, tag_field="type", kw_only=True):
    """`seq` and `time` are set when the event is stored."""

    seq: int = 0
    time: str = ""


class Text(Event, tag="text"):
    """A piece of the agent's answer, in Markdown."""

    text: str


class Thought(Event, tag="thought"):
    """A piece of the agent's reasoning."""

    text: str


class FileDiff(msgspec.Struct, frozen=True):
    """A change to one file. `diff` holds unified-diff hunks, without the file header."""

    path: str
    diff: str


class Tool(Event, tag="tool"):
    """A tool call. Later events with its `tool_id` update it; their nulls mean "unchanged"."""

    tool_id: str
    title: str
    status: ToolStatus
    kind: str | None = None
    input: Any = None
    output: str | None = None
    diff: list[FileDiff] | None = None
    amends: bool = False  # The call had already ended with this status.


class ApprovalOption(msgspec.Struct, frozen=True):
    """One of the agent's own choices. The narrowest of each `decision` comes first."""

    option_id: str
    label: str
    decision: Decision


class Approval(Event, tag="approval"):
    """The agent waits for permission. `detail` is its reason, or the plan that it proposes."""

    approval_id: str
    title: str
    options: list[ApprovalOption]
    tool_id: str | None = None
    detail: str | None = None
    diff: list[FileDiff] | None = None


class QuestionOption(msgspec.Struct, frozen=True):
    label: str
    description: str | None = None


class QuestionItem(msgspec.Struct, frozen=True):
    """Answered with option labels or, where `free_text` allows, with any text."""

    id: str
    text: str
    options: list[QuestionOption] = []
    multiple: bool = False
    free_text: bool = True
    secret: bool = False


class Question(Event, tag="question"):
    """The agent asks the user something. Unless `blocking`, it carries on meanwhile."""

    question_id: str
    questions: list[QuestionItem]
    blocking: bool = True


class PlanStep(msgspec.Struct, frozen=True):
    text: str
    status: StepStatus


class Plan(Event, tag="plan"):
    """The agent's checklist. Each replaces the one before."""

    steps: list[PlanStep]


class Usage(Event, tag="usage"):
    """Tokens as far as the agent reports them: of its latest request, and of its context."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    context_used: int | None = None
    context_size: int | None = None


class Notice(Event, tag="notice"):
    """Something to tell the user that is not part of the answer.

    `kind` is one of retry, fallback, mode, untrusted_folder, login, context, idle, room,
    warning, unsupported_request and damaged. More may be added.
    """

    kind: str
    text: str


AgentEvent = Text | Thought | Tool | Approval | Question | Plan | Usage | Notice


def is_output(event: AgentEvent) -> bool:
    """Whether it shows that the agent may have acted, so that its prompt cannot be repeated."""
    return not isinstance(event, Notice | Usage)
