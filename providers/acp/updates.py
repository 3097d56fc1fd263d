"""What an ACP agent reports and asks, as our events."""

from collections.abc import Callable
from typing import Any

import msgspec

from providers.agent import Json
from providers.asks import Form, new_id
from providers.diffs import file_diff
from providers.events import (
    Approval,
    ApprovalOption,
    Decision,
    Plan,
    PlanStep,
    Question,
    StepStatus,
    Text,
    Thought,
    Tool,
    ToolStatus,
    Usage,
)
from providers.offer import Command
from providers.tables import lookup
lazy from providers.acp.agent import AcpAgent

_TOOL_STATUS: dict[str | None, ToolStatus] = {
    "pending": "pending",
    "in_progress": "running",
    "completed": "completed",
    "failed": "failed",
}
_STEP_STATUS: dict[str, StepStatus] = {"in_progress": "in_progress", "completed": "completed"}
# Narrowest first. A kind that we do not know is treated as the widest.
_DECISIONS: dict[str, Decision] = {
    "allow_once": "allow",
    "allow_always": "allow_always",
    "reject_once": "deny",
    "reject_always": "deny",
}
_REMEMBERED_TOOLS = 256


class _Content(msgspec.Struct, rename="camel"):
    type: str = ""
    content: Any = None
    path: str = ""
    old_text: str | None = None
    new_text: str | None = None


class _ToolCall(msgspec.Struct, rename="camel"):
    """Any field but the id may be left out of an update."""

    tool_call_id: str
    title: str | None = None
    kind: str | None = None
    status: str | None = None
    content: list[_Content] | None = None
    raw_input: Any = None
    raw_output: Any = None

    @property
    def text(self) -> str | None:
        texts = (lookup(part.content, "text") for part in self.content or ())
        return "\n".join(text for text in texts if isinstance(text, str)) or None


class _PermissionOption(msgspec.Struct, rename="camel"):
    option_id: str
    name: str = ""
    kind: str = ""


def _as_tool(agent: AcpAgent, call: _ToolCall) -> Tool:
    """The event for this update. Its title and status are always whole."""
    before = agent.tools.pop(call.tool_call_id, None) or Tool("", "Tool", "pending")
    changes = [part for part in call.content or () if part.type == "diff"]
    tool = Tool(
        call.tool_call_id,
        call.title or before.title,
        _TOOL_STATUS.get(call.status, before.status),
        call.kind or before.kind,
        call.raw_input or None,
        diff=[file_diff(c.path, c.old_text or "", c.new_text or "") for c in changes] or None,
    )
    if tool.status != "pending":  # Until then, its content only describes the call.
        tool.output = call.raw_output if isinstance(call.raw_output, str) else call.text
        if tool.output is None and call.raw_output and not changes:
            tool.output = _as_json(call.raw_output)
    ended = tool.status in ("completed", "failed")
    tool.amends = ended and tool.status == before.status
    open_diff = None if ended else tool.diff or before.diff
    agent.tools[tool.tool_id] = Tool(
        tool.tool_id, tool.title, tool.status, tool.kind, diff=open_diff
    )
    if len(agent.tools) > _REMEMBERED_TOOLS:
        del agent.tools[next(iter(agent.tools))]
    return tool


def _as_json(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode()


def _tool(agent: AcpAgent, update: Json) -> None:
    call = msgspec.convert(update, _ToolCall)
    before, tool = agent.tools.get(call.tool_call_id), _as_tool(agent, call)
    changed = before is None or (before.title, before.status) != (tool.title, tool.status)
    if changed or tool.input or tool.output or tool.diff:
        agent.emit(tool)


def _plan(agent: AcpAgent, update: Json) -> None:
    steps = [
        PlanStep(str(entry["content"]), _STEP_STATUS.get(entry.get("status"), "pending"))
        for entry in update["entries"]
    ]
    if steps != agent.plan:
        agent.plan = steps
        agent.emit(Plan(steps))


def _usage(agent: AcpAgent, update: Json) -> None:
    counts = {"context_used": update["used"], "context_size": update.get("size")}
    agent.usage = msgspec.convert(counts, Usage)  # It comes often, so it is sent with the turn's.


def _commands(agent: AcpAgent, update: Json) -> None:
    agent.offer.commands = msgspec.convert(update["availableCommands"], list[Command])
    agent.changed()


UPDATES: dict[str, Callable[[AcpAgent, Json], None]] = {
    "agent_message_chunk": lambda agent, update: agent.chunk(Text, update),
    "agent_thought_chunk": lambda agent, update: agent.chunk(Thought, update),
    "user_message_chunk": lambda agent, update: agent.replayed_prompt(update["content"]["text"]),
    "tool_call": _tool,
    "tool_call_update": _tool,
    "plan": _plan,
    "usage_update": _usage,
    "available_commands_update": _commands,
    "current_mode_update": lambda agent, update: agent.mode_reported(str(update["currentModeId"])),
    "config_option_update": lambda agent, update: agent.options_reported(update),
}


def session_update(agent: AcpAgent, params: Json) -> None:
    update, ours = params["update"], agent.conversation_id  # None while it is being opened.
    if ours is not None and params.get("sessionId", ours) != ours:
        return
    if handler := UPDATES.get(update["sessionUpdate"]):
        handler(agent, update)


def request_permission(agent: AcpAgent, params: Json, request_id: Any) -> None:
    call = msgspec.convert(params["toolCall"], _ToolCall)
    tool = _as_tool(agent, call)
    order = [*_DECISIONS]
    offered = msgspec.convert(params["options"], list[_PermissionOption])
    offered.sort(key=lambda option: order.index(option.kind) if option.kind in order else 1.5)
    options = [
        ApprovalOption(o.option_id, o.name or o.option_id, _DECISIONS.get(o.kind, "allow_always"))
        for o in offered
    ]
    diff = agent.tools[tool.tool_id].diff
    detail = call.text
    if not diff and tool.input and tool.title != lookup(tool.input, "command"):
        # The title may be no more than a tool's name, and the user must see what it would do.
        shown = _as_json(tool.input)
        detail = detail if tool.kind == "switch_mode" and detail else f"```json\n{shown}\n```"

    def reply(chosen: str | None) -> Json:
        outcome = (
            {"outcome": "selected", "optionId": chosen} if chosen else {"outcome": "cancelled"}
        )
        return {"outcome": outcome}

    agent.ask(
        Approval(new_id(), tool.title, options, tool.tool_id, detail, diff), request_id, reply
    )


def elicit(agent: AcpAgent, params: Json, request_id: Any) -> None:
    form = Form(params.get("message", ""), params["requestedSchema"])
    agent.ask(Question(new_id(), form.questions), request_id, form.reply)
