"""Other kinds of output, each at two sizes."""

import threading
from functools import partial
from statistics import median

from benchmarks.processes import megabytes
from benchmarks.rows import TIMES, Row, each, interleave
from benchmarks.streaming import BURST, PROTOCOLS, arena, losses, rate, run_burst

# A line ten times as long would pass the host's limit, so there are ten lines instead.
SHAPES = {
    "short": ("Short deltas", BURST),
    "long": ("2 kB deltas", 2000),
    "non-ascii": ("Non-ASCII deltas", BURST),
    "tools": ("Tool events", 2000),
    "line": ("10 MB lines", 1),
}
# Ten times the work may take this many times as long. The excess allows for noise.
LINEAR = 12


def peak_megabytes(processes, work):
    """Sampling takes CPU, so this is never done in a timed run."""
    samples, done = [megabytes(processes)], threading.Event()

    def sample():
        while not done.wait(0.002):
            samples.append(megabytes(processes))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        work()
    finally:
        done.set()
        sampler.join()
    return max(samples)


def measure(shape, label, count, rounds):
    with arena() as (contenders, join):
        lanes = {kind: join("host", kind) for kind in PROTOCOLS}
        lanes |= {name: join(name, "acp") for name in ("peer", "direct")}

        def run(name, times=1):
            return partial(run_burst, *lanes[name], shape, count * times)

        own = contenders["host"].own_processes()
        idle = megabytes(own)
        small, large = (peak_megabytes(own, run("acp", times)) - idle for times in (1, 10))
        tenfold = {(kind, 10): run(kind, 10) for kind in PROTOCOLS}
        results = interleave(rounds, {name: run(name) for name in lanes} | tenfold)

    # The time that all would have taken, so that losing deltas does not make the peer faster.
    times = each(results, lambda delivery: 1000 * delivery.sent / rate(delivery))
    size, peer = f"{label} ({count:,})", {"peer": times["peer"]}
    samples = {"host": times["acp"], "direct": times["direct"]} | peer
    yield Row(f"{size}, ACP", "ms", samples, notes=losses(label, results["peer"]))
    yield Row(f"{size}, Codex", "ms", {"host": times["codex"]} | peer)
    for kind, protocol in PROTOCOLS.items():
        growth = [long / median(times[kind]) for long in times[kind, 10]]
        yield Row(f"{label}, time for 10{TIMES}, {protocol}", TIMES, {"host": growth}, LINEAR)
    yield Row(f"{label}, peak memory added", "MB", {"host": [small]})
    yield Row(f"{label}, the same for 10{TIMES}", "MB", {"host": [large]}, 10 * max(small, 1))


def shapes(quick):
    """Other kinds of output, and ten times as much"""
    for shape, (label, count) in SHAPES.items():
        count = max(count // 10, 1) if quick else count
        yield from measure(shape, label, count, 1 if quick else 3)
