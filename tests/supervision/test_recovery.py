"""What a host finds at boot, after a crash or with a damaged database."""

import sqlite3
from contextlib import closing

import pytest

from tests.conversation.promises import begin, check_at_rest, of, pending
from tests.support import error_of, ok, wait_until


def test_a_crash_ends_turns_expires_approvals_holds_the_queue_and_resends_nothing(host, kind):
    fake = host.fake(kind)
    working, asking, questioning, idle, failed = (host.session() for _ in range(5))
    cut, queued = begin(working), working.send("queued")
    asking.send("APPROVALS 2")
    questioning.send("ASK")
    approval, _ = pending(asking, 2)
    pending(questioning)
    idle.ask("hello")
    failed.ask("DIE")
    failed.wait_for_state("failed")
    sessions = (working, asking, questioning, idle, failed)
    seen, prompts = [session.transcript() for session in sessions], fake.prompts()

    host.kill()
    host.start()
    for session, before in zip(sessions, seen, strict=True):
        check_at_rest(session)
        assert session.transcript()[: len(before)] == before
    assert [session.status()["state"] for session in sessions] == [*["stopped"] * 4, "failed"]
    assert check_at_rest(working).fates == {cut: "interrupted", queued: "held"}
    assert [e["decision"] for e in of("approval_resolved", asking.transcript())] == ["expired"] * 2
    assert [e["status"] for e in of("question_resolved", questioning.transcript())] == ["expired"]
    error_of(asking.post("approve", approval_id=approval["approval_id"], decision="allow"), 409)
    assert (fake.prompts(), fake.alive()) == (prompts, [])

    recovered = [session.transcript() for session in sessions]
    host.kill()
    host.start()
    assert [session.transcript() for session in sessions] == recovered
    assert working.ask("COUNT").text == "count: 1"
    working.do("release")
    assert working.turn(queued).text == "echo: queued"


def test_a_message_that_was_waiting_for_a_resume_is_held_after_a_crash(host):
    fake = host.fake("acp", "hang:initialize@2")
    session = host.session()
    session.do("stop")
    message_id = session.send("not yet delivered")
    wait_until(lambda: len(fake.launches()) == 2)
    host.kill()
    host.start()
    assert check_at_rest(session).fates == {message_id: "held"}


def test_ids_and_choices_outlive_the_host(host):
    fake = host.fake("claude", "forgets")
    session = host.session(request_id="start")
    accepted = session.do("send", text="hello", message_id="message")
    session.turn("message")
    choices = {"name": "renamed", "model": "other-model", "effort": "low", "mode": "plan"}
    session.do("update", **choices)
    host.kill()
    host.start()

    again = host.session(request_id="start").started
    assert (again["session_id"], again["provider_ready"]) == (session.id, False)
    assert session.do("send", text="hello", message_id="message") == accepted
    assert (len(host.history()), fake.alive()) == (1, [])
    assert choices.items() <= session.do("resume").items()
    assert fake.prompts() == ["hello"]


def test_a_session_whose_provider_is_no_longer_configured_can_be_read_and_says_why(host):
    host.fake("codex")
    host.fake("acp")
    session = host.session("acp")
    session.ask("hello")
    host.kill()
    del host.config["providers"]["acp"]
    host.start()
    assert session.ask("hello").error["param"] == "provider"
    check_at_rest(session)


def damage(host, statement, *parameters):
    with closing(sqlite3.connect(host.home / "host.db")) as database, database:
        assert database.execute(statement, parameters).rowcount == 1


def test_a_damaged_session_harms_no_other_and_can_be_deleted(host):
    host.fake("codex")
    wrong = [b"\xff\x00", b"{}", b'{"info": 1}', ""]
    healthy, *damaged = (host.session() for _ in range(len(wrong) + 1))
    begin(healthy)
    host.kill()
    for session, record in zip(damaged, wrong, strict=True):
        damage(host, "UPDATE sessions SET record = ? WHERE id = ?", record, session.id)
    host.start()
    assert [info["session_id"] for info in host.history()] == [healthy.id]
    assert healthy.ask("COUNT").text == "count: 1"
    for session in damaged:
        assert "damaged" in error_of(session.post("send", text="hello"))["message"]
        session.do("delete")


@pytest.mark.parametrize(
    ("data", "shown"),
    [
        *((data, "This event is damaged.") for data in (b'{"type": "us', b"", b'{\n"a": 7}', b"7")),
        (b'{"text": 5}', 5),
        (b'{"text": "lo\xfft"}', "lo\N{REPLACEMENT CHARACTER}t"),
    ],
)
def test_a_damaged_event_harms_no_other(shared, data, shown):
    session = shared.session("codex")
    begin(session)
    lost, kept = session.do("send", text="lost"), session.send("kept")
    session.do("interrupt")
    session.wait_for_state("idle")
    before = session.transcript()
    row = "id = (SELECT key << 32 FROM sessions WHERE id = ?) + ?"
    damage(shared, f"UPDATE events SET data = ? WHERE {row}", data, session.id, lost["seq"])
    try:
        after = session.transcript()
        assert after.pop(lost["seq"] - 1)["text"] == shown
        assert after == [event for event in before if event["seq"] != lost["seq"]]
        assert ok(session.get("pending"))["events"][-1]["message_id"] == kept

        session.do("release", message_id=lost["message_id"])
        assert "damaged" in session.turn(lost["message_id"]).error["message"]
        assert session.ask("needle").status == "completed"
        assert len(ok(shared.get("/sessions", q="needle"))["sessions"]) == 1
    finally:
        session.do("delete")
