"""From the agent's write to the client's read."""

import time
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from benchmarks.client import listen
from benchmarks.contenders import Direct, Oysterun, Program, light_agent, scratch
from benchmarks.peer import Peer
from benchmarks.processes import cpu_seconds, settle
from benchmarks.rows import RATE, Row, each, interleave, percentile

PROTOCOLS = {"acp": "ACP", "codex": "Codex"}
BURST = 20_000


class Run(NamedTuple):
    deliveries: list
    client_cpu: float


@contextmanager
def arena():
    """The three contenders with the light agent, and a way to open a session with its tap."""
    with scratch() as (root, enter):
        agent = light_agent(root / "agent")
        programs = {kind: Program(kind, agent) for kind in PROTOCOLS}
        contenders = {
            "host": enter(Oysterun(root / "host", programs)),
            "peer": enter(Peer(root / "peer", programs["acp"])),
            "direct": Direct(root / "direct", programs),
        }
        contenders["host"].boot()
        contenders["peer"].boot()

        def join(name, kind, clients=1):
            session = contenders[name].open(kind)
            if name == "direct":  # The others' sessions end with them.
                enter(session)
            taps = [session.watch() for _ in range(clients)]
            for tap in taps:
                enter(tap.source)
            return session, *taps

        yield contenders, join


def lanes(join, names=("host", "peer", "direct")):
    """A session for each contender and protocol. The peer speaks only ACP."""
    pairs = [(name, kind) for kind in PROTOCOLS for name in names]
    return {pair: join(*pair) for pair in pairs if pair != ("peer", "codex")}


def of_protocol(results, kind):
    return {name: v for (name, spoken), v in results.items() if spoken == kind or name == "peer"}


def losses(what, deliveries):
    lost, sent = sum(d.lost for d in deliveries), sum(d.sent for d in deliveries)
    if not lost:
        return []
    worst = max(d.lost / d.sent for d in deliveries)
    return [f"{what}: the peer lost {lost:,} of {sent:,} deltas, and {worst:.0%} at worst."]


def run_burst(session, tap, shape, count):
    settle()
    delivery = session.burst(tap, shape, count)
    session.do_chores()
    return delivery


def rate(delivery):
    return delivery.arrived / delivery.seconds


def burst(quick):
    """A burst to one client"""
    with arena() as (_, join):
        runs = {k: partial(run_burst, *lane, "short", BURST) for k, lane in lanes(join).items()}
        results = interleave(3 if quick else 11, runs)
    for kind, label in PROTOCOLS.items():
        rates = each(of_protocol(results, kind), rate)
        notes = losses("Bursts", results["peer", "acp"]) if kind == "acp" else []
        yield Row(f"{BURST:,} deltas, {label}", RATE, rates, 3, 5, "peer", notes)


def pace(speakers, per_second, seconds, flooder=None):
    """Every speaker, a session with its taps, streams at once."""
    settle()
    begin = time.monotonic() + 0.1 + 0.01 * len(speakers)  # Once all have their prompts.
    for index, (session, *_) in enumerate(speakers):
        offset = index / len(speakers) / per_second
        session.prompt(f"paced {int(per_second * seconds)} {per_second} {begin + offset}")
    lanes = [(lane, "paced") for lane in speakers]
    if flooder:
        flooder[0].prompt(f"flood short {begin + seconds}")
        lanes.append((flooder, "short"))
    before = time.process_time()
    listen([tap for (_, *taps), _ in lanes for tap in taps])
    client_cpu = time.process_time() - before
    for (session, *_), _ in lanes:
        session.finish()
    session.do_chores()
    deliveries = [session.delivery(tap, shape) for (session, *taps), shape in lanes for tap in taps]
    return Run(deliveries, client_cpu)


def delay(share):
    """A percentile in milliseconds, over all the deliveries of a run."""
    return lambda run: 1000 * percentile([s for d in run.deliveries for s in d.latencies], share)


def peer_losses(what, runs):
    return losses(what, [delivery for run in runs for delivery in run.deliveries])


def latency(quick):
    """Latency at 1,000 deltas a second"""
    with arena() as (_, join):
        seconds = 0.5 if quick else 1
        runs = {key: partial(pace, [lane], 1000, seconds) for key, lane in lanes(join).items()}
        results = interleave(1 if quick else 5, runs)
    for kind, label in PROTOCOLS.items():
        runs = of_protocol(results, kind)
        notes = peer_losses("Paced", runs["peer"]) if kind == "acp" else []
        yield Row(f"p50, {label}", "ms", each(runs, delay(0.5)), notes=notes)
        yield Row(f"p99, {label}", "ms", each(runs, delay(0.99)), 5, 2, "peer")


def many(quick):
    """50 sessions, each streaming 100 deltas a second to two clients"""
    seconds, cpu = 1 if quick else 2, {"host": [], "peer": []}

    def measure(name, speakers):
        own = contenders[name].own_processes()
        groups = own, [p for p in own[0].children() if p not in own]
        settle()
        before = [*map(cpu_seconds, groups)]
        run = pace(speakers, 100, seconds)
        used = [cpu_seconds(group) - was for group, was in zip(groups, before, strict=True)]
        cpu[name].append([100 * spent / seconds for spent in (*used, run.client_cpu)])
        return run

    with arena() as (contenders, join):
        kinds = [*PROTOCOLS] * 25
        runs = {n: partial(measure, n, [join(n, kind, clients=2) for kind in kinds]) for n in cpu}
        results = interleave(1 if quick else 3, runs)
    notes = peer_losses("50 sessions", results["peer"])
    yield Row("p50", "ms", each(results, delay(0.5)))
    yield Row("p99", "ms", each(results, delay(0.99)), 20, 5, notes=notes)
    for index, who in enumerate(("the server", "the 50 agents", "the 100 clients")):
        shares = {name: [used[index] for used in runs[1:]] for name, runs in cpu.items()}
        yield Row(f"Share of a core, {who}", "%", shares)


def flood(quick):
    """A session at 200 deltas a second, while another floods"""
    with arena() as (_, join):
        quiet, loud = (lanes(join, ("host", "peer")) for _ in range(2))
        seconds = 0.5 if quick else 1.5
        runs = {key: partial(pace, [quiet[key]], 200, seconds, loud[key]) for key in quiet}
        results = interleave(1 if quick else 3, runs)
    for kind, label in PROTOCOLS.items():
        runs = of_protocol(results, kind)
        notes = peer_losses("Floods", runs["peer"]) if kind == "acp" else []
        yield Row(f"p99 of the quiet one, {label}", "ms", each(runs, delay(0.99)), 20, 5)
        yield Row(
            f"The flood, {label}",
            RATE,
            each(runs, lambda run: rate(run.deliveries[-1])),
            notes=notes,
        )
