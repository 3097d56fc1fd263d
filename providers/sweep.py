"""Finds and ends the processes of a runtime. Stop, the watchdog and boot all use this.

The agents run shell commands in sessions of their own, so signalling a process group is not
enough. A process is a runtime's own if it carries the runtime's marker, is in the session that
the runtime leads, or descends from such a process. No other process is ever signalled, and
psutil checks the start time before each signal, so neither is one that took over a pid.

Everything here blocks.
"""

import os
import signal
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

import psutil

from providers.environment import MARKER

# On macOS psutil raises SystemError for a process that it catches in the middle of exiting.
UNREADABLE = (psutil.Error, OSError, SystemError)

STDIN_GRACE = 1.0  # How long an agent gets to leave by itself once its stdin is closed.
TERM_GRACE = 1.5
_KILL_GRACE = 1.0
_KILL_ROUNDS = 5


def find(marker: str, known: Collection[psutil.Process] = ()) -> set[psutil.Process]:
    """The living processes whose marker begins with `marker`, or that stem from `known`."""
    # A runtime of this home may have launched us, and then we carry its marker.
    ourselves = {os.getpid(), os.getppid(), os.getsid(0)}
    leaders = {process.pid for process in known}
    children = defaultdict(list)
    found = [process for process in known if alive(process)]
    everyone = []
    pids = []
    with suppress(OSError):  # Out of descriptors, the known processes can still be ended.
        pids = psutil.pids()
    for pid in pids:
        with suppress(*UNREADABLE):
            # A runtime leads its own session. Session 0 is the kernel's, or a container's first.
            if pid not in ourselves and (session := os.getsid(pid)):
                process = psutil.Process(pid)
                everyone.append((process, session))
                if process not in known:
                    leaders.discard(pid)  # The pid has been given to someone else.
                children[process.ppid()].append(process)
                if process.environ().get(MARKER, "").startswith(marker):
                    found.append(process)
    for process, session in everyone:
        children[session].append(process)
        if session in leaders:
            found.append(process)
    for process in found:  # The list grows as it is walked.
        found += children.pop(process.pid, ())
    return {process for process in found if alive(process)}


def end(marker: str, known: Collection[psutil.Process] = ()) -> None:
    """Ask with SIGTERM, then insist with SIGKILL, until a fresh look finds nobody."""
    steps = [(signal.SIGTERM, TERM_GRACE)] + [(signal.SIGKILL, _KILL_GRACE)] * _KILL_ROUNDS
    for signum, grace in steps:
        found = find(marker, known)
        if not found:
            return
        for process in found:
            with suppress(*UNREADABLE):
                process.send_signal(signum)
        wait(found, grace)
        known = {*known, *found}


def wait(processes: Collection[psutil.Process], seconds: float) -> None:
    """Unlike `psutil.wait_procs` this reaps nobody, so Trio still gets its child's status."""
    deadline, pause = time.monotonic() + seconds, 0.001
    while any(map(alive, processes)) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 2, 0.02)


def alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except UNREADABLE:
        return False
