"""A small process that outlives a killed host just long enough to end its runtimes.

The host sends it each runtime's pid and pipes. Holding the pipes keeps the agent from noticing
the host's death, so its tree is still whole when the watchdog looks at it.
"""

import os
import socket
import struct
import sys
from contextlib import suppress

import psutil

from providers import sweep

# A pid, sent with that runtime's pipes to watch it, and alone to let go of it.
RECORD = struct.Struct("i")


def watch(host: socket.socket, marker: str) -> None:
    runtimes: dict[int, psutil.Process] = {}
    pipes: dict[int, list[int]] = {}
    while True:
        record, descriptors, _, _ = socket.recv_fds(host, RECORD.size, 3)
        if not record:
            break
        (pid,) = RECORD.unpack(record)
        runtimes.pop(pid, None)
        for descriptor in pipes.pop(pid, ()):
            os.close(descriptor)
        if descriptors:
            pipes[pid] = descriptors
            with suppress(*sweep.UNREADABLE):
                runtimes[pid] = psutil.Process(pid)
    trees = sweep.find(marker, runtimes.values())
    for descriptors in pipes.values():
        for descriptor in descriptors:
            os.close(descriptor)
    sweep.wait(runtimes.values(), sweep.STDIN_GRACE)
    sweep.end(marker, {*trees, *runtimes.values()})


if __name__ == "__main__":
    watch(socket.socket(fileno=0), sys.argv[1])
