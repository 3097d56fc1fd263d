"""A fake agent as a command, and what it recorded."""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import processes_under

ROOT = Path(__file__).resolve().parents[2]
FAKES = ROOT / "fixtures" / "fake_providers"


@dataclass
class Launch:
    pid: int
    arguments: list
    cwd: str
    env: dict
    messages: list

    @property
    def methods(self):
        return [message["method"] for message in self.messages if "method" in message]


class Program:
    """An executable that runs one of the fakes with the chosen faults."""

    def __init__(self, folder, name, script):
        self.state = folder / "state"
        self.path = folder / "bin" / name
        self._script = FAKES / script
        self.path.parent.mkdir(parents=True)
        self.state.mkdir()
        self.set_faults()

    def set_faults(self, *faults, reason=None):
        """Takes effect from the next launch. With no faults, it is healthy again."""
        argv = [sys.executable, "-S", str(self._script), f"--state={self.state}"]
        argv += [f"--fault={fault}" for fault in faults]
        argv += [] if reason is None else [f"--reason={reason}"]
        draft = self.path.with_suffix(".new")
        draft.write_text(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n')
        draft.chmod(0o755)
        draft.replace(self.path)

    def launches(self):
        """Oldest first. Each start of a Codex makes two: the preflight, then the runtime."""
        launches = []
        for path in sorted(self.state.glob("launch-*"), key=lambda path: int(path.stem[7:])):
            if lines := [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]:
                launches.append(Launch(**lines[0], messages=lines[1:]))
        return launches

    def received(self, method):
        """The params of each such message, over all launches."""
        messages = (message for launch in self.launches() for message in launch.messages)
        return [message.get("params") for message in messages if message.get("method") == method]

    def alive(self):
        """Its live processes, and their awkward descendants."""
        return processes_under(self.state)

    def open_gate(self):
        """Let WAIT and the `gate:` faults go on."""
        (self.state / "gate").touch()

    def close_gate(self):
        (self.state / "gate").unlink()


class Fake(Program):
    """A fake provider of kind codex, acp or claude. `settings` is its table in the config.

    One of kind claude is the ACP fake as the adapter, with a fake `claude` command as `cli`.
    """

    def __init__(self, folder, kind, *faults, reason=None, **settings):
        super().__init__(folder, kind, "fake_codex.py" if kind == "codex" else "fake_acp.py")
        self.kind = kind
        self.set_faults(*faults, reason=reason)
        command = {"command": str(self.path)}
        if kind == "claude":
            self.cli = Program(folder / "cli", "claude", "fake_claude.py")
            self.cli.set_faults(*({"logged-out"} & {*faults}))
            command = {"command": str(self.cli.path), "adapter": [str(self.path)]}
        # No spare, so that launches can be counted; and time enough on a busy machine.
        defaults = {"kind": kind, "standby": False, "preflight_timeout": 60}
        self.settings = defaults | command | settings

    def prompts(self):
        """The text of each prompt that began a turn, over all launches."""
        method, key = (
            ("turn/start", "input") if self.kind == "codex" else ("session/prompt", "prompt")
        )
        return ["".join(part.get("text", "") for part in p[key]) for p in self.received(method)]
