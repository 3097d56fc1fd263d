"""What Codex asks of the user, and the shape that each answer takes."""

from typing import Any

import msgspec

from providers.agent import Json
from providers.asks import Answers, Form, new_id
from providers.events import (
    Approval,
    ApprovalOption,
    Decision,
    Question,
    QuestionItem,
    QuestionOption,
)
lazy from providers.codex.agent import CodexAgent

# An option's label, what it amounts to, and Codex's result for it.
Option = tuple[str, Decision, Json]


class _Request(msgspec.Struct, rename="camel"):
    item_id: str | None = None
    reason: str | None = None
    kind: str | None = None
    command: str | None = None
    cwd: str | None = None
    grant_root: str | None = None
    network_approval_context: Json | None = None
    additional_permissions: Json | None = None
    permissions: Json = {}
    proposed_execpolicy_amendment: list[str] | None = None


class _Question(msgspec.Struct, rename="camel"):
    id: str
    question: str
    options: list[QuestionOption] | None = None
    is_other: bool = False
    is_secret: bool = False


class _Elicitation(msgspec.Struct, rename="camel"):
    server_name: str = "An MCP server"
    message: str = ""
    url: str | None = None
    requested_schema: Json | None = None


def _decisions(rule: list[str] | None = None) -> dict[str, Option]:
    options: dict[str, Option] = {
        "accept": ("Yes", "allow", {"decision": "accept"}),
        "acceptForSession": (
            "Yes, and don't ask again in this session",
            "allow_always",
            {"decision": "acceptForSession"},
        ),
    }
    if rule:
        options["acceptWithExecpolicyAmendment"] = (
            f"Yes, and always allow commands that begin with `{' '.join(rule)}`",
            "allow_always",
            {"decision": {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": rule}}},
        )
    options["decline"] = ("No", "deny", {"decision": "decline"})
    options["cancel"] = ("No, and end the turn", "deny", {"decision": "cancel"})
    return options


def _approve(
    agent: CodexAgent, request_id: Any, title: str, options: dict[str, Option], **details: Any
) -> None:
    """The last option is what a cancelled request is answered with."""
    shown = [ApprovalOption(key, label, decision) for key, (label, decision, _) in options.items()]
    event = Approval(new_id(), title, shown, **details)
    agent.ask(event, request_id, lambda chosen: options[chosen or shown[-1].option_id][2])


def _detail(request: _Request) -> str | None:
    """The reason, and whatever the request grants beyond what its title shows."""
    grants = (
        request.grant_root,
        request.network_approval_context,
        request.additional_permissions,
        request.permissions,
    )
    lines = [f"Grants access: {msgspec.json.encode(grant).decode()}" for grant in grants if grant]
    return "\n\n".join(filter(None, (request.reason, *lines))) or None


def run_command(agent: CodexAgent, params: Json, request_id: Any) -> None:
    request = msgspec.convert(params, _Request)
    options = _decisions(request.proposed_execpolicy_amendment)
    title = request.command or "Run a command"
    if request.kind == "writeStdin":
        title = f"Type into a running command: {title}"
    elif request.cwd not in (None, agent.cwd):
        title = f"In {request.cwd}: {title}"
    _approve(agent, request_id, title, options, tool_id=request.item_id, detail=_detail(request))


def change_files(agent: CodexAgent, params: Json, request_id: Any) -> None:
    request = msgspec.convert(params, _Request)
    tool = agent.running_tools.get(request.item_id or "")  # The request itself has no diff.
    title, diff = (tool.title, tool.diff) if tool else ("Change files", None)
    details = {"tool_id": request.item_id, "detail": _detail(request), "diff": diff}
    _approve(agent, request_id, title, _decisions(), **details)


def grant_permissions(agent: CodexAgent, params: Json, request_id: Any) -> None:
    request = msgspec.convert(params, _Request)
    granted = {"permissions": request.permissions}
    options: dict[str, Option] = {
        "turn": ("Yes, for this turn", "allow", granted | {"scope": "turn"}),
        "session": ("Yes, for this session", "allow_always", granted | {"scope": "session"}),
        "decline": ("No", "deny", {"permissions": {}}),
    }
    _approve(agent, request_id, "Grant more permissions", options, detail=_detail(request))


def ask_user(agent: CodexAgent, params: Json, request_id: Any) -> None:
    questions = [
        QuestionItem(
            q.id, q.question, q.options or [], False, q.is_other or not q.options, q.is_secret
        )
        for q in msgspec.convert(params["questions"], list[_Question])
    ]

    def reply(answers: Answers | None) -> Json:
        return {"answers": {name: {"answers": given} for name, given in (answers or {}).items()}}

    agent.ask(Question(new_id(), questions), request_id, reply)


def elicit(agent: CodexAgent, params: Json, request_id: Any) -> None:
    """An MCP server's form. One with no fields is Codex asking whether to make an MCP call."""
    request = msgspec.convert(params, _Elicitation)
    form = Form(request.message, request.requested_schema or {})
    if form.questions:
        return agent.ask(Question(new_id(), form.questions), request_id, form.reply)
    options: dict[str, Option] = {
        "accept": ("Yes", "allow", {"action": "accept", "content": {}}),
        "decline": ("No", "deny", {"action": "decline"}),
    }
    title = request.message or f"{request.server_name} asks for permission"
    return _approve(agent, request_id, title, options, detail=request.url)


REQUESTS = {
    "item/commandExecution/requestApproval": run_command,
    "item/fileChange/requestApproval": change_files,
    "item/permissions/requestApproval": grant_permissions,
    "item/tool/requestUserInput": ask_user,
    "mcpServer/elicitation/request": elicit,
}
