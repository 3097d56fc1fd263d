"""No process outlives its session or the host, and no other process is touched."""

import os
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from providers.environment import MARKER
from tests.conversation.promises import begin, check_at_rest, commands
from tests.support import PATIENCE, wait_until
from tests.support.processes import describe, is_alive

IN_TERMINAL = """
import os, sys
os.login_tty(os.open(sys.argv[1], os.O_RDWR))
os.execv(sys.argv[2], sys.argv[2:])
"""


def crowd(host, provider=None):
    """A session in the middle of a command, with one of each kind of awkward descendant."""
    session, before = host.session(provider), len(commands(host))
    session.send("SPAWN THEN TRY exec sleep 600")
    wait_until(lambda: len(commands(host)) > before)
    return session


def watchdog(host):
    return next((p for p in host.children() if "providers.watchdog" in describe(p)), None)


def end_the_untraceable(host):
    """With no environment, no parent and a session of its own, nothing proves whose it is."""
    for process in host.agent_processes():
        if "no-environment" in describe(process):
            process.kill()
            wait_until(lambda: not is_alive(process.pid))  # noqa: B023


@contextmanager
def stranger(**env):
    argv = [sys.executable, "-S", "-c", "input()"]
    with subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_stop_returns_once_every_descendant_is_gone_and_touches_no_other_session(shared, kind):
    bystander = shared.session(kind)
    begin(bystander)
    others = set(shared.agent_processes())
    assert crowd(shared, kind).do("stop")["state"] == "stopped"
    assert set(shared.agent_processes()) == others
    assert bystander.status()["state"] == "working"
    assert [p for p in shared.children() if not is_alive(p.pid)] == []


def test_a_dead_agent_leaves_no_descendant_though_they_hold_its_pipes(shared):
    session = crowd(shared, "codex")
    psutil.Process(shared.fakes["codex"].launches()[-1].pid).kill()
    assert session.wait_for("turn_end")["status"] == "failed"
    end_the_untraceable(shared)
    assert shared.agent_processes() == []


@pytest.mark.parametrize("ending", ["Ctrl-C", "closed terminal", "SIGTERM"])
def test_a_host_that_is_told_to_end_leaves_nothing(host, ending):
    fake, plain_command = host.fake("codex"), host.command
    ours, theirs = os.openpty()
    with os.fdopen(ours, "wb", buffering=0) as terminal, os.fdopen(theirs, "rb"):
        host.command = [sys.executable, "-S", "-c", IN_TERMINAL, os.ttyname(theirs), *host.command]
        session = crowd(host)
        queued, guard = session.send("later"), watchdog(host)
        with session.events():  # An open stream must not hold it up.
            if ending == "Ctrl-C":
                terminal.write(b"\x03")
            elif ending == "SIGTERM":
                host.process.terminate()
            else:
                terminal.close()
            assert host.process.wait(PATIENCE) == 0
    host.command = plain_command
    assert (host.agent_processes(), is_alive(guard.pid)) == ([], False)
    host.start()
    assert [*check_at_rest(session).fates.values()] == ["interrupted", "held"]
    assert session.status()["held"] == [queued]
    assert len(fake.prompts()) == 1


def test_after_sigkill_the_watchdog_ends_agents_spares_and_starts_but_no_stranger(host, make_host):
    other_host = make_host()
    other_host.fake("codex")
    other = other_host.session()
    begin(other)
    host.fake("claude", "stubborn", standby=True)
    fake = host.fake("codex", "hang:thread/start", "descendants")
    crowd(host)
    with pytest.raises(httpx.ReadTimeout):
        body = {"cwd": str(host.folder), "provider": "codex", "request_id": "carries on"}
        host.http.post("/session/start", json=body, timeout=httpx.Timeout(PATIENCE, read=0.1))
    wait_until(lambda: fake.received("thread/start"))

    guard, marker = watchdog(host), fake.launches()[-1].env[MARKER]
    with stranger() as plain, stranger(**{MARKER: f"0{marker}"}) as lookalike:
        host.kill()
        wait_until(lambda: not is_alive(guard.pid), "the watchdog to finish")
        assert host.agent_processes() == []
        host.start()
        assert (plain.poll(), lookalike.poll()) == (None, None)
    assert other.status()["state"] == "working"


def test_if_the_watchdog_dies_too_the_next_boot_ends_what_is_left(host):
    host.fake("codex")
    crowd(host)
    guard = watchdog(host)
    guard.suspend()
    host.kill()
    guard.kill()
    end_the_untraceable(host)
    assert len(host.agent_processes()) > 4
    host.start()
    assert host.agent_processes() == []


def test_a_watchdog_that_dies_is_replaced(host):
    host.fake("codex")
    crowd(host)
    (first := watchdog(host)).kill()
    wait_until(lambda: watchdog(host) not in (None, first), "another watchdog")
    host.session().ask("hello")
    host.kill()
    wait_until(lambda: not host.agent_processes(), "the second watchdog")


def test_starts_and_stops_leave_no_descriptor_or_zombie(host):
    host.fake("acp")
    session, process = host.session(), psutil.Process(host.process.pid)

    def cycle():
        session.ask("hello")
        session.do("stop")

    cycle()
    before = process.num_fds(), watchdog(host).num_fds()
    for _ in range(12):
        cycle()
    assert process.num_fds() < before[0] + 12  # Less than one a cycle: readers are pooled.
    wait_until(lambda: watchdog(host).num_fds() <= before[1])
    assert host.children() == [watchdog(host)]
