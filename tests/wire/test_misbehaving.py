"""Whatever a child prints or does, only its own session can suffer."""

import json

import pytest

FAULTS = ["banner", "stderr-flood", "future", "string-ids"]
UNICODE = "héllo 世界 🦪 a\u2028b\u2029c\x85d שלום"


@pytest.fixture(scope="module")
def host(make_module_host):
    host = make_module_host()
    host.fakes = {}
    for kind in ("codex", "claude"):
        host.fakes[kind] = host.fake(kind, reason="last words")
        for fault in FAULTS:
            host.fakes[f"{kind}-{fault}"] = host.fake(kind, fault, name=f"{kind}-{fault}")
    host.fakes["codex-deaf"] = host.fake("codex", "deaf-after:turn/start", name="codex-deaf")
    host.fakes["claude-deaf"] = host.fake("claude", "deaf-after:session/prompt", name="claude-deaf")
    host.fake("claude", "deaf-after:session/prompt", name="claude-impatient", ready_timeout=4)
    host.bystander = host.session("codex")
    return host


@pytest.fixture
def start(host):
    """Starts a session. Afterwards, another one that was running all along must still answer."""
    sessions = []
    yield lambda provider: sessions.append(host.session(provider)) or sessions[-1]
    for session in sessions:
        session.do("stop")
    assert host.bystander.status()["state"] == "idle"
    assert host.bystander.ask("still here").text == "echo: still here"


@pytest.mark.parametrize("fault", ["banner", "stderr-flood", "future"])
def test_noise_and_novelties_do_not_disable_a_provider(start, kind, fault):
    turn = start(f"{kind}-{fault}").ask("SAY a THEN NOISE THEN STDERR 1000000 THEN SAY b")
    assert (turn.status, turn.text) == ("completed", "ab")


def test_text_is_whole_however_it_was_cut(start, kind):
    assert start(kind).ask("UNICODE").text == UNICODE


def test_a_prompt_reaches_the_agent_unaltered(start, kind):
    text = f'{UNICODE} "quoted" \\ \x00 \r\n\tsecond line'
    assert start(kind).ask(text).text == f"echo: {text}"


def test_a_bad_character_costs_no_message(start, kind):
    turn = start(kind).ask("INVALID")
    assert (turn.status, turn.text) == ("completed", "a\ufffdb c\ufffdd end")


def test_identical_chunks_are_all_kept(start, kind):
    session = start(kind)
    assert session.ask("SAY 1 THEN SAY 0 THEN SAY 0 THEN SAY 0").text == "1000"
    assert session.ask("FLOOD 20000").text == "x" * 20000


def test_a_line_of_many_megabytes_arrives(start, kind):
    text = start(kind).ask("HUGE 20000000").text
    assert (len(text), set(text)) == (20_000_000, {"x"})


def test_a_line_that_never_ends_fails_its_session_visibly(host, start, kind):
    session = start(kind)
    turn = session.ask("ENDLESS")
    assert (turn.status, turn.error["code"]) == ("failed", "provider_transport_failure")
    assert "64 MiB" in turn.error["message"]
    attempt_id = session.started["attempt_id"]
    host.wait_for_log("runtime_error_after_ready", attempt_id=attempt_id)
    assert session.ask("COUNT").text == "count: 1"


@pytest.mark.parametrize("variant", ["", "-string-ids"], ids=["numbers", "strings"])
def test_each_request_is_answered_once_under_its_own_id(host, start, kind, variant):
    """Numbered from 0, they overlap the ids of the host's requests, its open prompt among them."""
    session = start(kind + variant)
    turn = session.ask(" THEN ".join(["REQUEST no/such/method"] * 15))
    assert turn.status == "completed"
    notices = [notice for notice in turn.of("notice") if notice["kind"] == "unsupported_request"]
    assert "no/such/method" in notices[0]["text"]

    messages = host.fakes[kind + variant].launches()[-1].messages
    replies = [message for message in messages if "method" not in message]
    assert [reply["id"] for reply in replies] == [
        f"request-{i}" if variant else i for i in range(15)
    ]
    assert {reply["error"]["code"] for reply in replies} == {-32601}


def test_a_known_request_of_the_wrong_shape_is_still_answered(start, kind):
    method = {"codex": "item/tool/requestUserInput", "claude": "session/request_permission"}[kind]
    turn = start(kind).ask(f'REQUEST {method} {{"questions": 7, "options": 7}}')
    assert json.loads(turn.text)["error"]["code"] == -32602


@pytest.mark.parametrize(("decision", "action"), [("allow", "accept"), ("deny", "decline")])
def test_codexs_question_about_an_mcp_call_is_put_to_the_user(start, decision, action):
    form = {"serverName": "files", "mode": "form", "message": "Allow the tool delete?"}
    form |= {"requestedSchema": {"type": "object", "properties": {}}}
    session = start("codex")
    message_id = session.send(f"REQUEST mcpServer/elicitation/request {json.dumps(form)}")
    approval = session.wait_for("approval")
    assert "Allow the tool delete?" in json.dumps(approval)
    session.do("approve", approval_id=approval["approval_id"], decision=decision)
    assert json.loads(session.turn(message_id).text)["result"]["action"] == action


@pytest.mark.parametrize(("how", "code", "signal"), [("5", 5, None), ("SIGKILL", None, "SIGKILL")])
def test_a_death_is_reported_by_its_cause(start, kind, how, code, signal):
    turn = start(kind).ask(f"SAY partial THEN STDERR 5 THEN DIE {how}")
    assert (turn.status, turn.text, turn.error["code"]) == ("failed", "partial", "provider_exited")
    assert (turn.error["exit_code"], turn.error["signal"]) == (code, signal)
    assert "eeeee" in turn.error["stderr_tail"]


def test_writing_to_a_child_as_it_dies_reports_its_exit_not_a_broken_pipe(host, start, kind):
    session = start(f"{kind}-deaf")
    session.ask("the last message that it reads")
    message_id = session.send("x" * 2**20)
    session.wait_for("state", message_id=message_id)
    (process,) = host.fakes[f"{kind}-deaf"].alive()
    process.kill()
    error = session.turn(message_id).error
    assert (error["code"], error["signal"]) == ("provider_exited", "SIGKILL")


def test_a_deaf_child_blocks_nobody_and_fails_its_own_turn(host, start):
    session = start("claude-impatient")
    session.ask("the last message that it reads")
    message_id = session.send("x" * 2**20)
    assert host.bystander.ask("meanwhile").text == "echo: meanwhile"
    assert session.turn(message_id).error["code"] == "provider_transport_failure"


def test_a_child_that_closes_its_stdout_fails_its_turn(start, kind):
    assert start(kind).ask("CLOSE stdout").error["code"] == "provider_transport_failure"
