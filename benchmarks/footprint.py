"""What the host holds: at rest, and after long use."""

import time

from benchmarks.processes import cpu_seconds, megabytes, settle
from benchmarks.rows import Row
from benchmarks.streaming import BURST, PROTOCOLS, arena
from host.http.following import HEARTBEAT

# Longer than the host waits before it indexes a turn for search.
_AFTERMATH = 2.5


def rest():
    time.sleep(_AFTERMATH)
    settle(0.25)


def memory(quick):
    """Memory and CPU at rest"""

    def each_server(measure):
        return {name: [measure(contenders[name].own_processes())] for name in ("host", "peer")}

    with arena() as (contenders, join):
        rest()
        yield Row("No session, the server alone", "MB", each_server(lambda p: megabytes(p[:1])), 60)
        yield Row("No session, with the watchdog", "MB", each_server(megabytes))
        for kind in [*PROTOCOLS] * 25:
            for name in ("host", "peer"):
                session, tap = join(name, kind)
                session.burst(tap, "short", 100)
        rest()
        note = "Each of the 50 sessions has streamed 100 deltas, and still has its client."
        held = each_server(megabytes)
        yield Row("50 sessions, with the watchdog", "MB", held, 75, 60, notes=[note])
        before, seconds = each_server(cpu_seconds), 2 if quick else HEARTBEAT
        time.sleep(seconds)
        shares = {
            name: [100 * (after - before[name][0]) / seconds]
            for name, (after,) in each_server(cpu_seconds).items()
        }
        yield Row("Share of a core, with those 50 idle", "%", shares, 0.5, 0)


def holdings(host):
    rest()
    own = host.own_processes()
    return megabytes(own), sum(p.num_fds() for p in own), sum(p.num_threads() for p in own)


def growth(label, host, step, steps):
    """A tenth as many steps come first, to fill the caches and pools."""
    for _ in range(steps // 10):
        step()
    before = holdings(host)
    for _ in range(steps):
        step()
    # Pools of threads and of database connections come and go. A leak would be far larger.
    allowances = (("Memory", "MB", 3), ("Descriptors", "", 4), ("Threads", "", 2))
    for (what, unit, allowed), was, now in zip(allowances, before, holdings(host), strict=True):
        yield Row(f"{what} gained over {label}", unit, {"host": [now - was]}, allowed)


def leaks(quick):
    """After long use"""
    bursts, cycles = (10, 30) if quick else (1_000_000 // BURST, 1000)
    with arena() as (contenders, join):
        host, (session, tap) = contenders["host"], join("host", "acp")
        label = f"{bursts * BURST:,} deltas"
        yield from growth(label, host, lambda: session.burst(tap, "short", BURST), bursts)
        yield from growth(f"{cycles:,} starts and stops", host, lambda: cycle(host), cycles)


def cycle(host):
    session = host.open("acp")
    tap = session.watch()
    with tap.source:
        session.burst(tap, "short", 1)
    session.close()
