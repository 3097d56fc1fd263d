"""The host as a systemd user unit."""

import os
import re

import platformdirs

from host.home import Home
from host.service.job import Job
from host.service.manager import State, run

_UNIT = "oysterun.service"
_TEMPLATE = """\
# Written by `oysterun service install`. Keys belong in the home's `environment` file.
[Unit]
Description=Oysterun Host
StartLimitIntervalSec=60
StartLimitBurst=5

[Service]
Type=exec
ExecStart={command}
{environment}
Restart=on-failure
RestartSec=2
# An agent's command that is killed for memory must not take every session with it.
OOMPolicy=continue
# Only the host gets SIGTERM, so that it ends its agents in good order.
KillMode=mixed
TimeoutStopSec=30

[Install]
WantedBy=default.target
"""


class Systemd:
    name = "systemd"

    def __init__(self) -> None:
        self.path = platformdirs.user_config_path("systemd") / "user" / _UNIT

    def render(self, job: Job) -> str:
        program, *arguments = job.argv
        # `$` is expanded in arguments, but neither in the program's path nor in `Environment`.
        words = [program, *(argument.replace("$", "$$") for argument in arguments)]
        variables = (f"{name}={value}" for name, value in job.environment.items())
        return _TEMPLATE.format(
            command=" ".join(map(_quote, words)),
            environment="\n".join(f"Environment={_quote(variable)}" for variable in variables),
        )

    def state(self) -> State:
        shown = _systemctl("show", _UNIT, "--property=ActiveState,SubState,MainPID")
        facts = dict(line.split("=", 1) for line in shown.splitlines() if "=" in line)
        active, detail = facts.get("ActiveState", "unknown"), facts.get("SubState", "unknown")
        failed = active == "failed" or detail == "auto-restart"
        return State(f"{active} ({detail})", int(facts.get("MainPID", 0)) or None, failed)

    def start(self) -> None:
        _systemctl("daemon-reload")
        _systemctl("enable", _UNIT)
        _systemctl("reset-failed", _UNIT, check=False)  # Or a spent start limit refuses it.
        _systemctl("restart", _UNIT)

    def remove(self) -> None:
        _systemctl("disable", "--now", _UNIT)
        self.path.unlink()
        _systemctl("daemon-reload")

    def logout_warning(self) -> str | None:
        linger = run("loginctl", "show-user", str(os.getuid()), "--property=Linger", check=False)
        if linger.strip() == "Linger=yes":
            return None
        return "Logging out will stop the host. To keep it running: loginctl enable-linger"

    def output_command(self, home: Home) -> str:
        return f"journalctl --user -u {_UNIT} -n 20"


def _systemctl(*arguments: str, check: bool = True) -> str:
    return run("systemctl", "--user", *arguments, check=check)


def _quote(word: str) -> str:
    word = re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%")
    return '"' + re.sub(r"[\x00-\x1f\x7f]", lambda found: f"\\x{ord(found[0]):02x}", word) + '"'
