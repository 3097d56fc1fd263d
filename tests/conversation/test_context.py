"""Whatever happens to the process, the conversation goes on or the user is told why not."""

import fcntl
import shutil

import pytest

from tests.conversation.promises import of
from tests.support import error_of


def lose_conversations(fake):
    for path in fake.state.glob("conversations/*.json"):
        path.unlink()


def test_a_death_fails_the_turn_and_the_next_message_has_the_context(session):
    turn = session.ask("SAY last words THEN DIE 7")
    assert (turn.status, turn.text) == ("failed", "last words")
    assert (turn.error["code"], turn.error["exit_code"]) == ("provider_exited", 7)
    assert "told to fail" in turn.error["stderr_tail"]
    session.wait_for_state("failed")
    assert session.ask("COUNT").text == "count: 1"


def test_a_death_between_turns_is_reported(session, fake):
    session.ask("hello")
    [process] = fake.alive()
    process.kill()
    assert session.wait_for("error")["error"]["signal"] == "SIGKILL"
    session.wait_for_state("failed")
    assert session.ask("COUNT").text == "count: 1"


def test_a_death_during_an_interrupt_is_reported(shared, fake, kind):
    fake.set_faults("exit:turn/interrupt", "exit:session/cancel")
    session = shared.session(kind)
    session.send("SAY begun THEN WAIT")
    session.wait_for("text")
    session.do("interrupt")
    session.wait_for_state("failed")
    assert [event["error"]["exit_code"] for event in of("error", session.transcript())] == [3]


@pytest.mark.parametrize(
    "words", ["", "Claude Code process aborted by user", "The Claude Agent session has ended."]
)
def test_the_death_of_the_claude_inside_the_adapter_fails_the_turn(shared, words):
    session = shared.session("claude")
    turn = session.ask(f"CRASH {words}")
    assert (turn.status, turn.error["code"]) == ("failed", "provider_exited")
    assert session.ask("COUNT").text == "count: 1"


def test_a_message_resumes_a_stopped_session_and_no_history_is_replayed(session):
    session.ask("hello")
    session.do("stop")
    assert session.ask("COUNT").text == "count: 1"
    texts = [event["text"] for event in of("text", session.transcript())]
    assert "".join(texts) == "echo: hellocount: 1"


def test_a_session_with_no_turn_yet_simply_starts_anew(session):
    restarted = session.do("restart")
    assert restarted["provider_session_id"] != session.started["provider_session_id"]
    assert session.ask("COUNT").text == "count: 0"


def test_a_lost_context_is_never_replaced_unasked(session, fake):
    session.ask("hello")
    session.do("stop")
    lose_conversations(fake)
    error = error_of(session.post("resume"), 502)
    assert (error["code"], "fresh" in error["hint"]) == ("provider_resume_unavailable", True)
    assert session.ask("COUNT").error["code"] == "provider_resume_unavailable"
    assert (fake.alive(), fake.prompts()) == ([], ["hello"])

    assert session.do("restart", fresh=True)["room"] == session.started["room"]
    assert [notice["kind"] for notice in of("notice", session.transcript())] == ["context"]
    assert session.ask("COUNT").text == "count: 0"


def test_a_folder_that_is_gone_is_named_and_costs_no_process(session, fake, tmp_path):
    shutil.rmtree(tmp_path)
    assert error_of(session.post("restart"), 400)["param"] == "cwd"
    assert session.status()["state"] == "idle"
    session.do("stop")
    assert session.ask("hello").error["param"] == "cwd"
    tmp_path.mkdir()
    assert session.ask("hello").status == "completed"


def test_a_thread_that_another_codex_holds_is_left_to_it(shared):
    session = shared.session("codex")
    session.ask("hello")
    session.do("stop")
    thread = session.status()["provider_session_id"]
    with (shared.fakes["codex"].state / "conversations" / f"{thread}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "active writer" in error_of(session.post("resume"), 502)["provider_message"]
    assert session.ask("COUNT").text == "count: 1"
