"""`attach`: a chat in the terminal. What is finished goes to the scrollback, as ordinary output."""

import sys
lazy import asyncio

import click

from host.cli.arguments import session_argument
from host.cli.base import Misuse, example
from host.cli.client import Client, Json
lazy from host.cli.attach.chat import Chat

_HISTORY = 10


@click.command(epilog=example("oysterun attach shop"))
@session_argument
@click.option(
    "--history",
    type=click.IntRange(0),
    default=_HISTORY,
    show_default=True,
    help="How many of your recent messages to show, with their answers.",
)
def attach(ref: str, history: int) -> None:
    """Chat with a session. Ctrl-C interrupts; Ctrl-D detaches, and the agent carries on.

    Type /help there for the rest.
    """
    client = Client.find()
    session = client.session(ref)
    need_terminal()
    run_chat(client, session, history)


def need_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Misuse("Attaching needs a terminal. In a script, use `oysterun send`.")


def run_chat(client: Client, session: Json, history: int = _HISTORY) -> None:
    asyncio.run(Chat(client, session).run(history))
