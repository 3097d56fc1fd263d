"""Messages are delivered once and in order, or held where the user can see them."""

import psutil
import pytest

from tests.conversation.promises import begin, of, replay
from tests.support import error_of, ok, wait_until


def test_queued_messages_are_answered_once_and_in_order(session, fake):
    begin(session)
    texts = ["one", "two", "three"]
    queued = [*map(session.send, texts)]
    assert session.status()["queued"] == queued
    assert [event["text"] for event in ok(session.get("pending"))["events"]] == texts

    fake.open_gate()
    assert [session.turn(message_id).text for message_id in queued] == [f"echo: {t}" for t in texts]
    assert fake.prompts()[1:] == texts
    assert "idle" not in [event["state"] for event in of("state", session.transcript()[1:-1])]


@pytest.mark.parametrize("cause", ["interrupt", "stop", "restart", "outage", "death"])
def test_what_was_queued_is_held_and_a_new_message_goes_ahead(session, fake, cause):
    first = begin(session, "WAIT THEN FAIL 500")
    kept, dropped = session.send("kept"), session.send("dropped")
    if cause == "outage":
        fake.open_gate()
    elif cause == "death":
        psutil.Process(fake.launches()[-1].pid).kill()
    else:
        session.do(cause)
    assert session.turn(first).status == (
        "failed" if cause in ("outage", "death") else "interrupted"
    )
    assert session.wait_for("delivery", status="held")["message_ids"] == [kept, dropped]

    assert session.ask("new").text == "echo: new"
    assert session.status()["held"] == [kept, dropped]
    assert session.do("withdraw", message_id=dropped)["held"] == [kept]
    assert session.do("release")["held"] == []
    assert session.turn(kept).text == "echo: kept"
    assert fake.prompts()[1:] == ["new", "kept"]


def test_a_failed_resume_fails_one_turn_and_holds_the_rest(session, fake):
    session.ask("hello")
    session.do("stop")
    fake.set_faults("gate:initialize", "error:thread/resume", "error:session/load")
    first, second = session.send("first"), session.send("second")
    fake.open_gate()
    turn = session.turn(first)
    assert (turn.status, turn.error["code"]) == ("failed", "provider_request_rejected")
    session.wait_for_state("failed")
    assert session.status()["held"] == [second]

    fake.set_faults()
    session.do("release", message_id=second)
    assert session.turn(second).status == "completed"
    assert fake.prompts() == ["hello", "second"]


def test_only_a_waiting_message_can_be_released_or_withdrawn(session, fake):
    first = begin(session)
    queued = session.send("never")
    for verb in ("release", "withdraw"):
        error_of(session.post(verb, message_id="unknown"), 404)
        error_of(session.post(verb, message_id=first), 409)
    assert session.do("withdraw")["queued"] == [queued]  # Without an id, only what is held.
    assert session.do("withdraw", message_id=queued)["queued"] == []
    error_of(session.post("release", message_id=queued), 409)
    fake.open_gate()
    session.ask("last")
    assert fake.prompts()[1:] == ["last"]


def test_the_hundred_and_first_queued_message_is_refused(shared):
    session = shared.session("codex")
    begin(session)
    queued = [session.send(f"message {number}") for number in range(100)]
    assert error_of(session.post("send", text="one too many"), 429)["code"] == "queue_full"
    assert session.send("message 0", message_id=queued[0]) == queued[0]  # A repeat is no more.
    session.do("withdraw", message_id=queued[0])
    last = session.send("room again")
    shared.fakes["codex"].open_gate()
    session.turn(last)
    assert [*replay(session.transcript()).having("completed")][1:] == [*queued[1:], last]


def test_a_steered_message_joins_the_running_turn(session, fake):
    first = begin(session)
    queued, steered = session.send("afterwards"), session.send("turn left", steer=True)
    assert session.turn(first).text == "begunecho: turn left"
    session.turn(queued)
    assert session.wait_for("delivery", status="steered")["message_ids"] == [steered]
    assert [end["message_id"] for end in of("turn_end", session.transcript())] == [first, queued]
    assert fake.prompts()[1:] == ["afterwards"]


def test_steering_an_idle_session_is_an_ordinary_message(session):
    assert session.ask("hello", steer=True).text == "echo: hello"


def test_a_steer_that_the_agent_refuses_gets_the_next_turn(shared, fake, kind):
    fake.set_faults("error:turn/steer", "error:_session/steering")
    session = shared.session(kind)
    begin(session)
    steered = session.send("turn left", steer=True)
    session.wait_for("delivery", status="queued")
    fake.open_gate()
    assert session.turn(steered).text == "echo: turn left"


@pytest.mark.parametrize("ending", ["stop", "interrupt"])
def test_a_steer_that_was_never_handed_over_is_held(shared, ending):
    fake = shared.fakes["codex"]
    fake.set_faults("late-turn")
    session = shared.session("codex")
    session.send("WAIT THEN SLOW")
    session.wait_for("state", state="working")
    steered = session.send("turn left", steer=True)
    session.do(ending)
    fake.open_gate()
    delivery = session.wait_for("delivery", message_ids=[steered])
    assert (delivery["status"], fake.received("turn/steer")) == ("held", [])


def test_a_steer_into_a_turn_that_is_then_refused_is_held(shared):
    fake = shared.fakes["codex"]
    fake.set_faults("gate:turn/start", "error:turn/start")
    session = shared.session("codex")
    session.send("hello")
    wait_until(lambda: fake.received("turn/start"), "the prompt")
    steered = session.send("turn left", steer=True)
    fake.open_gate()
    session.wait_for("delivery", message_ids=[steered], status="held")
    assert (fake.received("turn/steer"), fake.prompts()) == ([], ["hello"])
