"""Gemini CLI and opencode, as far as they differ from Claude's adapter."""

import json

import pytest

from tests.support import error_of, ok

UPSTREAM_WORDS = "words of the model service"


def test_a_plain_error_reply_fails_the_turn_with_the_agents_reason(shared):
    session = shared.session("gemini")
    error = session.ask("REFUSE").error
    assert error["code"] == "provider_request_rejected"
    assert error["provider_message"] == "Not available here"
    assert session.ask("still here").text == "still here"


def test_a_session_that_never_had_a_message_restarts(shared):
    session = shared.session("gemini")
    assert session.do("restart")["provider_session_id"] != session.started["provider_session_id"]
    assert session.ask("hello").text == "hello"


def test_a_lost_conversation_is_named_and_not_silently_replaced(shared):
    session = shared.session("gemini")
    session.ask("hello")
    (shared.conversations / session.started["provider_session_id"]).unlink()
    assert error_of(session.post("restart"), 502)["code"] == "provider_resume_unavailable"


@pytest.mark.parametrize(
    ("provider", "status", "code", "revealed"),
    [
        ("gemini", 400, "provider_request_rejected", 400),
        ("gemini", 401, "provider_authentication_failed", 401),
        ("gemini", 429, "provider_rate_limited", 429),
        ("gemini", 503, "provider_unavailable", 503),
        ("opencode", 400, "provider_request_rejected", None),
    ],
)
def test_a_service_error_has_its_code_and_not_its_body(shared, provider, status, code, revealed):
    error = shared.session(provider).ask(f"FAIL {status}").error
    assert (error["code"], error["upstream_status"]) == (code, revealed)
    trace = ok(shared.get("/trace", trace_id=error["trace_id"]))
    assert UPSTREAM_WORDS not in f"{error} {trace} {shared.log()}"


def test_a_rate_limit_falls_back_although_the_mode_was_reported_as_text(shared):
    session = shared.session("either")
    session.ask("FAIL 429")
    assert session.status()["provider"] == "opencode"


def test_a_mode_report_is_not_stored_as_an_answer(shared):
    session = shared.session("gemini")
    session.do("update", mode="plan")
    assert session.do("restart")["mode"] == "plan"
    assert [event for event in session.transcript() if event["type"] == "text"] == []


def test_the_mode_follows_a_report_during_a_turn(shared):
    session = shared.session("gemini")
    assert session.ask("[MODE_UPDATE] autoEdit").text == ""
    assert session.status()["mode"] == "accept_edits"


def test_text_that_names_no_mode_stays_text(shared):
    assert shared.session("gemini").ask("[MODE_UPDATE] soon").text == "[MODE_UPDATE] soon"


def test_opencode_can_leave_plan_mode(shared):
    session = shared.session("opencode")
    assert session.do("update", mode="plan")["mode"] == "plan"
    assert session.do("update", mode="full_access")["mode"] == "full_access"


@pytest.mark.parametrize("name", ["opencode.json", "opencode.jsonc", ".opencode"])
def test_opencode_needs_trust_for_a_folder_with_its_settings(shared, tmp_path, name):
    (tmp_path / ".git").mkdir()
    (tmp_path / name).touch()
    (cwd := tmp_path / "below").mkdir()
    before = set(shared.children()), shared.history()
    assert error_of(shared.try_start("opencode", cwd=str(cwd)), 400)["param"] == "trust"
    assert (set(shared.children()), shared.history()) == before
    shared.session("gemini", cwd=str(cwd))
    trusted = shared.session("opencode", cwd=str(cwd), trust=True)
    trusted.ask("hello")
    assert trusted.do("restart")["provider_ready"]


def notified(shared, update, **params):
    return shared.session("gemini").ask(f"NOTIFY {json.dumps({'update': update, **params})}")


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ({"type": "resource_link", "name": "a", "uri": "file:///a"}, "[file:///a]"),
        ({"type": "image", "mimeType": "image/png", "data": "AA=="}, "[image]"),
    ],
)
def test_a_chunk_that_is_not_text_leaves_a_mark(shared, content, text):
    update = {"sessionUpdate": "agent_message_chunk", "content": content}
    assert notified(shared, update).text == text


def test_another_sessions_words_are_not_this_ones_answer(shared):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "hi"}}
    assert notified(shared, update).text == "hi"
    assert notified(shared, update, sessionId="another").text == ""


def test_a_tools_structured_output_is_shown(shared):
    call = {"toolCallId": "1", "title": "ls", "status": "completed", "rawOutput": {"stdout": "a"}}
    [tool] = notified(shared, {"sessionUpdate": "tool_call", **call}).of("tool")
    assert json.loads(tool["output"]) == {"stdout": "a"}


def test_a_prompt_is_not_repeated_once_the_agent_has_acted(shared):
    turn = shared.session("gemini").ask("MISS notes.txt")
    assert (turn.text, turn.error["code"]) == ("Pushed.", "provider_request_rejected")
    assert "notes.txt" in turn.error["provider_message"]
