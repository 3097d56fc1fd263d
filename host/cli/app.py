"""Commands that let a browser into the app, and shut it out again."""

import os
import sys
from urllib.parse import urlsplit
lazy import webbrowser

import click
lazy import segno

from host.cli.arguments import by_prefix
from host.cli.base import Failure, Misuse, example, json_option
from host.cli.client import Client, Json
from host.cli.output import age, one_line, print_json, print_table, remark, say


@click.command("open", epilog=example("oysterun open", "oysterun open --qr"))
@click.option("--qr", is_flag=True, help="Show the link at public_url as a QR code, for a phone.")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def open_app(qr: bool, no_browser: bool) -> None:
    """Open the app through a one-time login link, and print the link."""
    client = Client.find()
    code = client.post("/auth/code")
    # At the address that reached the host from here, which a tunnel makes differ from its own.
    parts = urlsplit(code["url"])
    link = f"{client.url}{parts.path}#{parts.fragment}"
    if qr:
        if not (link := code["public_url"]):
            raise Failure("A phone cannot reach this host. Set public_url in its config file.")
        segno.make(link, micro=False).terminal(compact=True, border=2)
    say(link)
    remark("The link works once, and for five minutes.")
    # With no desktop, `webbrowser` would fill the terminal with a text browser and use the link up.
    desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & {*os.environ}
    if desktop and not (qr or no_browser):
        webbrowser.open(link)


@click.command(epilog=example("oysterun credentials"))
@json_option
def credentials(as_json: bool) -> None:
    """List the browsers that are logged in to the app, and the login links not yet used."""
    reply = Client.find().get("/auth/credentials")
    if as_json:
        print_json(reply)
    elif known := _with_links(reply):
        rows = [[c["credential_id"], c["label"], age(c["created_at"])] for c in known]
        print_table(["Id", "Held by", "Made"], rows)
    else:
        remark("No browser is logged in. Log one in: oysterun open")


@click.command(epilog=example("oysterun revoke 3f9a", "oysterun revoke --all"))
@click.argument("credential", required=False)
@click.option("--all", "everything", is_flag=True, help="Every browser and link.")
def revoke(credential: str | None, everything: bool) -> None:
    """Log a browser out. CREDENTIAL is an id from `credentials`, or a unique prefix of one."""
    if bool(credential) == everything:
        raise Misuse("Name a credential, or give --all.")
    client = Client.find()
    known = _with_links(client.get("/auth/credentials"))
    chosen = [by_prefix(credential, known, "credential", "credentials")] if credential else known
    for c in chosen:
        client.post("/auth/revoke", credential_id=c["credential_id"])
        remark(f"Revoked {c['credential_id']} ({one_line(c['label'])}).")


def _with_links(reply: Json) -> list[Json]:
    return [*reply["credentials"], *({**link, "label": "unused link"} for link in reply["links"])]
