"""Arguments and options that several session commands take."""

from collections.abc import Callable
from typing import Any

import click
from click.shell_completion import CompletionItem

from host.cli.base import Failure
from host.cli.client import Client, Json
from host.cli.output import one_line

MODES = ("ask", "accept_edits", "plan", "full_access")


def _complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    try:
        sessions = Client.find().get("/sessions", limit=200)["sessions"]
    except Failure:
        return []
    names = [session["name"] for session in sessions]
    items = []
    for session in sessions:
        name = session["name"]
        # Shells insert a completion as it is, so a name that needs quoting is offered by its id.
        usable = names.count(name) == 1 and all(c.isalnum() or c in "._-" for c in name)
        words = [name, session["session_id"]] if usable else [session["session_id"]]
        about = one_line(f"{name}, {session['state']}")
        items += [CompletionItem(word, help=about) for word in words if word.startswith(typed)][:1]
    return items


session_argument = click.argument("ref", metavar="SESSION", shell_complete=_complete)


def sessions_argument[F: Callable[..., Any]](*, required: bool = True) -> Callable[[F], F]:
    metavar = "SESSION..." if required else "[SESSION]..."
    return click.argument(
        "refs", nargs=-1, required=required, metavar=metavar, shell_complete=_complete
    )


def choice_options[F: Callable[..., Any]](command: F) -> F:
    """What can be chosen at a start, and changed later."""
    for option in (
        click.option("--mode", type=click.Choice(MODES), help="What it may do without asking."),
        click.option("--effort", metavar="LEVEL", help="The reasoning effort."),
        click.option("-m", "--model", metavar="MODEL", help="The model."),
        click.option("-n", "--name", metavar="NAME", help="The session's name."),
    ):
        command = option(command)
    return command


def by_prefix(prefix: str, items: list[Json], noun: str, lister: str) -> Json:
    """The one item whose id begins so. `lister` is the command that shows them."""
    fitting = [item for item in items if item[f"{noun}_id"].startswith(prefix)]
    if len(fitting) != 1:
        fits = f"several {noun}s" if fitting else f"no {noun}"
        raise Failure(f"{prefix!r} fits {fits}. List them: oysterun {lister}")
    return fitting[0]
