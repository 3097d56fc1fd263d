"""Commands that answer a waiting agent: `approve`, `deny` and `answer`."""

import sys
import termios

import click

from host.cli.arguments import session_argument
from host.cli.base import Failure, Misuse, example
from host.cli.client import Client, Json, Refused
from host.cli.forms import Form, QuestionForm
from host.cli.output import interactive, one_line, remark

_approval_argument = click.argument("approval_id", required=False)


@click.command(epilog=example("oysterun approve shop"))
@session_argument
@_approval_argument
@click.option("--always", is_flag=True, help="Also allow the like of it from now on.")
def approve(ref: str, approval_id: str | None, always: bool) -> None:
    """Allow what the agent asks for. `status` shows it; name it if several are open."""
    title = _decide(ref, approval_id, "allow_always" if always else "allow")
    remark(f"Allowed: {title}")


@click.command(epilog=example("oysterun deny shop"))
@session_argument
@_approval_argument
def deny(ref: str, approval_id: str | None) -> None:
    """Refuse what the agent asks for. `status` shows it; name it if several are open."""
    remark(f"Denied: {_decide(ref, approval_id, 'deny')}")


@click.command(epilog=example("oysterun answer shop", "oysterun answer shop 2 'Use Postgres'"))
@session_argument
@click.argument("answers", nargs=-1)
@click.option("--skip", is_flag=True, help="Give no answer.")
def answer(ref: str, answers: tuple[str, ...], skip: bool) -> None:
    """Answer the agent's oldest open questions.

    Give one answer for each question: an option's number or label, or text. With none, you are
    asked.
    """
    if skip and answers:
        raise Misuse("Give answers or --skip, not both.")
    client = Client.find()
    session_id = client.session(ref)["session_id"]
    form = QuestionForm(_open_requests(client, session_id, "question")[0])
    if not (answers or skip) and interactive():
        ask(client, session_id, form)
        return
    answers = ("",) * len(form.items) if skip else answers
    if len(answers) != len(form.items):
        asked = " ".join(repr(item["text"]) for item in form.items)
        raise Misuse(f"Give one answer for each of: {asked}")
    *_, fields = map(form.take, answers)
    client.post(form.route, session_id=session_id, **fields or {})
    remark("Skipped." if skip else "Answered.")


def ask(client: Client, session_id: str, form: Form) -> None:
    """Fill in a form at the terminal, and send it."""
    fields = None
    while fields is None:
        remark(form.card(), "yellow")
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed earlier approves nothing.
        fields = _read_answer(form)
    try:
        client.post(form.route, session_id=session_id, **fields)
    except Refused as refusal:
        if refusal.code != "conflict":
            raise
        remark(refusal.message)


def _read_answer(form: Form) -> Json | None:
    while True:
        line = click.prompt(
            form.prompt(), "", form.secret, prompt_suffix="", show_default=False, err=True
        )
        try:
            return form.take(line)
        except Misuse as misuse:
            remark(misuse.message)


def _decide(ref: str, approval_id: str | None, decision: str) -> str:
    client = Client.find()
    session_id = client.session(ref)["session_id"]
    approvals = _open_requests(client, session_id, "approval")
    chosen = [event for event in approvals if event["approval_id"].startswith(approval_id or "")]
    if len(chosen) != 1:
        names = (f"{event['approval_id']} ({one_line(event['title'])})" for event in approvals)
        raise Failure(f"Name one of the open approvals: {', '.join(names)}")
    fields = {"approval_id": chosen[0]["approval_id"], "decision": decision}
    client.post("/session/approve", session_id=session_id, **fields)
    return one_line(chosen[0]["title"])


def _open_requests(client: Client, session_id: str, kind: str) -> list[Json]:
    pending = client.get("/session/pending", session_id=session_id)["events"]
    if requests := [event for event in pending if event["type"] == kind]:
        return requests
    raise Failure(f"No {kind} is open. See what the session is doing: oysterun status {session_id}")
