"""Each stage of each protocol, against each way that it can go wrong."""

from typing import NamedTuple

import pytest

from tests.startup.checks import (
    FAILED_PREFLIGHT,
    PASSED_PREFLIGHT,
    attempt_log,
    events_of,
    hanging_up,
)
from tests.support import error_of, wait_until

REASON = "the agent's own reason"
DEADLINE = 3  # Seconds in which a healthy fake gets through all the earlier stages.


class Stage(NamedTuple):
    kind: str
    name: str
    method: str
    launch: int  # Counted over the first start and, for a resume, the second.

    def __str__(self):
        return f"{self.kind}-{self.name}"

    def fault(self, how):
        return f"{how}:{self.method}@{self.launch}"


PREFLIGHT = Stage("codex", "codex_app_server_initialize", "initialize", 1)
STARTING = [
    PREFLIGHT,
    Stage("codex", "initialize", "initialize", 2),
    Stage("codex", "thread/start", "thread/start", 2),
    Stage("codex", "mode", "thread/settings/update", 2),
    Stage("claude", "initialize", "initialize", 1),
    Stage("claude", "session/new", "session/new", 1),
    Stage("claude", "model", "session/set_config_option", 1),
    Stage("claude", "mode", "session/set_mode", 1),
    Stage("acp", "session/new", "session/new", 1),
]
RESUMING = [
    Stage("codex", "thread/resume", "thread/resume", 4),
    Stage("claude", "session/load", "session/load", 2),
]
CODES = {
    "hang": "provider_timeout",
    "error": "provider_request_rejected",
    "exit": "provider_exited",
    "kill": "provider_exited",
    "garbage": "provider_transport_failure",
}


@pytest.fixture(scope="module")
def host(make_module_host):
    """One host with a provider for each case, which also shows that no failure harms it."""
    host = make_module_host()
    host.fakes = {}
    for number, stage in enumerate(STARTING + RESUMING):
        for how in [*CODES, "abandoned"]:
            settings = {"name": f"{how}{number}", "reason": REASON, "model": "other-model"}
            if how == "hang":
                settings["preflight_timeout" if stage == PREFLIGHT else "ready_timeout"] = DEADLINE
            fault = stage.fault("hang" if how == "abandoned" else how)
            host.fakes[stage, how] = settings["name"], host.fake(stage.kind, fault, **settings)
    yield host.start()
    assert not host.agent_processes()


def check_failure(host, response, stage, how):
    error = error_of(response, 502)
    assert (error["code"], error["stage"]) == (CODES[how], stage.name)
    assert error["exit_code"] == (3 if how == "exit" else None)
    assert error["signal"] == ("SIGKILL" if how == "kill" else None)
    assert error["retryable"] == (how != "error")
    assert response.headers["X-Oysterun-Trace-Id"] == error["trace_id"]
    if how == "error":
        assert REASON in error["provider_message"]
    if how == "exit":
        assert REASON in error["stderr_tail"]
    assert not host.fakes[stage, how][1].alive()

    records = attempt_log(host, error["trace_id"])
    last = "early_exit_before_ready" if how in ("exit", "kill") else "runtime_error_before_ready"
    expected = FAILED_PREFLIGHT if stage == PREFLIGHT else [*PASSED_PREFLIGHT, last]
    assert events_of(records) == [*expected, "session_start_response"]
    for record in records[-2:]:
        assert (record["phase"], record["error_code"]) == (stage.name, error["code"])
        assert (record["exit_code"], record["signal"]) == (error["exit_code"], error["signal"])
        assert (record["success"], record["ready"]) == (False, False)
        assert record["duration_ms"] > 0
    return error


@pytest.mark.parametrize("how", CODES)
@pytest.mark.parametrize("stage", STARTING, ids=str)
def test_a_failed_start_names_its_stage_and_leaves_nothing(host, stage, how):
    name, _ = host.fakes[stage, how]
    before = host.history()
    error = check_failure(host, host.try_start(name), stage, how)
    assert error["history_written"] is False
    assert host.history() == before


@pytest.mark.parametrize("how", CODES)
@pytest.mark.parametrize("stage", RESUMING, ids=str)
def test_a_failed_resume_names_its_stage_and_keeps_the_session(host, stage, how):
    session = host.session(host.fakes[stage, how][0])
    session.ask("hello")
    session.do("stop")
    before = len(host.history())

    error = check_failure(host, session.post("resume"), stage, how)
    assert "before the session was created" not in error["display"]
    assert session.status()["state"] == "failed"
    assert session.status()["room"] == session.started["room"]
    assert len(host.history()) == before

    assert session.ask("COUNT").text == "count: 1"
    session.do("stop")


@pytest.mark.parametrize("stage", STARTING, ids=str)
def test_a_client_that_hangs_up_leaves_nothing(host, stage):
    name, fake = host.fakes[stage, "abandoned"]
    before = host.history()
    with hanging_up(host, "/session/start", cwd=str(host.folder), provider=name):
        wait_until(
            lambda: any(stage.method in x.methods for x in fake.launches()[stage.launch - 1 :])
        )

    answer = host.wait_for_log("session_start_response", provider=name)
    assert (answer["success"], answer["history_written"]) == (False, False)
    assert answer["error_code"] != "provider_timeout"
    assert answer["phase"] == stage.name
    assert events_of(attempt_log(host, answer["attempt_id"])).count("session_start_response") == 1
    assert not fake.alive()
    assert host.history() == before
