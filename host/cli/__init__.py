"""The `oysterun` command. A command's module is imported only when that command runs."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper
from typing import Any
lazy from difflib import get_close_matches

import click

from host import __version__
from host.cli.base import Failure, add_config_option, example
from host.home import Home, SetupError

# Heading -> command -> its module and summary. The summaries let `--help` import nothing.
COMMANDS = {
    "Sessions": {
        "start": ("host.cli.starting", "Start a session in a folder."),
        "attach": ("host.cli.attach", "Chat with a session."),
        "send": ("host.cli.send", "Send one message and print the answer."),
        "ls": ("host.cli.listing", "List sessions."),
        "status": ("host.cli.listing", "Show a session and what it waits for."),
        "search": ("host.cli.listing", "Search the conversations."),
        "set": ("host.cli.control", "Change a session's name, model, effort or mode."),
        "stop": ("host.cli.control", "End a session's processes; keep its history."),
        "restart": ("host.cli.starting", "Give a session a new process."),
        "rm": ("host.cli.control", "Remove a session for good."),
        "export": ("host.cli.export", "Write a conversation as Markdown or JSON lines."),
        "import": ("host.cli.starting", "Continue a conversation from an agent's own CLI."),
    },
    "During a turn": {
        "approve": ("host.cli.answering", "Allow what the agent asks for."),
        "deny": ("host.cli.answering", "Refuse it."),
        "answer": ("host.cli.answering", "Answer the agent's question."),
        "interrupt": ("host.cli.control", "Interrupt the turn."),
        "release": ("host.cli.control", "Deliver held messages."),
        "withdraw": ("host.cli.control", "Drop held or queued messages."),
    },
    "The host": {
        "serve": ("host.cli.serve", "Run the host in the foreground."),
        "service": ("host.service.commands", "Run the host from login on."),
        "install": ("host.cli.agents", "Download the pinned agent packages."),
        "login": ("host.cli.agents", "Run an agent's own login."),
        "providers": ("host.cli.agents", "List the providers and aliases."),
        "open": ("host.cli.app", "Open the app in a browser, or on a phone."),
        "credentials": ("host.cli.app", "List the browsers that are logged in."),
        "revoke": ("host.cli.app", "Log a browser out."),
        "matrix": ("host.matrix.commands", "Set up Matrix."),
    },
    "Diagnostics": {
        "doctor": ("host.doctor.commands", "Check the setup."),
        "logs": ("host.doctor.commands", "Show the startup log."),
        "debug": ("host.doctor.commands", "Explain a failed start or turn."),
        "conformance": ("host.doctor.commands", "Check that an agent behaves as the host needs."),
    },
}
_MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        defined = vars(import_module(_MODULES[cmd_name])).values()
        return add_config_option(
            next(c for c in defined if isinstance(c, click.Command) and c.name == cmd_name)
        )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            for meant in get_close_matches(args[0], _MODULES, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {meant!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for heading, group in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), row[1]) for name, row in group.items()])

    def invoke(self, ctx: click.Context) -> Any:
        # Imports make many objects and no garbage. Scanning them, as they come and again at the
        # exit, would take a quarter of a short command's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except SetupError as error:
            raise Failure(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly.
        except OSError as error:
            with suppress(OSError):
                sys.stdout.close()  # If that is what failed, it would fail again at the exit.
            raise Failure(str(Home().explain(error))) from None


@add_config_option
@click.group(
    "oysterun",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=example("oysterun serve --open", "oysterun start ~/code/shop --attach"),
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def main() -> None:
    """Run coding agents on this machine, and drive them from a terminal, a browser or Matrix."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed, as by `<&-`.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An answer may not fit the locale's encoding.
