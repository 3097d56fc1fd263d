"""Approvals and questions, as something to read and to answer with typed lines. No I/O."""

from typing import Protocol

from host.cli.base import Misuse
from host.cli.client import Json
from host.text import visible

_KEYS = {"allow": "y", "allow_always": "a", "deny": "n"}
_WORDS = {"yes": "y", "always": "a", "no": "n"}


class Form(Protocol):
    id: str
    route: str
    blocking: bool

    @property
    def secret(self) -> bool:
        """Whether the next line must not be echoed."""

    def card(self) -> str:
        """What is being asked now, with the choices."""

    def prompt(self) -> str: ...

    def advice(self, session_id: str) -> str:
        """How to answer with a command."""

    def take(self, line: str) -> Json | None:
        """The fields to post to `route`, or None if there is more to ask. Raises `Misuse`."""


def form_for(event: Json) -> Form | None:
    if event["type"] == "approval":
        return ApprovalForm(event)
    return QuestionForm(event) if event["type"] == "question" else None


def diff_text(files: list[Json] | None) -> str:
    return "\n".join(f"--- {file['path']}\n{file['diff'].rstrip()}" for file in files or [])


class ApprovalForm:
    route = "/session/approve"
    blocking = True
    secret = False

    def __init__(self, event: Json) -> None:
        self.id: str = event["approval_id"]
        self._event = event
        # The first option of each decision is its narrowest, and gets the letter.
        self._options: dict[str, Json] = {}
        for number, option in enumerate(event["options"], 1):
            letter = _KEYS.get(option["decision"])
            self._options[letter if letter and letter not in self._options else str(number)] = (
                option
            )

    def card(self) -> str:
        event = self._event
        parts = [f"Approval needed: {event['title']}", event["detail"], diff_text(event["diff"])]
        parts += (f"  {key}) {option['label']}" for key, option in self._options.items())
        return visible("\n".join(filter(None, parts)))

    def prompt(self) -> str:
        return f"Allow? [{'/'.join(self._options)}] "

    def advice(self, session_id: str) -> str:
        return f"Answer with `oysterun approve {session_id} {self.id}`, or with `deny`."

    def take(self, line: str) -> Json:
        key = line.strip().lower()
        if (option := self._options.get(_WORDS.get(key, key))) is None:
            raise Misuse(f"Answer with one of: {', '.join(self._options)}.")
        return {"approval_id": self.id, "option_id": option["option_id"]}


class QuestionForm:
    route = "/session/answer"

    def __init__(self, event: Json) -> None:
        self.id: str = event["question_id"]
        self.blocking: bool = event["blocking"]
        self.items: list[Json] = event["questions"] or [_NOTHING_ASKED]
        self._answers: dict[str, list[str]] = {}
        self._at = 0

    @property
    def secret(self) -> bool:
        return bool(self.items[self._at]["secret"])

    def card(self) -> str:
        item = self.items[self._at]
        place = f" {self._at + 1} of {len(self.items)}" if len(self.items) > 1 else ""
        lines = [f"Question{place}: {item['text']}"]
        for number, option in enumerate(item["options"], 1):
            about = f": {option['description']}" if option["description"] else ""
            lines.append(f"  {number}) {option['label']}{about}")
        return visible("\n".join(lines))

    def prompt(self) -> str:
        return f"Answer ({self._ways()}; empty skips): "

    def advice(self, session_id: str) -> str:
        return f"Answer with `oysterun answer {session_id}`."

    def take(self, line: str) -> Json | None:
        if line.strip():
            self._answers[self.items[self._at]["id"]] = self._read(line.strip())
        if self._at + 1 == len(self.items):
            return {"question_id": self.id, "answers": self._answers}
        self._at += 1
        return None

    def _read(self, line: str) -> list[str]:
        item = self.items[self._at]
        labels = {str(n): option["label"] for n, option in enumerate(item["options"], 1)}
        if line in labels.values():  # Before numbers, as a label may be one.
            return [line]
        numbers = line.replace(",", " ").split() if item["multiple"] else [line]
        if numbers and all(number in labels for number in numbers):
            return [labels[number] for number in dict.fromkeys(numbers)]
        if not item["free_text"]:
            raise Misuse(f"Answer with {self._ways()}.")
        return [line]

    def _ways(self) -> str:
        item = self.items[self._at]
        numbers = "numbers" if item["multiple"] else "a number"
        return " or ".join([numbers] * bool(item["options"]) + ["text"] * item["free_text"])


_NOTHING_ASKED = {
    "id": "",
    "text": "(the agent gave no text)",
    "options": [],
    "multiple": False,
    "free_text": True,
    "secret": False,
}
