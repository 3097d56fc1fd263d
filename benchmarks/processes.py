"""What processes use, and ending those that a benchmark started."""

import time
from contextlib import suppress

import psutil

MB = 1e6


def tree(process):
    return [process, *process.children(recursive=True)]


def cpu_seconds(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def megabytes(processes):
    return sum(process.memory_info().rss for process in processes) / MB


def settle(quiet=0.05):
    """Wait until what we started is at rest, so that no run pays for the one before it."""
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        processes = psutil.Process().children(recursive=True)
        before = cpu_seconds(processes)
        time.sleep(quiet)
        unchanged = processes == psutil.Process().children(recursive=True)
        if unchanged and cpu_seconds(processes) - before <= quiet / 10:
            return


def kill_tree(process):
    for member in tree(process):
        with suppress(psutil.NoSuchProcess):
            member.kill()
