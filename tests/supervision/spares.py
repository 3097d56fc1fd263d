"""Telling, from outside, whether a host has a spare and whether a start used it."""

import time

import psutil

from tests.support import wait_until


def on_a_spare(host, started):
    [line] = host.startup_log(event="session_ready", attempt_id=started["attempt_id"])
    return line.get("standby", False)


def wait_for_spare(host):
    """Nothing shows that a spare is ready, except that it and the host have come to rest."""

    def activity():
        agents = host.agent_processes()
        try:
            everyone = [*agents, psutil.Process(host.process.pid)]
            asleep = agents and all(p.status() == psutil.STATUS_SLEEPING for p in everyone)
            return asleep and [(p.pid, p.cpu_times()[:2]) for p in everyone]
        except psutil.Error:
            return None

    def resting():
        before = activity()
        time.sleep(0.25)
        return before and before == activity()

    wait_until(resting, "a spare")
