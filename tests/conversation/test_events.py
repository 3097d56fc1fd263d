"""Both protocols give the same events."""

import base64

from tests.conversation.promises import begin, of
from tests.support import error_of, ok, wait_until

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(20)).decode()


def test_a_turn_has_reasoning_a_plan_text_and_usage_in_order(session):
    turn = session.ask("THINK THEN PLAN")
    kinds = [*dict.fromkeys(event["type"] for event in turn.events)]
    assert kinds == ["state", "thought", "text", "plan", "usage", "turn_end"]
    assert "".join(event["text"] for event in turn.of("thought")) == "thinking hard"
    assert (turn.text, turn.status) == ("thoughtdone: planned", "completed")
    assert turn.of("plan")[0]["steps"] == [{"text": "Mock step", "status": "pending"}]
    usage = {"input_tokens": 10, "output_tokens": 5, "context_used": 15, "context_size": 1000}
    assert usage.items() <= turn.of("usage")[0].items()


def test_a_tool_call_shows_its_input_output_and_how_it_ended(session):
    for command, status in (("echo hi", "completed"), ("echo hi; false", "failed")):
        tools = session.ask(f"TRY {command}").of("tool")
        assert len({tool["tool_id"] for tool in tools}) == 1
        known = {key: value for tool in tools for key, value in tool.items() if value is not None}
        assert (known["title"], known["kind"], known["status"]) == (command, "execute", status)
        assert (known["input"]["command"], known["output"]) == (command, "hi\n")


def test_an_edit_shows_its_diff(session, tmp_path):
    session.do("update", mode="accept_edits")
    [change] = next(filter(None, (t["diff"] for t in session.ask("EDIT a.txt hi").of("tool"))))
    assert change["path"] == str(tmp_path / "a.txt")
    assert change["diff"].splitlines()[-1] == "+hi"


def test_retries_are_notices_and_the_turns_own_status_decides(session):
    turn = session.ask("RETRY 503 2 THEN SAY fine")
    assert [notice["kind"] for notice in turn.of("notice")] == ["retry", "retry"]
    assert (turn.status, turn.text, turn.error) == ("completed", "fine", None)

    turn = session.ask("FAIL 429")
    assert (turn.status, turn.text, turn.error["code"]) == ("failed", "", "provider_rate_limited")
    assert session.ask("hello").status == "completed"


def test_a_refused_prompt_fails_its_turn_in_the_agents_words(shared, fake, kind):
    fake.set_faults("error:turn/start", "error:session/prompt", reason="not on Sundays")
    session = shared.session(kind)
    error = session.ask("hello").error
    assert error["code"] == "provider_request_rejected"
    assert "not on Sundays" in error["provider_message"]
    session.wait_for_state("idle")


def test_late_updates_are_stored_without_reopening_the_turn(session):
    end = session.ask("SAY now THEN LATE 3").events[-1]
    wait_until(lambda: "".join(e["text"] for e in of("text", session.transcript())).count("e") == 3)
    after = session.transcript()[end["seq"] :]
    assert [event["state"] for event in of("state", after)] == ["idle"]
    assert of("turn_end", after) == []


def test_an_image_is_labelled_by_its_bytes(session, fake):
    turn = session.ask("IMAGES", images=[{"mime_type": "image/jpeg", "data": PNG}])
    assert turn.text == "images: 1"
    sent = str(fake.launches()[-1].messages)
    assert "image/png" in sent
    assert "image/jpeg" not in sent


def test_what_is_no_image_never_reaches_the_agent(session):
    image = {"mime_type": "image/png", "data": base64.b64encode(b"<html>").decode()}
    assert error_of(session.post("send", text="look", images=[image]), 400)["param"] == "images"
    assert of("user_message", session.transcript()) == []
    assert session.ask("IMAGES").text == "images: 0"


def test_a_held_message_keeps_its_image(session):
    begin(session)
    held = session.send("IMAGES", images=[{"mime_type": "image/png", "data": PNG}])
    session.do("stop")
    assert ok(session.get("images", message_id=held))["images"][0]["data"] == PNG
    session.do("release")
    assert session.turn(held).text == "images: 1"
