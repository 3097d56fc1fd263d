"""Whole conversations with the real Codex and Claude, which talk to the mock model."""

import json
import tempfile
from pathlib import Path

import pytest

from fixtures import mock_model
from tests.conversation.promises import check_at_rest, commands, of, pending
from tests.support import wait_until
from tests.support.processes import describe, is_alive


@pytest.fixture(scope="module")
def shared(make_module_host, add_real_agents):
    return add_real_agents(make_module_host()).start()


@pytest.fixture
def session(shared, kind):
    folder = Path(tempfile.mkdtemp(dir=shared.folder))
    session = shared.session(kind, cwd=str(folder))
    session.folder = folder
    yield session
    session.do("stop")
    check_at_rest(session)
    assert shared.agent_processes() == []


def begin(session, text="SLOW"):
    accepted = session.do("send", text=text)
    session.wait_for("text", after=accepted["seq"])
    return accepted["message_id"]


def decide(session, text, decision):
    message_id = session.send(text)
    [approval] = pending(session)
    session.do("approve", approval_id=approval["approval_id"], decision=decision)
    return approval, session.turn(message_id)


def start_command(session):
    message_id = session.send("RUN touch x; tail -f x")
    session.do("approve", approval_id=pending(session)[0]["approval_id"], decision="allow")
    wait_until(lambda: commands(session.host, "tail"))
    return message_id


def inner_claude(host):
    return [process for process in host.agent_processes() if "stream-json" in describe(process)]


def test_it_asks_before_a_change_and_obeys_the_answer(session):
    for decision, made in (("deny", False), ("allow", True)):
        approval, turn = decide(session, "RUN touch x && echo made", decision)
        assert "touch x" in approval["title"]
        assert (turn.status, (session.folder / "x").exists()) == ("completed", made)
        assert turn.of("tool")[-1]["status"] == ("completed" if made else "failed")
    assert any("made" in (tool["output"] or "") for tool in turn.of("tool"))
    assert any("touch x" in str(tool["input"]) for tool in turn.of("tool"))

    approval, turn = decide(session, f"EDIT {session.folder}/notes.txt hello", "allow")
    assert approval["diff"][0]["diff"].splitlines()[-1] == "+hello"
    assert (session.folder / "notes.txt").read_text() == "hello\n"


def test_reasoning_plans_usage_and_questions_are_switched_on(session):
    turn = session.ask("THINK")
    assert "".join(event["text"] for event in turn.of("thought")) == "thinking hard"
    assert turn.of("usage")[-1]["output_tokens"] > 0
    steps = session.ask("PLAN").of("plan")[-1]["steps"]
    assert steps == [{"text": "Mock step", "status": "pending"}]

    message_id = session.send("ASK")
    [question] = pending(session)
    [item] = question["questions"]
    assert (item["text"], session.status()["state"]) == ("Which colour?", "waiting")
    session.do("answer", question_id=question["question_id"], answers={item["id"]: ["Blue"]})
    assert "Blue" in session.turn(message_id).text


@pytest.mark.parametrize("kind", ["codex"])
def test_a_question_that_does_not_wait_is_answered_by_a_message(session, monkeypatch):
    asked = {"questions": [{"title": "Which colour?", "options": ["Red", "Blue"]}]}
    call = {"name": "request_user_input_async", "arguments": json.dumps(asked)}
    monkeypatch.setattr(mock_model, "codex_action", lambda word, rest: mock_model.Reply(call=call))
    session.do("update", model="gpt-6.3-astra")
    [question] = session.ask("ASK").of("question")
    assert (question["blocking"], session.status()["state"]) == (False, "idle")
    assert pending(session) == [question]
    answers = {question["questions"][0]["id"]: ["Blue"]}
    session.do("answer", question_id=question["question_id"], answers=answers)
    message = session.wait_for("user_message", after=question["seq"])
    assert session.turn(message["message_id"]).text == "echo: Which colour? Blue"

    session.ask("ASK")
    turn = session.ask("never mind")
    assert of("question_resolved", session.transcript())[-1]["status"] == "expired"
    assert turn.status == "completed"


def test_interrupt_queue_and_steer(session):
    slow = begin(session)
    session.do("interrupt")
    assert session.ask("hello").text.endswith("hello")
    assert session.turn(slow).status == "interrupted"

    for _ in range(3):  # Before the turn has an id.
        early = session.send("SLOW")
        session.do("interrupt")
        assert session.turn(early).status == "interrupted"
        assert session.status()["state"] == "idle"
    session.ask("hello")

    steered = begin(session, "SLOW 15")
    queued = [session.send(text) for text in ("one", "two", "three")]
    session.send("turn left", steer=True)
    assert "turn left" in session.turn(steered).text
    assert [session.turn(one).text for one in queued] == ["echo: one", "echo: two", "echo: three"]


def test_an_interrupt_ends_the_running_command_and_expires_an_approval(session):
    message_id = start_command(session)
    session.do("interrupt")
    assert session.turn(message_id).status == "interrupted"
    wait_until(lambda: not commands(session.host, "tail"), "the command to end")

    message_id = session.send("RUN touch y")
    pending(session)
    session.do("interrupt")
    turn = session.turn(message_id)
    assert (turn.status, turn.of("approval_resolved")[0]["decision"]) == ("interrupted", "expired")
    assert session.status()["state"] == "idle"
    assert session.ask("hello").status == "completed"
    assert not (session.folder / "y").exists()


def test_killing_the_agent_fails_the_turn_and_the_next_message_has_the_context(shared, session):
    session.ask("hello")
    message_id = start_command(session)
    [agent] = set(shared.children()) & set(shared.agent_processes())
    agent.kill()
    turn = session.turn(message_id)
    assert (turn.status, turn.error["signal"]) == ("failed", "SIGKILL")
    assert shared.agent_processes() == []
    assert session.ask("COUNT").text in ("count: 1", "count: 2")  # The cut turn may be unsaved.


@pytest.mark.parametrize("kind", ["claude"])
def test_killing_the_claude_inside_the_adapter_loses_no_context(shared, session):
    def kill_inner():
        [inner] = inner_claude(shared)
        inner.kill()
        wait_until(lambda: not is_alive(inner.pid))

    kill_inner()  # Before the first turn, between turns, and during one.
    # A message that comes before the adapter has noticed the death fails, but only that one.
    assert any(session.ask("hello").status == "completed" for _ in range(2))
    kill_inner()
    turn = session.ask("COUNT")
    assert (turn if turn.status == "completed" else session.ask("COUNT")).text.startswith("count: ")
    message_id = begin(session)
    kill_inner()
    turn = session.turn(message_id)
    assert (turn.status, turn.error["code"]) == ("failed", "provider_exited")
    assert int(session.ask("COUNT").text.removeprefix("count: ")) >= 2


@pytest.mark.parametrize("kind", ["claude"])
def test_claude_says_that_it_cannot_clear_the_conversation(session):
    session.ask("hello")
    error = session.ask("/clear").error
    assert error["code"] == "provider_request_rejected"
    assert "clear" in error["provider_message"]
    assert session.ask("COUNT").text == "count: 1"
    session.do("restart")
    assert session.ask("COUNT").text == "count: 2"


def test_a_killed_host_leaves_no_agent_or_command(real_host):
    sessions = [real_host.session(kind) for kind in ("codex", "claude")]
    for session in sessions:
        session.ask("hello")
        start_command(session)
    wait_until(lambda: len(commands(real_host, "tail")) == 2)
    real_host.kill()
    wait_until(lambda: not real_host.agent_processes(), "the watchdog")
    real_host.start()
    for session in sessions:
        assert [*check_at_rest(session).fates.values()] == ["completed", "interrupted"]
        assert session.ask("COUNT").text in ("count: 1", "count: 2")


def test_an_agent_that_has_run_a_command_is_stopped_when_idle(real_host, kind):
    session = real_host.start(idle_timeout=1).session(kind)
    end = session.ask("TRY echo hi").events[-1]
    session.wait_for("state", after=end["seq"], state="stopped")
    assert real_host.agent_processes() == []
    assert session.ask("COUNT").text == "count: 1"


def test_a_tool_call_is_shown_once_although_claude_ends_it_twice(shared, session):
    session.ask("hello")
    shown = shared.run("send", session.id, "/compact")
    assert (shown.returncode, shown.stderr.count("✓")) == (0, 1)
    assert shared.run("export", session.id).stdout.count("✓") == 1
