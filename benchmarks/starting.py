"""Starting and stopping the real agents, and reporting one that exits at once."""

import threading
import time
from functools import partial

from benchmarks.contenders import Direct, Oysterun, Program, light_agent, scratch
from benchmarks.deltas import CheckFailed
from benchmarks.peer import Peer
from benchmarks.processes import settle
from benchmarks.rows import Row, each, interleave
from fixtures import offline
from fixtures.mock_model import MockModel
from providers.packages import PACKAGES

# Longer than the host waits before it prepares a spare.
_QUIET = 0.25


def start_and_stop(contender, provider, standby=None):
    """Milliseconds until the session is ready for a prompt, and then until it is gone."""
    settle(_QUIET)
    began = time.monotonic()
    session = contender.open(provider)
    ready = time.monotonic()
    settle()
    stopping = time.monotonic()
    session.close()
    stopped = time.monotonic()
    if standby is not None:
        spared = contender.host.startup_log(attempt_id=session.started["attempt_id"], standby=True)
        if bool(spared) != standby:
            raise CheckFailed(f"A {provider} start used {'a' if spared else 'no'} spare.")
    return (ready - began) * 1000, (stopped - stopping) * 1000


def race(root, enter, program, rounds, cli=None):
    """Each way to start `program`. Given its `cli`, the peer takes part."""
    host = enter(Oysterun(root / "host", {"cold": program, "warm": program}, standby=["warm"]))
    host.boot()
    host.open("warm").close()  # Only a provider that has been used gets a spare.
    runs = {
        "warm": partial(start_and_stop, host, "warm", standby=True),
        "cold": partial(start_and_stop, host, "cold", standby=False),
        "direct": partial(start_and_stop, Direct(root / "direct", {"it": program}), "it"),
    }
    if cli:
        peer = enter(Peer(root / "peer", program, cli))
        peer.boot()
        runs["peer"] = partial(start_and_stop, peer, "it")
    return interleave(rounds, runs)


def rows(label, results, warm_targets, cold_targets):
    others = each(results, lambda times: times[0])
    warm, cold = {"host": others.pop("warm")}, {"host": others.pop("cold")}
    yield Row(f"{label}, with standby", "ms", warm | others, *warm_targets)
    yield Row(f"{label}, cold", "ms", cold | others, *cold_targets, "direct")
    stops = [stop for _, stop in results["warm"] + results["cold"]]
    yield Row(f"Stopping {label}", "ms", {"host": stops}, 300)


def start(quick):
    """Starting a session on the real agents"""
    packages = offline.install_agents()
    claude, codex = (PACKAGES[name].folder(packages) for name in ("claude", "codex"))
    with MockModel() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        with scratch() as (root, enter):
            adapter = claude / "node_modules" / PACKAGES["claude"].script
            program = Program("claude", str(adapter), offline.claude_settings(model.url)["env"])
            cli = PACKAGES["claude"].binary_in(claude)
            results = race(root, enter, program, 1 if quick else 11, cli)
        yield from rows("Claude", results, (0.4, 0.25, "peer"), (1.15, 1))
        with scratch() as (root, enter):
            settings = offline.codex_settings(model.url, root / "codex")
            env = settings["env"] | {"CODEX_HOME": settings["home"]}
            program = Program("codex", str(PACKAGES["codex"].binary_in(codex)), env)
            results = race(root, enter, program, 2 if quick else 15)
        yield from rows("Codex", results, (0.4, 0.2, "direct"), (2.2, 1.8))
        model.shutdown()


def failure(quick):
    """An agent that exits at once"""

    def report(kind):
        error = host.start(kind, refused=True)["error"]
        reported = time.monotonic()
        if error["code"] != "provider_exited":
            raise CheckFailed(f"The exit was reported as {error['code']}.")
        exited = float(stamp.read_text())
        stamp.unlink()
        return (reported - exited) * 1000

    with scratch() as (root, enter):
        stamp, kinds = root / "exited", {"acp": "ACP", "codex": "Codex"}
        agent = light_agent(root / "agent", "--exit", stamp)
        host = enter(Oysterun(root / "host", {kind: Program(kind, agent) for kind in kinds}))
        host.boot()
        results = interleave(3 if quick else 20, {kind: partial(report, kind) for kind in kinds})
    for kind, label in kinds.items():
        yield Row(f"From its exit to the reply, {label}", "ms", {"host": results[kind]}, 100)
