"""The host as a launchd agent."""

import os
import plistlib
import re
import shlex
import time
from pathlib import Path

from host.home import Home
from host.service.job import Job
from host.service.manager import State, run

_LABEL = "oysterun.host"
_EXIT_TIMEOUT = 30


class Launchd:
    name = "launchd"

    def __init__(self) -> None:
        self.path = Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{_LABEL}"

    def render(self, job: Job) -> str:
        environment = dict(job.environment)
        # launchd hands out the system's own ssh-agent socket, whose path is new at each login.
        if "com.apple.launchd." in environment.get("SSH_AUTH_SOCK", ""):
            del environment["SSH_AUTH_SOCK"]
        definition = {
            "Label": _LABEL,
            "ProgramArguments": job.argv,
            "EnvironmentVariables": environment,
            "WorkingDirectory": str(Path.home()),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ProcessType": "Interactive",  # Or the agents' builds are throttled.
            "ExitTimeOut": _EXIT_TIMEOUT,
            "StandardOutPath": str(_output(job.home)),
            "StandardErrorPath": str(_output(job.home)),
        }
        return plistlib.dumps(definition).decode()

    def state(self) -> State:
        run("launchctl", "print", self._domain)  # There is none without a desktop login.
        facts = dict(re.findall(r"(?m)^\t(state|pid|last exit code) = (.*)$", self._print()))
        pid = int(facts.get("pid", 0)) or None
        exited_badly = re.match(r"[1-9]", facts.get("last exit code", "")) is not None
        return State(facts.get("state", "not loaded"), pid, exited_badly and pid is None)

    def start(self) -> None:
        self._unload()
        run("launchctl", "enable", self._target)
        run("launchctl", "bootstrap", self._domain, str(self.path))

    def remove(self) -> None:
        self._unload()
        self.path.unlink()

    def logout_warning(self) -> str | None:
        return "Logging out will stop the host, until the next login."

    def output_command(self, home: Home) -> str:
        return f"tail {shlex.quote(str(_output(home)))}"

    def _print(self) -> str:
        return run("launchctl", "print", self._target, check=False)

    def _unload(self) -> None:
        """`bootout` can return while the job is still ending, and `bootstrap` then fails."""
        run("launchctl", "bootout", self._target, check=False)
        deadline = time.monotonic() + _EXIT_TIMEOUT + 5
        while self._print() and time.monotonic() < deadline:
            time.sleep(0.1)


def _output(home: Home) -> Path:
    return home.log.with_name("service.log")
