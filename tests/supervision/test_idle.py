"""An idle session is stopped, and one that only looks idle is not."""

import pytest

from tests.conversation.promises import begin, commands, of, pending
from tests.support import wait_until

IDLE = 1


@pytest.fixture(scope="module")
def host(make_module_host):
    host = make_module_host()
    host.fakes = {kind: host.fake(kind) for kind in ("codex", "claude")}
    host.fake("acp", "no-load")
    return host.start(idle_timeout=IDLE)


def outwait_the_timer(host):
    """A session that is started later and is stopped for idleness shows that the time is up."""
    for _ in range(2):
        host.session("claude").wait_for("state", state="stopped")


def test_an_idle_session_is_stopped_and_the_next_message_resumes_it(host, kind):
    session = host.session(kind)
    end = session.ask("hello").events[-1]
    session.wait_for("state", after=end["seq"], state="stopped")
    assert of("notice", session.transcript())[-1]["kind"] == "idle"
    assert host.fakes[kind].alive() == []
    assert session.ask("COUNT").text == "count: 1"
    session.do("stop")
    assert host.startup_log(success=False) == []


def test_a_silent_turn_an_approval_a_command_and_late_output_are_not_idleness(host, kind):
    silent = host.session(kind)
    begin(silent)
    asking = host.session(kind)
    asking.send("APPROVALS 1")
    pending(asking)
    commanding = host.session(kind)
    commanding.ask("BACKGROUND exec sleep 600")
    reporting = host.session(kind)
    reporting.ask("LATE 3000")

    outwait_the_timer(host)
    sessions = (silent, asking, commanding, reporting)
    assert [s.status()["state"] for s in sessions] == ["working", "waiting", "idle", "idle"]
    wait_until(lambda: commands(host))[0].kill()
    commanding.wait_for_state("stopped")
    for session in sessions:
        session.do("stop")


def test_an_agent_that_cannot_resume_is_not_stopped(host):
    session = host.session("acp")
    session.ask("hello")
    outwait_the_timer(host)
    assert session.ask("COUNT").text == "count: 1"
    session.do("stop")
