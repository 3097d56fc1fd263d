"""Commands about the agents themselves: installing them, logging in, listing them."""

import click

from host.cli.base import Failure, config, example
from host.cli.output import busy, say


@click.command(epilog=example("oysterun install", "oysterun install codex"))
@click.argument(
    "names", nargs=-1, type=click.Choice(["claude", "codex"]), metavar="[claude] [codex]"
)
def install(names: tuple[str, ...]) -> None:
    """Download the pinned agent packages (both by default) into packages_dir. Needs npm."""
    from providers.packages import PACKAGES, InstallError

    folder = config().packages
    for name in names or PACKAGES:
        package = PACKAGES[name]
        if package.problem(folder) is None:
            say(f"{name}: {package.spec} is already installed.")
            continue
        try:
            with busy(f"Installing {package.spec}"):
                path = package.install(folder)
        except InstallError as error:
            raise Failure(str(error)) from None
        say(f"{name}: installed {package.spec} in {path}")
