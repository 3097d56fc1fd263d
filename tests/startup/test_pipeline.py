"""A start that succeeds: its order, its reply and its log."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.startup.checks import PASSED_PREFLIGHT, attempt_log, events_of, hanging_up
from tests.support import Session, error_of, ok, wait_until

FLAGS = [
    "history_written",
    "chat_shell_ready",
    "provider_ready",
    "routec_matrix_binding_ready",
    "routec_matrix_binding_materialized_before_session_start_response",
]
STAGES = {
    "codex": ["codex_app_server_initialize", "initialize", "thread/start", "mode"],
    "claude": ["claude_acp_package_readiness", "initialize", "session/new", "model", "mode"],
    "acp": ["initialize", "session/new", "model", "mode"],
}
OPENING = {"codex": "thread/start", "claude": "session/new"}
REOPENING = {"codex": "thread/resume", "claude": "session/load"}


@pytest.mark.parametrize("kind", STAGES)
def test_a_start_reports_each_stage_and_logs_each_step(host, kind):
    fake = host.fake(kind)
    session = host.session(model="other-model")
    started = session.started

    assert [started[flag] for flag in FLAGS] == [True] * 5
    expected = {"provider": kind, "state": "idle", "mode": "ask", "model": "other-model"}
    expected |= {"agent_id": "project", "cwd": str(host.folder)}
    assert {key: started[key] for key in expected} == expected
    assert started["room"]["kind"] == "local"
    names = [stage["name"] for stage in started["stages"] if stage["name"] != "claude_auth_status"]
    assert names == ["command_resolution", *STAGES[kind], "binding", "history"]
    assert [row["session_id"] for row in host.history()] == [session.id]

    records = attempt_log(host, started["attempt_id"])
    assert events_of(records) == [*PASSED_PREFLIGHT, "session_ready", "session_start_response"]
    assert [record["ready"] for record in records] == [False, False, False, True, True]
    assert [record["history_written"] for record in records] == [False] * 4 + [True]
    assert records[3]["stages"]
    last = records[-1]
    assert (last["success"], last["session_id_candidate"]) == (True, session.id)
    assert str(fake.path.parents[1]) in last["resolved_command"]

    # The process that proved itself ready is the one that answers.
    assert session.ask("MODEL").text == "model: other-model"
    assert [process.pid for process in host.agent_processes()] == [fake.launches()[-1].pid]
    assert len(fake.launches()) == (2 if kind == "codex" else 1)


def test_the_codex_preflight_is_a_whole_handshake_and_is_over_before_the_runtime(host):
    fake = host.fake("codex", "gate:initialize@2")
    host.start()
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(host.session)
        wait_until(lambda: len(fake.launches()) == 2)
        preflight, runtime = fake.launches()
        children = [process.pid for process in host.children()]
        fake.open_gate()
        starting.result()
    assert runtime.pid in children
    assert preflight.pid not in children
    assert preflight.arguments == ["app-server", "--listen", "stdio://"]
    assert preflight.methods == ["initialize", "initialized"]


def test_there_is_no_history_row_until_the_agent_is_ready(host, kind):
    fake = host.fake(kind, f"gate:{OPENING[kind]}")
    host.start()
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(host.session)
        wait_until(lambda: fake.received(OPENING[kind]))
        history, log = host.history(), host.startup_log()
        fake.open_gate()
        starting.result()
    assert history == []
    assert events_of(log)[:2] == PASSED_PREFLIGHT[:2]  # Written through, not at the end.


def test_a_start_with_a_request_id_waits_for_its_client_to_come_back(host, kind):
    fake = host.fake(kind, f"gate:{OPENING[kind]}")
    host.start()
    with hanging_up(host, "/session/start", cwd=str(host.folder), request_id="mine"):
        wait_until(lambda: fake.received(OPENING[kind]))
    ok(host.get("/readyz"))  # By now the host has seen the connection close.
    fake.open_gate()

    assert host.session(request_id="mine").ask("hi").text == "echo: hi"
    assert len(fake.received(OPENING[kind])) == len(host.history()) == 1
    assert len(host.startup_log(event="session_start_request")) == 1


def test_a_restart_outlives_its_client(host, kind):
    fake = host.fake(kind, f"gate:{REOPENING[kind]}")
    session = host.session()
    session.ask("hello")
    with hanging_up(host, "/session/restart", session_id=session.id):
        wait_until(lambda: fake.received(REOPENING[kind]))
    ok(host.get("/readyz"))
    fake.open_gate()
    session.wait_for_state("idle")
    assert len(fake.received(REOPENING[kind])) == 1


def test_a_restart_keeps_the_id_room_and_context_in_a_new_process(host, kind):
    host.fake(kind)
    session = host.session()
    session.ask("hello")
    (old,) = host.agent_processes()
    assert session.do("resume")["session_id"] == session.id
    assert host.agent_processes() == [old]

    restarted = session.do("restart")
    assert [restarted[flag] for flag in FLAGS] == [True] * 5
    assert (restarted["session_id"], restarted["room"]) == (session.id, session.started["room"])
    assert REOPENING[kind] in [stage["name"] for stage in restarted["stages"]]
    (new,) = host.agent_processes()
    assert new != old
    assert session.ask("COUNT").text == "count: 1"
    texts = [event["text"] for event in session.transcript() if event["type"] == "text"]
    assert "".join(texts) == "echo: hellocount: 1"
    assert not {"exit_after_ready", "early_exit_after_ready_grace"} & {
        *events_of(host.startup_log())
    }


def test_a_session_without_a_message_restarts(host, kind):
    host.fake(kind)
    session = host.session()
    session.do("restart")
    assert session.ask("COUNT").text == "count: 0"


def test_a_session_is_taken_up_by_the_next_host(host, kind):
    host.fake(kind)
    session = host.session()
    session.ask("hello")
    host.restart()
    assert session.status()["state"] == "stopped"
    assert session.ask("COUNT").text == "count: 1"


@pytest.mark.parametrize(
    ("grace", "event"), [(600, "early_exit_after_ready_grace"), (0, "exit_after_ready")]
)
def test_an_exit_after_ready_is_logged_with_its_last_words(host, grace, event):
    host.fake("acp", ready_grace=grace, reason="last words")
    session = host.session()
    session.ask("DIE 7")
    record = host.wait_for_log(event, attempt_id=session.started["attempt_id"])
    assert (record["exit_code"], record["signal"]) == (7, None)
    assert "last words" in record["stderr_tail"]


def test_an_agent_that_exits_right_after_its_last_stage_is_never_left_looking_idle(host):
    host.fake("acp", "exit-after:session/set_mode")
    response = host.start().try_start()
    if response.is_success:
        Session(host, response.json()).wait_for_state("failed")
    else:
        assert (error_of(response)["code"], host.history()) == ("provider_exited", [])


def test_a_folder_that_is_gone_is_blamed_on_resume_not_the_program(host, kind):
    fake = host.fake(kind)
    session = host.session()
    session.do("stop")
    launches = len(fake.launches())
    shutil.rmtree(host.folder)
    error = error_of(session.post("resume"), 400)
    assert error["param"] == "cwd"
    assert str(host.folder) in error["message"]
    assert len(fake.launches()) == launches


def test_starts_at_once_do_not_disturb_each_other(host):
    host.fake("codex")
    host.fake("claude")
    host.fake("acp", "exit-at-once")
    host.start()
    with ThreadPoolExecutor(9) as pool:
        replies = list(pool.map(host.try_start, ["codex", "claude", "acp"] * 3))
    assert [reply.status_code for reply in replies] == [200, 200, 502] * 3
    assert len(host.history()) == len(host.agent_processes()) == 6
    answers = host.startup_log(event="session_start_response")
    assert len({answer["attempt_id"] for answer in answers}) == len(answers) == 9


def test_a_shutdown_during_a_start_ends_it_and_leaves_nothing(host, kind):
    fake = host.fake(kind, f"hang:{OPENING[kind]}", "descendants")
    host.start()
    with hanging_up(host, "/session/start", cwd=str(host.folder), request_id="mine"):
        wait_until(lambda: fake.received(OPENING[kind]))
        assert host.stop() == 0
    assert not fake.alive()
    assert [r["success"] for r in host.startup_log(event="session_start_response")] == [False]
    assert host.start().history() == []
