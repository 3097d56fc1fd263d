"""`serve`. Whatever this module imports stays in the host's memory."""

import os
import sys
from importlib import import_module
lazy import subprocess

import click

from host.cli.base import config_path, example
from host.home import Home
lazy from host.serve import serve as run_host


@click.command(epilog=example("oysterun serve --open"))
@click.option("--open", "open_app", is_flag=True, help="Open the app once the host listens.")
def serve(open_app: bool) -> None:
    """Run the host in the foreground, until Ctrl-C."""

    def on_ready(url: str) -> None:
        click.echo(f"Oysterun Host is listening on {url}")
        if open_app:
            _open_app()

    _import_aiohttp_lazily()
    run_host(Home(), config_path(), on_ready)


def _import_aiohttp_lazily() -> None:
    """Its server would bring its client and the system's certificates, which take 7 MB."""
    mode = sys.get_lazy_imports()
    sys.set_lazy_imports("all")
    try:
        import_module("aiohttp.web")
    finally:
        sys.set_lazy_imports(mode)


def _open_app() -> None:
    """In a child, so that the host never loads the client's libraries."""
    # The link is for this host, even in a shell that points its commands at another.
    remote = ("OYSTERUN_URL", "OYSTERUN_TOKEN")
    environment = {name: value for name, value in os.environ.items() if name not in remote}
    argv = [sys.executable, "-P", "-m", "host", "open"]
    subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, check=False)
