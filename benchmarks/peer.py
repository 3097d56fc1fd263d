"""The peer: sandbox-agent, an ACP host written in Rust."""

import itertools
import secrets
import subprocess
import time
from functools import cache

import platformdirs
import psutil

from benchmarks.client import Http, free_port, wait_until_served
from benchmarks.contenders import Session, open_acp, result_of
from benchmarks.processes import kill_tree
from fixtures import offline

VERSION = "0.4.2"
NAME = f"sandbox-agent {VERSION}"
_BINARY = "node_modules/@sandbox-agent/cli-*/bin/sandbox-agent"


@cache
def install():
    folder = platformdirs.user_cache_path("oysterun-benchmarks") / f"sandbox-agent-{VERSION}"
    if not any(folder.glob(_BINARY)):
        folder.mkdir(parents=True, exist_ok=True)
        flags = ["--prefix", str(folder), "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(["npm", "install", *flags, f"@sandbox-agent/cli@{VERSION}"], check=True)
    binary = next(folder.glob(_BINARY))
    binary.chmod(0o755)
    return binary


class Peer:
    """It runs one ACP program, in the place of Claude's adapter. `cli` stands for `claude`."""

    def __init__(self, root, program, cli=None):
        self.kind, self.folder, self._child = program.kind, root / "project", None
        # Without this variable it downloads agents.
        preinstalled = {"SANDBOX_AGENT_REQUIRE_PREINSTALL": "1"}
        self._env = offline.bare_environment(root) | program.env | preinstalled
        self._env["XDG_DATA_HOME"] = str(root / "home/.local/share")
        self.folder.mkdir()
        for data in (".local/share", "Library/Application Support"):
            programs = root / "home" / data / "sandbox-agent/bin"
            (programs / "agent_processes").mkdir(parents=True)
            (programs / "claude").symlink_to(cli or program.path)
            (programs / "agent_processes/claude-acp").symlink_to(program.path)

    def boot(self):
        port, token = free_port(), secrets.token_hex()
        argv = [install(), "server", "--no-telemetry", "--token", token]
        argv += ["--host", "127.0.0.1", "--port", str(port)]
        silence = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        began = time.monotonic()
        self._child = subprocess.Popen(argv, env=self._env, cwd=self.folder, **silence)
        self.process = psutil.Process(self._child.pid)
        wait_until_served(self._child, port, "/v1/health", token)
        self.http = Http(port, token)
        return time.monotonic() - began

    def own_processes(self):
        return [self.process]

    def open(self, provider):
        return PeerSession(self)

    def shut_down(self):
        if self._child is not None:
            kill_tree(self.process)
            self._child.wait()
            self._child = None

    close = shut_down


class PeerSession(Session):
    may_lose = True

    def __init__(self, peer):
        self._peer, self._http, self._ids = peer, peer.http.another(), itertools.count(1)
        self._path = f"/v1/acp/{secrets.token_hex(8)}"
        self._address = open_acp(self._call, peer.kind, peer.folder)

    def _send(self, method, params):
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self._http.send(self._path + ("?agent=claude" if method == "initialize" else ""), request)

    def _call(self, method, params):
        self._send(method, params)
        return result_of(self._http.reply())

    def watch(self):
        return self._http.stream(self._path, b"stopReason")

    def prompt(self, text):
        self._send("session/prompt", {**self._address, "prompt": [{"type": "text", "text": text}]})

    def finish(self):
        result_of(self._http.reply())

    def close(self):
        """Ends every session of the peer, by its processes: its DELETE never answers."""
        self._http.close()
        for agent in self._peer.process.children():
            kill_tree(agent)
