"""What Codex tells us unasked."""

from collections.abc import Callable
from typing import Any

import msgspec

from providers.agent import Json
from providers.asks import Ask, new_id
from providers.codex.failures import turn_error
from providers.codex.items import Item
from providers.events import (
    Plan,
    PlanStep,
    Question,
    QuestionItem,
    QuestionOption,
    StepStatus,
    Text,
    Thought,
    Usage,
)
lazy from providers.codex.agent import CodexAgent

type Handler = Callable[[CodexAgent, Any], None]

_STEP_STATUS: dict[str, StepStatus] = {"inProgress": "in_progress", "completed": "completed"}


def _ours(handler: Handler) -> Handler:
    """The threads of Codex's sub-agents report on the same wire."""

    def guarded(agent: CodexAgent, params: Json) -> None:
        if params.get("threadId") in (agent.conversation_id, None):
            handler(agent, params)

    return guarded


def _delta(kind: type[Text | Thought]) -> Handler:
    def handle(agent: CodexAgent, params: Json) -> None:
        if params.get("threadId") in (agent.conversation_id, None):  # Inline, as it is so hot.
            agent.say(kind, params["delta"], params.get("itemId"))

    return handle


def _item_started(agent: CodexAgent, params: Json) -> None:
    if tool := msgspec.convert(params["item"], Item).as_tool(finished=False):
        agent.running_tools[tool.tool_id] = tool
        agent.emit(tool)


def _item_completed(agent: CodexAgent, params: Json) -> None:
    item = msgspec.convert(params["item"], Item)
    agent.running_tools.pop(item.id, None)
    if tool := item.as_tool(finished=True):
        agent.emit(tool)
    elif item.type in ("agentMessage", "plan") and not agent.has_said(item.id):
        agent.say(Text, item.text, item.id)
    if item.questions:
        questions = [
            QuestionItem(str(index), asked.title, [*map(QuestionOption, asked.options or ())])
            for index, asked in enumerate(item.questions)
        ]
        event = Question(new_id(), questions, blocking=False)
        agent.present(Ask(event.question_id, event, respond=None))


def _summary_part(agent: CodexAgent, params: Json) -> None:
    if params.get("summaryIndex"):
        agent.say(Thought, "\n\n", params.get("itemId"))


def _plan(agent: CodexAgent, params: Json) -> None:
    steps = [(str(step["step"]), step.get("status")) for step in params["plan"]]
    agent.emit(
        Plan([PlanStep(text, _STEP_STATUS.get(status, "pending")) for text, status in steps])
    )


def _usage(agent: CodexAgent, params: Json) -> None:
    last = params["tokenUsage"]["last"]
    counts = {
        "input_tokens": last.get("inputTokens"),
        "output_tokens": last.get("outputTokens"),
        "context_used": last.get("totalTokens"),
        "context_size": params["tokenUsage"].get("modelContextWindow"),
    }
    agent.emit(msgspec.convert(counts, Usage))


def _error(agent: CodexAgent, params: Json) -> None:
    """The last error is repeated by `turn/completed`, whose status alone decides the turn."""
    if not params.get("willRetry"):
        return
    if "websocket" in str(params["error"]).lower():  # It tries plain HTTP next, which may work.
        agent.notice("retry", "The model service refused a WebSocket. The agent is trying again.")
    else:
        agent.retrying(turn_error(params["error"]))


def _warning(agent: CodexAgent, params: Json) -> None:
    """Some are repeated on every turn."""
    if (text := str(params["message"])) != agent.last_warning:
        agent.last_warning = text
        agent.notice("warning", text)


NOTIFICATIONS: dict[str, Handler] = {
    "item/agentMessage/delta": _delta(Text),
    "item/plan/delta": _delta(Text),
    "item/reasoning/summaryTextDelta": _delta(Thought),
    "item/reasoning/textDelta": _delta(Thought),
    "item/reasoning/summaryPartAdded": _ours(_summary_part),
    "item/started": _ours(_item_started),
    "item/completed": _ours(_item_completed),
    "turn/plan/updated": _ours(_plan),
    "thread/tokenUsage/updated": _ours(_usage),
    "error": _ours(_error),
    "turn/started": _ours(lambda agent, params: agent.turn_started(params["turn"]["id"])),
    "turn/completed": _ours(lambda agent, params: agent.turn_completed(params["turn"])),
    "thread/settings/updated": _ours(lambda agent, p: agent.settings_reported(p["threadSettings"])),
    "serverRequest/resolved": lambda agent, params: agent.withdraw(params["requestId"]),
    "warning": _warning,
}
