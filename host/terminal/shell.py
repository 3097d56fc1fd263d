"""What runs in a terminal: the user's shell, in which `oysterun` means this host."""

import os
import pwd
import shlex
import sys
from pathlib import Path

from host.context import Host
from host.home import write_private
from host.terminal.pty import Command
from providers.errors import ProviderError
from sessions.faults import HostError, invalid

_MACOS = sys.platform == "darwin"


def user_shell(host: Host) -> Command:
    """As the platform's own terminals run it. On Debian, a login shell would reset PATH."""
    environment = _for_terminal(host.site.environment)
    search = [str(_install_command(host)), environment.get("PATH") or os.defpath]
    environment |= {"PATH": os.pathsep.join(search), "OYSTERUN_HOME": str(host.home.path)}
    shell = environment.get("SHELL") or _account_shell() or "/bin/sh"
    return Command([shell, "-l"] if _MACOS else [shell], environment)


async def login_command(host: Host, provider: str) -> Command:
    """Runs on Trio."""
    if provider not in host.sessions.providers:
        raise invalid("login", f"There is no provider named {provider!r}.")
    try:
        launch = host.sessions.providers[provider].login_command()
    except ProviderError as error:
        error.redact(host.site.redact)
        raise HostError.from_provider(error, provider) from None
    return Command(list(launch.argv), _for_terminal(launch.env))


def _for_terminal(inherited: dict[str, str]) -> dict[str, str]:
    """Describe this terminal, and not the one that the host was started from."""
    stale = ("COLUMNS", "LINES", "TERM_PROGRAM", "TERM_SESSION_ID", "TERMCAP", "TMUX", "STY")
    environment = {name: value for name, value in inherited.items() if name not in stale}
    environment |= {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    if not environment.keys() & {"LANG", "LC_ALL", "LC_CTYPE"}:  # A service manager sets none.
        environment["LC_CTYPE"] = "UTF-8" if _MACOS else "C.UTF-8"
    return environment


def _account_shell() -> str | None:
    try:
        return pwd.getpwuid(os.getuid()).pw_shell
    except KeyError:  # A container may run under a user id that has no account.
        return None


def _install_command(host: Host) -> Path:
    """A folder with only `oysterun` in it. Our environment's own would bring its `python` too."""
    packages = str(Path(__file__).parents[2])
    program = (
        f"import sys; sys.path.insert(0, {packages!r}); "
        "from host.cli import main; main(prog_name='oysterun')"
    )
    argv = [sys.executable, "-P", "-c", program]
    if host.config_path:
        argv += ["--config", str(host.config_path.absolute())]
    script = host.home.path / "bin" / "oysterun"
    text = f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n'
    # Left alone when it is right, so that a terminal opens on a full disk, to clear it.
    if not (os.access(script, os.X_OK) and script.read_bytes() == text.encode()):
        script.parent.mkdir(mode=0o700, exist_ok=True)
        write_private(script, text)
        script.chmod(0o700)
    return script.parent
