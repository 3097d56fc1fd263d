"""The `oysterun` command. A command's module is imported only when that command runs."""

from importlib import import_module
from typing import Any

import click

from host import __version__
from host.cli.base import Failure, add_config_option, example
from host.home import SetupError

# Heading -> command -> its module and summary. The summaries let `--help` import nothing.
COMMANDS = {
    "The host": {
        "serve": ("host.cli.serve", "Run the host in the foreground."),
        "install": ("host.cli.agents", "Download the pinned agent packages."),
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

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for heading, group in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), row[1]) for name, row in group.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            raise Failure(str(error)) from None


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
