"""Commands about the agents themselves: installing them, logging in, listing them."""

import os
lazy import subprocess

import click

from host.cli.base import Failure, config, example, json_option, provider_named
from host.cli.client import Client
from host.cli.output import busy, print_json, print_table, remark, say
lazy from providers.errors import ProviderError
lazy from providers.packages import PACKAGES, InstallError
lazy from sessions.faults import HostError


@click.command(epilog=example("oysterun install", "oysterun install codex"))
@click.argument(
    "names", nargs=-1, type=click.Choice(["claude", "codex"]), metavar="[claude] [codex]"
)
def install(names: tuple[str, ...]) -> None:
    """Download the pinned agent packages (both by default) into packages_dir. Needs npm."""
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


@click.command(
    context_settings={"ignore_unknown_options": True},
    epilog=example("oysterun login claude", "oysterun login codex --device-auth"),
)
@click.argument("provider")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def login(provider: str, arguments: tuple[str, ...]) -> None:
    """Run an agent's own login, with the environment that its sessions get.

    ARGUMENTS are passed on to it.
    """
    chosen = provider_named(provider)
    if os.environ.get("OYSTERUN_URL") and Client.find().remote:
        remark("This logs in on this machine, not on the host at OYSTERUN_URL.", "yellow")
    try:
        launch = chosen.login_command()
    except ProviderError as error:
        body = HostError.from_provider(error, provider).body
        raise Failure(f"{body.message} {body.hint}") from None
    if code := subprocess.call([*launch.argv, *arguments], env=launch.env):
        raise Failure(
            f"The agent's login ended with exit code {code}. "
            f"See its other ways to log in: oysterun login {provider} -- --help"
        )
    remark("After a new login, restart the running sessions: oysterun restart --all")


@click.command(epilog=example("oysterun providers"))
@json_option
def providers(as_json: bool) -> None:
    """List the providers and aliases. Logins and models are learned from sessions."""
    reply = Client.find().get("/providers")
    if as_json:
        print_json(reply)
        return
    rows = [
        [
            p["name"],
            p["kind"],
            p["auth_state"] if p["available"] else "unavailable",
            p["problem"] or ", ".join(model["id"] for model in p["models"]),
        ]
        for p in reply["providers"]
    ]
    for name, alias in reply["aliases"].items():
        candidates = (f"{c['provider']} {c['model'] or ''}".strip() for c in alias["candidates"])
        rows.append([name, "alias", "", ", then ".join(candidates)])
    print_table(["Name", "Kind", "State", "Models"], rows)
