"""`cat` of 100 MB in the app's terminal: the host's memory, and how soon Ctrl-C ends it.

python -m benchmarks.terminal
"""

import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from tests.support import Host
from tests.terminal.screen import Screen, dial

MB = 1_000_000
SIZE = 100 * MB
BROWSER_SPEED = 10 * MB  # Bytes a second: a reader that is slower than the host, as a page is.


def watch(screen, until, speed=None):
    """Yields the size of each piece of output, up to the one that ends with `until`."""
    tail = b""
    while not tail.endswith(until):
        screen.output.clear()
        screen.receive(ack=False)
        if speed:
            time.sleep(len(screen.output) / speed)
        screen.send(type="ack", bytes=len(screen.output))
        tail = (tail + screen.output)[-100:]
        yield len(screen.output)


def measure_flood(host, screen, file):
    process = psutil.Process(host.process.pid)
    before = peak = process.memory_info().rss
    began, received = time.perf_counter(), 0
    screen.type(f"cat {file}\n")
    for size in watch(screen, b"ready> "):
        received += size
        peak = max(peak, process.memory_info().rss)
    seconds = time.perf_counter() - began
    assert received >= SIZE
    print(f"cat of {SIZE // MB} MB: {seconds:.1f} s, {SIZE / MB / seconds:.0f} MB/s")
    print(f"host memory: {before / MB:.1f} MB before, {peak / MB:.1f} MB at most")


def measure_interrupt(screen, file):
    screen.type(f"cat {file}\n")
    output, received = watch(screen, b"ready> ", BROWSER_SPEED), 0
    while received < 2 * MB:
        received += next(output)
    began = time.perf_counter()
    screen.type("\x03")
    assert sum(output) < SIZE / 2
    return (time.perf_counter() - began) * 1000


def measure_echo(screen):
    began = time.perf_counter()
    screen.type("x")
    screen.expect("x")
    return (time.perf_counter() - began) * 1000


def main():
    with tempfile.TemporaryDirectory() as root, closing(Host(Path(root).resolve())) as host:
        file = host.folder / "large.txt"
        file.write_bytes((b"." * 99 + b"\n") * (SIZE // 100))
        host.env |= {"SHELL": "/bin/sh", "PS1": "ready> "}
        with dial(host.start()) as socket:
            screen = Screen(socket, host.token)
            screen.expect("ready> ")
            measure_flood(host, screen, file)
            times = [measure_interrupt(screen, file) for _ in range(10)]
            print(
                f"Ctrl-C to the prompt, reading {BROWSER_SPEED // MB} MB/s: "
                f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms"
            )
            times = [measure_echo(screen) for _ in range(200)]
            print(f"a key to its echo: median {statistics.median(times):.2f} ms")


if __name__ == "__main__":
    main()
