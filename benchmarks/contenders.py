"""The host, and the agent driven directly. With the peer, they share one interface.

A contender's `open(provider)` gives a session that is ready for a prompt. That has `watch()`,
which gives a tap, `prompt(text)`, `finish()` for after the turn, and `close()`.
"""

import itertools
import json
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

import psutil

from benchmarks.client import Http, Tap, free_port, listen, wait_until_served
from benchmarks.deltas import CheckFailed, Delivery
from benchmarks.processes import kill_tree
from fixtures import offline
from tests import support

CLIENT = {"name": "benchmark", "version": "1"}


class Program(NamedTuple):
    """An agent, as every contender is to run it."""

    kind: str
    path: str
    env: dict = {}


@contextmanager
def scratch():
    """A folder, and a stack whose `enter` closes a thing before the folder is removed."""
    root = offline.scratch_folder()
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, root, ignore_errors=True)
        yield root, lambda thing: stack.enter_context(closing(thing))


def light_agent(path, *arguments):
    command = shlex.join([sys.executable, "-S", "-m", "benchmarks.agent", *map(str, arguments)])
    path.write_text(f"#!/bin/sh\nPYTHONPATH={shlex.quote(str(support.ROOT))} exec {command}\n")
    path.chmod(0o755)
    return str(path)


def open_acp(call, kind, folder):
    """The stages that the host goes through. Gives the session's id."""
    call("initialize", {"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": CLIENT})
    params = {"cwd": str(folder), "mcpServers": []}
    if kind == "claude":
        params["_meta"] = {"claudeCode": {"options": {"settingSources": ["user"]}}}
    session = {"sessionId": call("session/new", params)["sessionId"]}
    call("session/set_config_option", {**session, "configId": "mode", "value": "default"})
    return session


def result_of(reply):
    if "result" not in reply:
        raise CheckFailed(f"The agent refused: {reply}")
    return reply["result"]


def text_of(message):
    """The agent's words in a host event or a message of either protocol."""
    match message:
        case {"type": "text", "text": text} | {"type": "tool", "output": text}:
            return text
        case {"params": {"delta": text} | {"item": {"aggregatedOutput": text}}}:
            return text
        case {"params": {"update": {"content": {"text": text} | [{"content": {"text": text}}]}}}:
            return text
    return None


class Session:
    may_lose = False

    def delivery(self, tap, shape):
        pieces = [(at, text) for at, message in tap.messages() if (text := text_of(message))]
        delivery = Delivery(pieces, shape)
        return delivery if self.may_lose else delivery.require_all()

    def finish(self):
        pass

    def do_chores(self):
        """Do now what would be done later, in the middle of another contender's run."""

    def burst(self, tap, shape, count):
        self.prompt(f"burst {shape} {count}")
        listen([tap])
        self.finish()
        return self.delivery(tap, shape)


class Direct:
    """No host at all: the floor."""

    def __init__(self, root, programs):
        self._programs, self._env = programs, offline.bare_environment(root)
        self._folder = root / "project"
        self._folder.mkdir()

    def open(self, provider):
        return DirectSession(self._programs[provider], self._env, self._folder)


class DirectSession(Session):
    def __init__(self, program, env, folder):
        self._codex, self._ids = program.kind == "codex", itertools.count(1)
        argv = [program.path, *(["app-server", "--listen", "stdio://"] if self._codex else [])]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._child = subprocess.Popen(argv, env=env | program.env, cwd=folder, bufsize=0, **pipes)
        self._replies, self._lines = {}, Tap(self._child.stdout, b"}\n")
        try:
            if self._codex:
                self._address = self._open_codex(folder)
            else:
                self._address = open_acp(self._call, program.kind, folder)
        except BaseException:
            self.close()
            raise

    def _open_codex(self, folder):
        self._call("initialize", {"clientInfo": CLIENT, "capabilities": {"experimentalApi": True}})
        self._child.stdin.write(b'{"method":"initialized"}\n')
        asides = [self._send("account/read", {}), self._send("model/list", {})]
        policy = {"approvalPolicy": "on-request"}
        opened = self._call("thread/start", {"cwd": str(folder), "sandbox": "read-only", **policy})
        for request in asides:
            self._result(request)
        thread = {"threadId": opened["thread"]["id"]}
        self._call("thread/settings/update", thread | policy)
        return thread

    def _send(self, method, params):
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self._child.stdin.write(json.dumps(request).encode() + b"\n")
        return request["id"]

    def _result(self, request):
        while request not in self._replies:
            listen([self._lines])
            self._replies |= {m["id"]: m for _, m in self._lines.messages() if "method" not in m}
        return result_of(self._replies[request])

    def _call(self, method, params):
        return self._result(self._send(method, params))

    def watch(self):
        return Tap(self._child.stdout, b"turn/completed" if self._codex else b"stopReason")

    def prompt(self, text):
        method, key = ("turn/start", "input") if self._codex else ("session/prompt", "prompt")
        self._send(method, {**self._address, key: [{"type": "text", "text": text}]})

    def close(self):
        with self._child:
            kill_tree(psutil.Process(self._child.pid))


class Oysterun:
    """`oysterun serve`, with its defaults but for the providers."""

    def __init__(self, root, programs, standby=(), **config):
        self.host, self.http = support.Host(root), None
        self.host.config |= config
        for name, program in programs.items():
            key = "adapter" if program.kind == "claude" else "command"
            settings = {"kind": program.kind, key: [program.path], "env": program.env}
            self.host.add(name, settings | {"standby": name in standby})

    def boot(self):
        """Gives the seconds from the launch to the first answer of /readyz."""
        host, port = self.host, free_port()
        host.config["listen"] = f"127.0.0.1:{port}"
        host.write_config()
        began = time.monotonic()
        host.process = host.popen("serve", stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        wait_until_served(host.process, port, "/readyz")
        seconds = time.monotonic() - began
        self.http = Http(port, (host.home / "token").read_text().strip())
        self.process = psutil.Process(host.process.pid)
        return seconds

    def own_processes(self):
        children = self.process.children()
        return [self.process, *(c for c in children if "providers.watchdog" in str(c.cmdline()))]

    def start(self, provider, **expected):
        body = {"cwd": str(self.host.folder), "provider": provider}
        return self.http.call("/session/start", body, **expected)

    def open(self, provider):
        return OysterunSession(self.http, self.start(provider))

    def shut_down(self):
        self.http.close()
        self.host.stop()

    def close(self):
        self.host.close()


class OysterunSession(Session):
    def __init__(self, http, started):
        self._http, self.started = http.another(), started
        self._address = {"session_id": started["session_id"]}

    def watch(self):
        path = f"/session/events?session_id={self.started['session_id']}&after=0"
        return self._http.stream(path, b"event: turn_end")

    def prompt(self, text):
        self._http.send("/session/send", {**self._address, "text": text})

    def finish(self):
        self._http.reply()

    def do_chores(self):
        self._http.call("/sessions?q=nothing")  # A search first indexes all that is new.

    def close(self):
        self._http.call("/session/stop", self._address)
        self._http.close()
