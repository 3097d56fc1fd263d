"""Commands that look at sessions: `ls`, `search` and `status`."""

import sys

import click

from host.cli.arguments import session_argument
from host.cli.base import example, json_option
from host.cli.client import Client, Json
from host.cli.output import age, folder, one_line, print_json, print_table, remark, say, short
lazy from host.cli.forms import form_for

_PAGE = 1000
_limit_option = click.option(
    "--limit", type=click.IntRange(1), default=50, show_default=True, help="The most to show."
)


@click.command(epilog=example("oysterun ls --running"))
@click.option("--running", is_flag=True, help="Only those that have a process.")
@_limit_option
@click.option("-a", "--all", "everything", is_flag=True, help="No limit.")
@json_option
def ls(running: bool, limit: int, everything: bool, as_json: bool) -> None:
    """List sessions, newest first."""
    sessions = list_sessions(sys.maxsize if everything else limit, running=running)["sessions"]
    if as_json:
        print_json({"sessions": sessions})
    elif not sessions:
        remark(f"No sessions{' are running' if running else ''}. Start one: oysterun start FOLDER")
    else:
        print_table(
            ["Id", "Name", "State", "Provider", "Folder", "Updated"],
            [
                [*_identity(s), s["state"], s["provider"], folder(s["cwd"]), age(s["updated_at"])]
                for s in sessions
            ],
        )


@click.command(epilog=example("oysterun search flaky migration"))
@click.argument("words", nargs=-1, required=True)
@_limit_option
@json_option
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find the sessions whose conversation or name has these words."""
    found = list_sessions(limit, q=" ".join(words))
    if as_json:
        print_json(found)
    elif not found["sessions"]:
        remark("Nothing matches.")
    else:
        print_table(
            ["Id", "Name", "Updated", "Match"],
            [
                [*_identity(s), age(s["updated_at"]), found["snippets"].get(s["session_id"], "")]
                for s in found["sessions"]
            ],
        )


@click.command(epilog=example("oysterun status shop"))
@session_argument
@json_option
def status(ref: str, as_json: bool) -> None:
    """Show a session, the models and modes that it offers, and what it is waiting for."""
    client = Client.find()
    session = client.session(ref)
    offer = client.get("/session/offer", session_id=session["session_id"])
    pending = client.get("/session/pending", session_id=session["session_id"])["events"]
    if as_json:
        print_json({**session, "offer": offer, "pending_events": pending})
        return
    facts = {
        "Id": session["session_id"],
        "Name": session["name"],
        "State": session["state"],
        "Folder": session["cwd"],
        "Provider": session["provider"],
        "Login": session["auth_state"],
    }
    for choice, offered in choices_in(offer).items():
        others = f" (offered: {', '.join(offered)})" if offered else ""
        facts[choice.title()] = f"{session[choice] or 'default'}{others}"
    for label, fact in facts.items():
        say(f"{label:<10}{one_line(fact)}")
    for event in pending:
        if form := form_for(event):
            say(f"\n{form.card()}\n{form.advice(session['session_id'])}")
        elif event["type"] == "user_message":
            label = "Held" if event["message_id"] in session["held"] else "Queued"
            say(f"{label:<10}{event['message_id']}  {one_line(event['text'])[:200]}")


def choices_in(offer: Json) -> dict[str, list[str]]:
    models = [model["id"] for model in offer["models"]]
    return {"model": models, "effort": offer["efforts"], "mode": offer["modes"]}


def list_sessions(limit: int, client: Client | None = None, **query: object) -> Json:
    client = client or Client.find()
    sessions: list[Json] = []
    snippets: dict[str, str] = {}
    while wanted := min(limit - len(sessions), _PAGE):
        before = sessions[-1]["session_id"] if sessions else None
        page = client.get("/sessions", limit=wanted, before=before, **query)
        sessions += page["sessions"]
        snippets |= page["snippets"]
        if len(page["sessions"]) < wanted:
            break
    return {"sessions": sessions, "snippets": snippets}


def _identity(session: Json) -> list[str]:
    return [short(session["session_id"]), session["name"]]
