"""What an agent is waiting to hear from the user, and how to tell it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from providers.events import Approval, Question, QuestionItem, QuestionOption

Answers = dict[str, list[str]]


@dataclass
class Ask:
    """`respond` takes an approval's option id, a question's answers, or `None` to cancel.

    A question without it has no request behind it: its answer is the user's next message.
    """

    id: str
    event: Approval | Question
    respond: Callable[[Any], None] | None


def new_id() -> str:
    """Made by the host, so that an old click can never answer a new request."""
    return os.urandom(8).hex()


class Form:
    """An elicitation form (MCP's, which ACP borrowed) as a list of questions."""

    def __init__(self, message: str, schema: dict[str, Any]) -> None:
        self._fields: dict[str, dict[str, Any]] = schema.get("properties") or {}
        # Claude follows each choice with a field for an answer of the user's own.
        names = [
            name
            for name in self._fields
            if not (name.endswith("_custom") and name.removesuffix("_custom") in self._fields)
        ]
        self.questions = [self._question(name, message, len(names) == 1) for name in names]

    def reply(self, answers: Answers | None) -> dict[str, Any]:
        if not answers:
            return {"action": "cancel" if answers is None else "decline"}
        content: dict[str, Any] = {}
        for name, given in answers.items():
            field, choices = self._fields[name], _choices(self._fields[name])
            values = [choices[label][0] for label in given if label in choices]
            if typed := ", ".join(label for label in given if label not in choices):
                content[f"{name}_custom" if choices else name] = _typed(typed, field)
            if values:
                content[name] = values if field.get("type") == "array" else values[0]
        return {"action": "accept", "content": content}

    def _question(self, name: str, message: str, alone: bool) -> QuestionItem:
        field, choices = self._fields[name], _choices(self._fields[name])
        own_text = field.get("description") or field.get("title") or name
        return QuestionItem(
            id=name,
            text=str(message if alone and message else own_text),
            options=[QuestionOption(label, about) for label, (_, about) in choices.items()],
            multiple=field.get("type") == "array",
            free_text=not choices or f"{name}_custom" in self._fields,
        )


def _choices(field: dict[str, Any]) -> dict[str, tuple[Any, str | None]]:
    """Each label's value and description."""
    if field.get("type") == "boolean":
        return {"Yes": (True, None), "No": (False, None)}
    field = field.get("items") or field
    listed = field.get("oneOf") or field.get("anyOf") or []
    listed = listed or [{"const": value} for value in field.get("enum") or []]
    return {str(c.get("title") or c["const"]): (c["const"], c.get("description")) for c in listed}


def _typed(text: str, field: dict[str, Any]) -> Any:
    try:
        return {"integer": int, "number": float}[field["type"]](text)
    except KeyError, ValueError, TypeError:
        return text
