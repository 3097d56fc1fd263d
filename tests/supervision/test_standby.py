"""A spare makes a start faster, and never different."""

import pytest

from tests.supervision.spares import on_a_spare, wait_for_spare
from tests.support import error_of, wait_until
from tests.support.processes import is_alive

LOGIN_AND_SETTINGS = {
    "codex": (".codex/auth.json", ".codex/config.toml"),
    "claude": (".claude/.credentials.json", ".claude/settings.json"),
}


@pytest.fixture
def fake(host, kind):
    return host.fake(kind, standby=None)  # Left to its default.


def spare_of(host):
    """Stop every session, and give the one process that is left."""
    for info in host.history():
        host.post("/session/stop", session_id=info["session_id"])
    wait_for_spare(host)
    [spare] = host.agent_processes()
    return spare


def log_of(host, started):
    return host.startup_log(attempt_id=started["attempt_id"])


def test_start_resume_and_restart_take_the_spare_and_log_the_same_events(host, fake):
    host.start()
    assert fake.launches() == []  # Until a provider is used, it has no spare.
    cold = host.session().started
    spare = spare_of(host)
    [launch] = [launch for launch in fake.launches() if launch.pid == spare.pid]
    assert {*launch.methods} <= {"initialize", "initialized"}

    session = host.session()
    lines = log_of(host, session.started)
    assert [line["event"] for line in lines] == [line["event"] for line in log_of(host, cold)]
    assert all(line["standby"] and line["standby_age_ms"] > 0 for line in lines[2:])
    assert not on_a_spare(host, cold)
    same = ("state", "mode", "model", "auth_state", "provider_ready")
    assert [session.started[key] for key in same] == [cold[key] for key in same]
    assert session.ask("TRY pwd").text == f"done: {host.folder}"

    for turns, verb in enumerate(("resume", "restart"), 1):
        spare_of(host)
        assert on_a_spare(host, session.do(verb))
        assert session.ask("COUNT").text == f"count: {turns}"


def test_a_changed_login_setting_or_program_gets_a_new_process(host, fake, kind):
    host.session()
    for name in LOGIN_AND_SETTINGS[kind]:
        spare, path = spare_of(host), host.user_home / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("{}" if name.endswith("json") else "")
        assert not on_a_spare(host, host.session().started)
        wait_until(lambda: not is_alive(spare.pid), "the stale spare to go")  # noqa: B023

    spare_of(host)
    fake.set_faults("exit-at-once", reason="the new version is broken")
    assert "new version is broken" in error_of(host.try_start(), 502)["stderr_tail"]


def test_a_program_that_is_gone_is_missed_though_its_spare_lives(host, fake, kind):
    host.session()
    spare_of(host)
    fake.path.unlink()
    code = {"codex": "provider_command_missing", "claude": "claude_acp_package_readiness"}[kind]
    assert error_of(host.try_start(), 502)["code"] == code


def test_claudes_login_is_checked_afresh(host):
    fake = host.fake("claude", standby=True)
    assert host.session().started["auth_state"] == "authenticated"
    spare_of(host)
    fake.cli.set_faults("logged-out")
    assert host.session().started["auth_state"] == "auth_required"


def test_a_dead_spare_is_not_respawned_and_gives_a_cold_start(host, fake):
    host.session()
    (spare := spare_of(host)).kill()
    launches = len(fake.launches())
    wait_until(lambda: not spare.is_running(), "the host to reap it")
    host.get("/readyz")
    assert len(fake.launches()) == launches
    session = host.session()
    assert not on_a_spare(host, session.started)
    assert session.ask("hello").status == "completed"
    assert host.startup_log(success=False) == []


def test_a_spare_that_dies_as_it_is_taken_gives_a_cold_start(host):
    fake = host.fake("claude", "exit:session/new@2", standby=True)
    host.session()
    spare_of(host)
    session = host.session()
    assert "session/new" in fake.launches()[1].methods
    assert not on_a_spare(host, session.started)
    assert session.ask("hello").status == "completed"
    assert log_of(host, session.started)[-1]["success"]


def test_a_spare_that_keeps_dying_is_tried_once_and_an_unused_one_retires(host):
    dying = host.fake("claude", *(f"exit-at-once@{n}" for n in range(2, 9)), standby=True)
    unused = host.fake("codex", standby=True)
    host.start(idle_timeout=1).session("claude").do("stop")
    wait_until(lambda: len(dying.launches()) == 2)
    host.session("codex").do("stop")
    wait_until(lambda: len(unused.launches()) == 4)  # A preflight and a process, twice.
    wait_until(lambda: not unused.alive(), "the spare to retire")
    assert (len(dying.launches()), len(unused.launches())) == (2, 4)


def test_another_acp_agent_has_no_spare_by_default(host):
    plain = host.fake("acp", standby=None)
    host.fake("claude", standby=None)
    host.session("acp")
    host.session("claude")
    spare_of(host)
    assert len(plain.launches()) == 1


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_no_spare_outlives_the_host_even_one_that_is_still_booting(host, ending):
    host.fake("claude", "stubborn@2", standby=True)
    booting = host.fake("acp", "stubborn@2", "hang:initialize@2", standby=True)
    for name in ("claude", "acp"):
        host.session(name).do("stop")
    wait_until(lambda: len(booting.launches()) == 2 and len(host.agent_processes()) == 2)
    getattr(host, ending)()
    wait_until(lambda: not host.agent_processes(), timeout=0 if ending == "stop" else 60)
