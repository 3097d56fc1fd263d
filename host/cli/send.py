"""`send`: one message, and its turn."""

import base64
import json
import mimetypes
import sys
from pathlib import Path

import click

from host.cli.answering import ask
from host.cli.arguments import session_argument
from host.cli.base import Failure, Misuse, example
from host.cli.client import Client, Json
from host.cli.forms import form_for
from host.cli.output import interactive, remark, say
from host.cli.story import Part, Story

_BODY_LIMIT = 32 << 20
_COLOURS = {"warning": "yellow", "error": "red"}


@click.command(
    epilog=example(
        'oysterun send shop "Why does the login test fail?"', "git diff | oysterun send shop -"
    )
)
@session_argument
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option(
    "--image",
    "images",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Attach an image. Repeatable.",
)
@click.option("--steer", is_flag=True, help="Hand it into the running turn instead of queueing it.")
@click.option("--message-id", metavar="ID", help="The same id again is delivered once.")
@click.option("--wait", is_flag=True, help="In a script, wait for approvals given elsewhere.")
@click.option("-d", "--detach", is_flag=True, help="Print the message's id and do not wait.")
@click.option("--json", "as_json", is_flag=True, help="Print the turn's events as JSON lines.")
def send(
    ref: str,
    words: tuple[str, ...],
    images: tuple[Path, ...],
    steer: bool,
    message_id: str | None,
    wait: bool,
    detach: bool,
    as_json: bool,
) -> None:
    """Send a message (- reads stdin) and print the answer as it comes.

    The answer goes to stdout and all else to stderr. Exits 0 if the turn completes. Ctrl-C
    interrupts it. An approval is asked at a terminal; in a script it is left pending, and the
    command says so and exits 1.
    """
    client = Client.find()
    session = client.session(ref)
    text = _read_stdin() if words == ("-",) else " ".join(words)
    if not (text.strip() or images):
        raise Misuse("The message is empty.")
    accepted = client.post(
        "/session/send",
        session_id=session["session_id"],
        text=text,
        images=[read_image(path) for path in images],
        steer=steer,
        message_id=message_id,
    )
    if detach:
        say(json.dumps(accepted) if as_json else accepted["message_id"])
        return
    turn = _Turn(client, session["session_id"], accepted["message_id"], steer, wait, as_json)
    try:
        if session["state"] in ("working", "waiting") and not steer:
            remark("Queued behind the running turn.")
        status = turn.follow(accepted["seq"])
    except KeyboardInterrupt, click.Abort:
        status = turn.cancel()
    sys.exit(0 if status == "completed" else 1)


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(_BODY_LIMIT + 1)
    if len(data) > _BODY_LIMIT:
        raise Failure("The message is over 32 MiB. Name a file for the agent to read instead.")
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise Failure("The message is not UTF-8 text. Use --image for a picture.") from None


def read_image(path: Path) -> Json:
    """The host checks that it is one."""
    if path.stat().st_size > _BODY_LIMIT:
        raise Failure(f"{path} is too large: an image may have 20 MiB.")
    mime_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
    return {"mime_type": mime_type, "data": base64.b64encode(path.read_bytes()).decode()}


class _Turn:
    """Picks one message's turn out of a session's events, and prints it."""

    def __init__(
        self,
        client: Client,
        session_id: str,
        message_id: str,
        steer: bool,
        wait: bool,
        as_json: bool,
    ) -> None:
        self._client, self._session_id, self._message_id = client, session_id, message_id
        self._steer, self._wait, self._as_json = steer, wait, as_json
        self._story = Story()
        self._opened = False
        self._before: list[Json] = []  # Since the last turn: what a resume had to say.
        self._since_steer: list[Json] = []
        self._asked: set[str] = set()
        self._mid_line = False

    def follow(self, seq: int) -> str:
        batches = self._client.follow(self._session_id, seq)
        try:
            while True:
                for event in (batch := next(batches)):
                    seq = event["seq"]
                    if status := self._take(event):
                        return status
                # On connecting too: the turn ahead of this one may be the one that waits.
                if not batch or any(event["type"] in ("approval", "question") for event in batch):
                    self._settle(seq)
        finally:
            self._end_line()

    def cancel(self) -> str:
        """Never interrupts a turn that is someone else's."""
        session = self._client.get("/session/status", session_id=self._session_id)
        if self._message_id in session["queued"] + session["held"]:
            fields = {"session_id": self._session_id, "message_id": self._message_id}
            self._client.post("/session/withdraw", **fields)
            remark("\nWithdrawn.")
        else:
            self._client.post("/session/interrupt", session_id=self._session_id)
            remark("\nInterrupted.")
        return "interrupted"

    def _take(self, event: Json) -> str | None:
        kind = event["type"]
        if self._message_id in (event.get("message_id"), *event.get("message_ids", ())):
            match event:
                case {"type": "delivery", "status": "withdrawn"}:
                    raise Failure("The message was withdrawn.")
                case {"type": "delivery", "status": "held"}:
                    self._give_up(
                        "The message is held, as the turn before it did not complete. "
                        f"Deliver it with `oysterun release {self._session_id}`, or `withdraw` it."
                    )
                case {"type": "delivery", "status": "steered"}:
                    # The agent's answer, and even the turn's end, can overtake this news.
                    self._opened, self._before = True, self._since_steer
                case {"type": "state" | "turn_end"}:
                    self._opened = True
        if not self._opened:
            if self._steer:
                self._since_steer.append(event)
            if kind == "turn_end":
                self._before.clear()
            elif kind in ("notice", "error"):
                self._before.append(event)
            return None
        for shown in (*self._before, event):
            self._show(shown)
            if shown["type"] == "turn_end":
                return str(shown["status"])
        self._before.clear()
        return None

    def _settle(self, seq: int) -> None:
        """Deal with the open requests up to `seq`. A later one waits for the text before it."""
        for event in self._client.get("/session/pending", session_id=self._session_id)["events"]:
            if (form := form_for(event)) is None or form.id in self._asked or event["seq"] > seq:
                continue
            self._asked.add(form.id)
            self._end_line()
            if interactive():
                ask(self._client, self._session_id, form)
                continue
            remark(form.card())
            advice = form.advice(self._session_id)
            if form.blocking:
                self._give_up(
                    f"The agent is waiting for you; its request is left pending. {advice}"
                )
            else:
                remark(advice)

    def _give_up(self, reason: str) -> None:
        if not self._wait:
            raise Failure(reason)
        remark(reason)

    def _show(self, event: Json) -> None:
        if self._as_json:
            say(json.dumps(event))
            return
        for part in self._story.tell(event):
            self._print(part)

    def _print(self, part: Part) -> None:
        if part.kind == "text" and part.text:
            say(part.text, end="")
            self._mid_line = not part.text.endswith("\n")
        elif part.kind in ("tool", "note", "warning", "error") and part.text:
            self._end_line()
            remark(part.text, _COLOURS.get(part.kind, "bright_black"))

    def _end_line(self) -> None:
        if self._mid_line:
            self._mid_line = False
            say("")
