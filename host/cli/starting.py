"""Commands that start an agent's process: `start`, `import` and `restart`."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from uuid import uuid4

import click

from host.cli.arguments import by_prefix, choice_options, sessions_argument
from host.cli.base import Failure, Misuse, example, json_option
from host.cli.client import Client, Json, Refused
from host.cli.control import resolve_all
from host.cli.listing import list_sessions
from host.cli.output import age, busy, folder, print_json, print_table, remark, say, title
from host.home import locate
lazy from host.cli.attach import need_terminal, run_chat
lazy from host.cli.stages import post_with_stages

_AT_ONCE = 4


def _start_options[F: Callable[..., Any]](command: F) -> F:
    for option in (
        json_option,
        click.option("-a", "--attach", is_flag=True, help="Then chat with it."),
        click.option(
            "--request-id", metavar="ID", help="The same id again gives the same session."
        ),
        click.option(
            "--agent-id", metavar="ID", help="A label for logs. Default: the folder's name."
        ),
        click.option(
            "--trust/--no-trust",
            default=None,
            help="Whether the folder's own hooks, MCP servers and rules load. It is remembered.",
        ),
        choice_options,
        click.option("-p", "--provider", metavar="NAME", help="A provider, or an alias."),
    ):
        command = option(command)
    return command


@click.command(epilog=example("oysterun start ~/code/shop --provider codex --name shop --attach"))
@click.argument("cwd", metavar="[FOLDER]", default=".", type=click.Path(readable=False))
@_start_options
@click.option(
    "--import-id", metavar="ID", help="Continue a copy of this conversation; see `import`."
)
def start(cwd: str, **options: Any) -> None:
    """Start a session in FOLDER (default: this one) and print its id."""
    # `~` is left to the host, whose home it means.
    cwd = cwd if cwd.startswith("~") else os.path.normpath(locate(cwd))
    _start(Client.find(), cwd=cwd, **options)


@click.command("import", epilog=example("oysterun import", "oysterun import 0199c3e1-7a --attach"))
@click.argument("conversation", required=False)
@_start_options
def import_conversation(conversation: str | None, provider: str | None, **options: Any) -> None:
    """List the conversations begun in Codex's and Claude's own CLIs, or continue one.

    CONVERSATION is an id from the list, or a unique prefix of one. The session gets a copy of
    it, so the original can stay open in its terminal.
    """
    client = Client.find()
    found = _conversations(client, provider)
    if conversation is not None:
        c = by_prefix(conversation, found, "conversation", "import")
        _start(
            client, cwd=c["cwd"], provider=c["provider"], import_id=c["conversation_id"], **options
        )
    elif options["as_json"]:
        print_json({"conversations": found})
    elif not found:
        remark("There are no conversations to import.")
    else:
        print_table(
            ["Id", "Provider", "Updated", "Folder", "Title"],
            [
                [
                    c["conversation_id"],
                    c["provider"],
                    age(c["updated_at"]),
                    folder(c["cwd"]),
                    c["title"],
                ]
                for c in found
            ],
        )


@click.command(epilog=example("oysterun restart shop", "oysterun restart --all"))
@sessions_argument(required=False)
@click.option("--all", "everything", is_flag=True, help="Every running session.")
@click.option("--fresh", is_flag=True, help="Go on without a context that the agent has lost.")
@json_option
def restart(refs: tuple[str, ...], everything: bool, fresh: bool, as_json: bool) -> None:
    """Give a session a new process with the same context, as after a login or an upgrade.

    A running turn is interrupted.
    """
    if bool(refs) == everything:
        raise Misuse("Name a session, or give --all.")
    if everything and fresh:
        raise Misuse("--fresh drops a session's context, so name the sessions.")
    client = Client.find()
    if len(refs) == 1:
        fields = {"session_id": client.session(refs[0])["session_id"], "fresh": fresh}
        _report("Restarted", _post(client, "/session/restart", fields, "session_id", as_json))
        return
    sessions = resolve_all(client, refs)
    sessions = sessions or list_sessions(sys.maxsize, client, running=True)["sessions"]

    def restart_one(session: Json) -> Json:
        try:
            result = client.post("/session/restart", session_id=session["session_id"], fresh=fresh)
        except Refused as refusal:
            remark(f"Could not restart {title(session)}.\n{refusal.message}", "red")
            return {"session_id": session["session_id"], "error": refusal.error}
        _report("Restarted", result)
        return result

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        results = list(pool.map(restart_one, sessions))
    if as_json:
        print_json({"sessions": results})
    elif not results:
        remark("No sessions are running.")
    sys.exit(1 if any("error" in result for result in results) else 0)


def _start(client: Client, *, attach: bool, as_json: bool, **fields: Any) -> None:
    if attach:
        need_terminal()
    fields["request_id"] = fields["request_id"] or uuid4().hex
    try:
        session = _post(client, "/session/start", fields, "request_id", as_json)
    except KeyboardInterrupt:
        # A start that has a request id outlives its client, unless it is told otherwise.
        with suppress(Refused):
            client.post("/session/cancel", request_id=fields["request_id"])
        raise
    _report("Started", session)
    if attach:
        run_chat(client, session)
    elif not as_json:
        say(session["session_id"])


def _post(client: Client, route: str, fields: Json, key: str, as_json: bool) -> Json:
    try:
        if as_json:
            print_json(result := client.post(route, **fields))
            return result

        return post_with_stages(client, route, fields, key)
    except Refused as refusal:
        if as_json:
            print_json({"error": refusal.error})
        raise


def _report(done: str, session: Json) -> None:
    choices = filter(None, (session[choice] for choice in ("provider", "model", "mode")))
    remark(f"{done} {title(session)}: {', '.join(choices)}.")
    if session["auth_state"] == "auth_required":
        remark(
            f"The agent is not logged in. Run `oysterun login {session['provider']}`, "
            f"then `oysterun restart {session['session_id']}`.",
            "yellow",
        )


def _conversations(client: Client, provider: str | None) -> list[Json]:
    """Newest first. Unless one provider was asked for, a broken one costs only its own."""

    def of(name: str) -> list[Json]:
        try:
            listed = client.get("/provider/conversations", provider=name)["conversations"]
        except Refused as refusal:
            if provider:
                raise
            remark(f"{name}: {refusal.message}", "yellow")
            return []
        return [{**conversation, "provider": name} for conversation in listed]

    known = [] if provider else client.get("/providers")["providers"]
    names = (
        [provider]
        if provider
        else [p["name"] for p in known if p["available"] and p["kind"] != "acp"]
    )
    if not names:
        raise Failure("Neither Codex nor Claude is available to ask. See why: oysterun doctor")
    with busy("Asking the agents", quiet=True), ThreadPoolExecutor(_AT_ONCE) as pool:
        found = [conversation for listed in pool.map(of, names) for conversation in listed]
    return sorted(found, key=lambda conversation: conversation["updated_at"] or "", reverse=True)
