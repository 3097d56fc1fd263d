"""Commands that change a session that exists."""

import click

from host.cli.arguments import choice_options, session_argument, sessions_argument
from host.cli.base import Failure, Misuse, example
from host.cli.client import Client, Json
from host.cli.output import interactive, one_line, remark, title

_message_argument = click.argument("message_id", required=False)


@click.command(epilog=example("oysterun stop shop"))
@sessions_argument()
def stop(refs: tuple[str, ...]) -> None:
    """End a session's processes. Its history stays, and the next message resumes it."""
    client = Client.find()
    for session in resolve_all(client, refs):
        client.post("/session/stop", session_id=session["session_id"])
        remark(f"Stopped {title(session)}.")


@click.command(epilog=example("oysterun rm shop"))
@sessions_argument()
@click.option("-y", "--yes", is_flag=True, help="Do not ask, even at a terminal.")
def rm(refs: tuple[str, ...], yes: bool) -> None:
    """Stop a session, and remove its conversation from the database and the search index."""
    client = Client.find()
    sessions = resolve_all(client, refs)
    if interactive() and not yes:
        click.confirm(f"Remove {', '.join(map(title, sessions))} for good?", abort=True, err=True)
    for session in sessions:
        client.post("/session/delete", session_id=session["session_id"])
        remark(f"Removed {title(session)}.")


@click.command(epilog=example("oysterun interrupt shop"))
@session_argument
def interrupt(ref: str) -> None:
    """Interrupt the running turn. Queued messages are held."""
    client = Client.find()
    session = client.session(ref)
    client.post("/session/interrupt", session_id=session["session_id"])
    was_busy = session["state"] in ("starting", "working", "waiting")
    remark(f"Interrupted {title(session)}." if was_busy else "No turn was running.")


@click.command(epilog=example("oysterun release shop"))
@session_argument
@_message_argument
def release(ref: str, message_id: str | None) -> None:
    """Deliver the messages that were held after an interrupt or a failure, or one of them."""
    remark(f"Messages released: {_move_held('/session/release', ref, message_id)}.")


@click.command(epilog=example("oysterun withdraw shop"))
@session_argument
@_message_argument
def withdraw(ref: str, message_id: str | None) -> None:
    """Drop the held messages, or one that is held or queued. `status` lists them."""
    remark(f"Messages withdrawn: {_move_held('/session/withdraw', ref, message_id)}.")


@click.command("set", epilog=example("oysterun set shop --model haiku --mode plan"))
@session_argument
@choice_options
def set_choices(ref: str, **choices: str | None) -> None:
    """Change a session's name, model, effort or mode. `status` lists what its agent offers."""
    changed = [choice for choice, value in choices.items() if value is not None]
    if not changed:
        raise Misuse("Give --name, --model, --effort or --mode.")
    client = Client.find()
    session_id = client.session(ref)["session_id"]
    session = client.post("/session/update", session_id=session_id, **choices)
    for choice in changed:
        remark(one_line(f"The {choice} is now {session[choice]}."))


def resolve_all(client: Client, refs: tuple[str, ...]) -> list[Json]:
    """All before any is acted on, so that a typo leaves nothing half done."""
    return list({s["session_id"]: s for s in map(client.session, refs)}.values())


def _move_held(route: str, ref: str, message_id: str | None) -> int:
    client = Client.find()
    session = client.session(ref)
    see = f"See the queue: oysterun status {session['session_id']}"
    if message_id and message_id not in session["held"] + session["queued"]:
        raise Failure(f"No message {message_id!r} is held or queued. {see}")
    if not (message_id or session["held"]):
        raise Failure(f"No message is held. {see}")
    client.post(route, session_id=session["session_id"], message_id=message_id)
    return 1 if message_id else len(session["held"])
