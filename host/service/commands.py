"""`service install`, `uninstall` and `status`."""

import os
import re
import shutil
import sys
import time

import click

from host.cli.base import Failure, Misuse, config, config_path, example, json_option
from host.cli.client import Client, Json
from host.cli.output import busy, print_json, remark, say
from host.home import Home, SetupError, write_private
from host.service.job import keep_variables, left_behind, make_job
from host.service.launchd import Launchd
from host.service.manager import Manager
from host.service.systemd import Systemd

_START_TIMEOUT = 30


@click.group(epilog=example("oysterun service install"))
def service() -> None:
    """Run the host from login on, as a systemd user unit or a launchd agent."""


@service.command(
    epilog=example("oysterun service install", "oysterun service install --env ANTHROPIC_API_KEY")
)
@click.option(
    "--env",
    "names",
    multiple=True,
    metavar="NAME",
    help="Copy this variable from your shell to the home's private environment file. Repeatable.",
)
@click.option("--print", "only_print", is_flag=True, help="Print the definition; change nothing.")
def install(names: tuple[str, ...], only_print: bool) -> None:
    """Install the service and start it.

    It gets this shell's PATH and SSH_AUTH_SOCK. Run this again when they change, or after an
    upgrade: it restarts the host.
    """
    manager, home, settings = _manager(), Home(), config()
    job = make_job(home, config_path(), os.environ)
    if only_print:
        click.echo(manager.render(job), nl=False)
        return
    if unset := [name for name in names if name not in os.environ]:
        raise Misuse(f"Not set in this shell: {', '.join(unset)}")
    home.environment()  # Like the config file, it would stop the host if it is unreadable.
    running = manager.state().pid
    home.create()
    if not running:
        with home.locked():  # A host in a terminal would make the service fail again and again.
            pass
    keep_variables(home, {name: os.environ[name] for name in names})
    manager.path.parent.mkdir(parents=True, exist_ok=True)
    write_private(manager.path, manager.render(job))
    with busy("Starting the service", quiet=True):
        manager.start()
        host = _wait_for_host(manager)
    say(f"Installed {manager.path}\nThe host is listening on {host['url']}")
    warnings = [manager.logout_warning()]
    if missing := left_behind(home, settings, os.environ):
        options = " ".join(f"--env {name}" for name in missing)
        warnings.append(
            f"The service does not get this shell's {', '.join(missing)}. If agents need them, "
            f"copy them to {home.env_file}: oysterun service install {options}"
        )
    if re.search(r"/ssh-\w+/agent\.\d+$", job.environment.get("SSH_AUTH_SOCK", "")):
        warnings.append(
            "SSH_AUTH_SOCK names an ssh-agent that ends with this login. Give yours a fixed "
            "socket (ssh-agent -a), or install again after the next login."
        )
    for warning in filter(None, warnings):
        remark(warning, "yellow")


@service.command(epilog=example("oysterun service uninstall"))
def uninstall() -> None:
    """Stop the service and remove it. The home, with its history, stays."""
    manager = _manager()
    if not manager.path.exists():
        remark("The service is not installed.")
        return
    manager.remove()
    say(f"Removed {manager.path}")


@service.command(epilog=example("oysterun service status"))
@json_option
def status(as_json: bool) -> None:
    """Show whether the service runs and its host answers. Exits 1 if not."""
    manager, host = _manager(), _host()
    state = manager.state() if manager.path.exists() else None
    warning = manager.logout_warning() if state else None
    ok = bool(state and state.pid and host)
    if as_json:
        print_json(
            {
                "ok": ok,
                "manager": manager.name,
                "path": str(manager.path),
                "installed": state is not None,
                "state": state and state.description,
                "pid": state and state.pid,
                "host": host,
                "stops_at_logout": state and warning is not None,
            }
        )
    elif state is None:
        say("The service is not installed. Install it: oysterun service install")
    else:
        say(f"Service  {manager.path}")
        say(f"State    {state.description}" + (f", pid {state.pid}" if state.pid else ""))
        say(f"Host     {host['url']}, version {host['version']}" if host else "Host     no answer")
        if not ok:
            say(f"See why: {manager.output_command(Home())}")
        if warning:
            say(warning)
    sys.exit(0 if ok else 1)


def _manager() -> Manager:
    if shutil.which("systemctl"):
        return Systemd()
    if shutil.which("launchctl"):
        return Launchd()
    raise SetupError("There is neither systemd nor launchd here. Use `oysterun serve`.")


def _host() -> Json | None:
    try:
        client = Client.local()
        return {"url": client.url, "version": client.get("/healthz")["version"]}
    except Failure:
        return None


def _wait_for_host(manager: Manager) -> Json:
    """The manager knows only that a process began."""
    deadline = time.monotonic() + _START_TIMEOUT
    while time.monotonic() < deadline and not (state := manager.state()).failed:
        if state.pid and (host := _host()):
            return host
        time.sleep(0.1)
    why = manager.output_command(Home())
    raise Failure(f"The service is installed, but its host did not start. See why: {why}")
