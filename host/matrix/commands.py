"""`oysterun matrix`."""

import json
import socket
import sys
from contextlib import suppress
lazy import asyncio

import click

from host.cli.base import Failure, Misuse, config, config_path, example
from host.cli.output import remark, say
from host.home import Home, write_private
lazy from host.matrix.checks import USER_ID, is_cleartext, url_host
lazy from host.matrix.client import MatrixError, open_client
lazy from host.matrix.settings import MatrixSettings
lazy from host.matrix.token import token_file, token_variable
lazy from host.matrix.wire import Discovery, Login

_WELL_KNOWN = ".well-known", "matrix", "client"
_WARNING = (
    "Session rooms are not end-to-end encrypted. Whoever runs the homeserver can read them, and "
    "can act as an owner: that is, drive the agents on this machine."
)


@click.group(epilog=example("oysterun matrix login"))
def matrix() -> None:
    """Set up Matrix."""


@matrix.command(
    epilog=example(
        "oysterun matrix login",
        "oysterun matrix login --homeserver example.org --user host --owner @me:example.org",
    )
)
@click.option("--homeserver", metavar="URL", help="Its URL, or its server name.")
@click.option("--user", metavar="USER", help="The host's own account, not yours.")
@click.option("--owner", "owners", multiple=True, metavar="USER_ID", help="Your own account.")
def login(homeserver: str | None, user: str | None, owners: tuple[str, ...]) -> None:
    """Log the host in to a homeserver, and store its access token privately.

    A config file that has no [matrix] table is given one.
    """
    home, settings = Home(), config().matrix
    if settings and not set(owners) <= set(settings.owners):
        raise Misuse("The config file already has a [matrix] table. Edit `owners` there.")
    remark(_WARNING, "yellow")
    address = homeserver or _ask("Homeserver", settings.homeserver if settings else None)
    url = (address if "://" in address else f"https://{address}").rstrip("/")
    if not url_host(url):
        raise Misuse(f"{address!r} is not a URL, such as https://matrix.example.org.")
    if is_cleartext(url):
        remark("Over http, the password and the token travel in clear.", "yellow")
    user = user or _ask("User (the host's own account)", settings.user_id if settings else None)
    password = _ask_password()
    if not settings and not owners and sys.stdin.isatty():
        owners = (_ask("Owner (your own user id)", None),)
    if wrong := [owner for owner in owners if not USER_ID.fullmatch(owner)]:
        raise Misuse(f"{wrong[0]!r} is not a user id, such as @me:example.org.")

    url, granted = asyncio.run(_log_in(url, user, password))
    if problem := _wrong_account(granted.user_id, settings, owners):
        asyncio.run(_log_out(url, granted.access_token))
        raise Failure(problem)
    file, config_file = token_file(settings, home), config_path() or home.config
    table = _table(url, granted.user_id, owners)
    try:
        home.create()
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(file, granted.access_token + "\n")
        say(f"Logged in as {granted.user_id}. The token is in {file}.")
        if owners and not settings:
            config_file.touch(0o600)
            with config_file.open("a", encoding="utf-8") as out:
                out.write(f"\n{table}")
    except OSError as error:
        raise Failure(f"{error.filename}: {error.strerror}") from None
    if not settings:
        say(f"{'Added' if owners else 'Add this'} to {config_file}:\n\n{table}")
    elif variable := token_variable(settings, home.environment()):
        remark(f"{variable} is set, and is used instead. Unset it.", "yellow")
    say("Then restart the host. It invites the owners to its control room.")


def _ask(question: str, default: str | None) -> str:
    return str(click.prompt(question, default=default, err=True)).strip()


def _ask_password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


async def _log_in(url: str, user: str, password: str) -> tuple[str, Login]:
    """Also gives the URL that was used: a server name may delegate to another."""
    if url.startswith("https://"):
        with suppress(MatrixError):
            async with open_client(url) as client:
                found = await client.fetch("GET", *_WELL_KNOWN, gives=Discovery)
            base = found.homeserver.base_url.rstrip("/")
            if url_host(base) and not is_cleartext(base):
                url = base
    body = {
        "type": "m.login.password",
        "identifier": {"type": "m.id.user", "user": user},
        "password": password,
        "initial_device_display_name": f"Oysterun on {socket.gethostname()}",
    }
    try:
        async with open_client(url) as client:
            return url, await client.call("POST", "login", gives=Login, body=body)
    except MatrixError as error:
        step = "Check the homeserver's URL."
        if error.final:
            step = "Check the user and password. For single sign-on, set OYSTERUN_MATRIX_TOKEN."
        raise Failure(f"The login failed. {error} {'' if error.retry_after else step}") from None


async def _log_out(url: str, token: str) -> None:
    with suppress(MatrixError):
        async with open_client(url, token) as client:
            await client.do("POST", "logout")


def _wrong_account(
    user_id: str, settings: MatrixSettings | None, owners: tuple[str, ...]
) -> str | None:
    if user_id in (settings.owners if settings else owners):
        return f"{user_id} is an owner. Give the host an account of its own."
    if settings and settings.user_id != user_id:
        return (
            f"That is {user_id}, but matrix.user_id is {settings.user_id}. Change that key first."
        )
    return None


def _table(url: str, user_id: str, owners: tuple[str, ...]) -> str:
    return (
        f"[matrix]\nhomeserver = {json.dumps(url)}\nuser_id = {json.dumps(user_id)}\n"
        f"owners = {json.dumps(owners or ['@YOU:example.org'])}\n"
        'folders = []  # Where !start may open sessions, such as ["~/code"].\n'
    )
