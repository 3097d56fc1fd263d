"""Codex's thread items as our events."""

from typing import Any

import msgspec

from providers.diffs import file_diff
from providers.events import AgentEvent, FileDiff, Text, Thought, Tool, ToolStatus
from providers.offer import Prompt
from providers.tables import lookup

_STATUS: dict[str | None, ToolStatus] = {"failed": "failed", "declined": "failed"}
_TITLES = {
    "webSearch": ("fetch", "Search the web"),
    "imageView": ("read", "View an image"),
    "imageGeneration": ("other", "Generate an image"),
    "contextCompaction": ("other", "Compact the conversation"),
    "collabAgentToolCall": ("other", "Delegate to another agent"),
}


class Change(msgspec.Struct):
    path: str
    kind: Any = None
    diff: str = ""

    def as_diff(self) -> FileDiff:
        match lookup(self.kind, "type"):  # For these two, `diff` is the file's content.
            case "add":
                return file_diff(self.path, "", self.diff)
            case "delete":
                return file_diff(self.path, self.diff, "")
        moved_to = lookup(self.kind, "move_path")
        return FileDiff(f"{self.path} → {moved_to}" if moved_to else self.path, self.diff)


class AsyncQuestion(msgspec.Struct):
    title: str
    options: list[str] | None = None


class Item(msgspec.Struct, rename="camel"):
    """The fields that we use, of every type of item."""

    type: str
    id: str = ""
    status: str | None = None
    text: str = ""
    content: Any = None
    summary: list[str] | None = None
    questions: list[AsyncQuestion] | None = None
    command: str = ""
    cwd: str | None = None
    aggregated_output: str | None = None
    changes: list[Change] = []
    server: str | None = None
    tool: str | None = None
    arguments: Any = None
    result: Any = None
    error: Any = None
    query: str | None = None
    path: str | None = None

    def as_tool(self, finished: bool) -> Tool | None:
        tool = Tool(self.id, "", _STATUS.get(self.status, "completed" if finished else "running"))
        if self.type == "commandExecution":
            tool.kind, tool.title, tool.output = "execute", self.command, self.aggregated_output
            tool.input = {"command": self.command, "cwd": self.cwd}
        elif self.type == "fileChange":
            tool.kind, tool.diff = "edit", [change.as_diff() for change in self.changes]
            tool.title = f"Edit {', '.join(diff.path for diff in tool.diff)}"
        elif self.type in ("mcpToolCall", "dynamicToolCall"):
            tool.kind, tool.input = "other", self.arguments
            tool.title = ".".join(filter(None, (self.server, self.tool)))
            failure = lookup(self.error, "message")
            tool.output = str(failure) if failure else _text(lookup(self.result, "content")) or None
        elif self.type in _TITLES:
            tool.kind, title = _TITLES[self.type]
            tool.title = ": ".join(filter(None, (title, self.query or self.path)))
        else:
            return None
        return tool

    def as_history(self) -> AgentEvent | Prompt | None:
        if self.type == "userMessage":
            return Prompt(_text(self.content))
        if self.type in ("agentMessage", "plan"):
            return Text(self.text)
        if self.type == "reasoning" and self.summary:
            return Thought("\n\n".join(self.summary))
        return self.as_tool(finished=True)


def _text(blocks: Any) -> str:
    return "\n".join(str(block["text"]) for block in blocks or () if lookup(block, "text"))
