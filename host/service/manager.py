"""What the commands need of a service manager."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from host.home import Home, SetupError
from host.service.job import Job


@dataclass(frozen=True)
class State:
    """`description` is in the manager's own words."""

    description: str
    pid: int | None
    failed: bool


class Manager(Protocol):
    name: str
    path: Path

    def render(self, job: Job) -> str: ...

    def state(self) -> State:
        """Raises `SetupError` if the manager cannot be reached."""

    def start(self) -> None:
        """Load the file at `path`, and start the service or restart it."""

    def remove(self) -> None:
        """Stop the service and delete the file."""

    def logout_warning(self) -> str | None: ...

    def output_command(self, home: Home) -> str:
        """The command that shows what the host printed."""


def run(*argv: str, check: bool = True) -> str:
    """Returns stdout; a failure that is not checked returns nothing."""
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=120
        )
        if done.returncode == 0:
            return done.stdout
        reason = " ".join(done.stderr.split()) or f"exit code {done.returncode}"
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = str(error)
    if check:
        raise SetupError(
            f"`{' '.join(argv)}` failed ({reason}). "
            "Try it from your own login session, or use `oysterun serve`."
        )
    return ""
