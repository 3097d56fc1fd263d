"""Sending, following and listing."""

import json
from datetime import UTC, datetime
from itertools import islice

import pytest

from tests.support import ok
from tests.support.session import frames


@pytest.fixture
def session(served):
    session = served.session()
    yield session
    session.do("stop")


def stream(session, headers=None, **query):
    query["session_id"] = session.id
    return session.host.http.stream("GET", "/session/events", params=query, headers=headers)


def stored_frames(response, count):
    return list(islice((frame for frame in frames(response) if "data" in frame), count))


def test_a_message_is_stored_before_it_is_acknowledged(session):
    response = session.post("send", text="hello")
    assert response.status_code == 202
    accepted = response.json()
    event = session.transcript()[accepted["seq"] - 1]
    assert (event["type"], event["text"]) == ("user_message", "hello")
    assert event["message_id"] == accepted["message_id"]


def test_the_answer_arrives_while_the_turn_runs(session):
    session.send("SAY first THEN WAIT")
    event = session.wait_for("text")
    assert session.status()["state"] == "working"
    assert session.transcript()[event["seq"] - 1] == event


def test_the_stream_is_the_transcript_in_server_sent_frames(session):
    assert session.ask("STREAM 500").text == "".join(f"{i} " for i in range(500))
    session.wait_for_state("idle")
    transcript = session.transcript()
    assert [event["seq"] for event in transcript] == list(range(1, len(transcript) + 1))
    assert {datetime.fromisoformat(event["time"]).tzinfo for event in transcript} == {UTC}
    with stream(session) as response:
        assert response.headers["Content-Type"].startswith("text/event-stream")
        assert response.headers["X-Accel-Buffering"] == "no"
        sent = stored_frames(response, len(transcript))
    assert [json.loads(frame["data"]) for frame in sent] == transcript
    assert [(int(f["id"]), f["event"]) for f in sent] == [(e["seq"], e["type"]) for e in transcript]


def test_a_reader_catches_up_from_where_it_was(session):
    session.ask("one")
    session.ask("two")
    transcript = session.transcript()
    for after in range(len(transcript)):
        with stream(session, after=after) as response:
            assert stored_frames(response, 1)[0]["id"] == str(after + 1)
    # A browser reconnects to the URL that it began with, and adds the header.
    with stream(session, {"Last-Event-ID": "4"}, after=1) as response:
        assert stored_frames(response, 1)[0]["id"] == "5"


def test_readers_that_join_during_a_burst_miss_and_repeat_nothing(session):
    message_id = session.send("PACED 300 300")
    turns = []
    with session.events() as early:
        next(event for event in early if event["type"] == "text")
        turns.append(session.turn(message_id).events)
    turns.append(session.turn(message_id).events)
    assert turns[0] == turns[1]
    first = turns[0][0]["seq"]
    assert [event["seq"] for event in turns[0]] == list(range(first, first + len(turns[0])))


def test_the_transcript_pages_both_ways(session):
    session.ask("TOOLS 5")
    session.wait_for_state("idle")
    last = len(session.transcript())

    def page(**query):
        return [event["seq"] for event in ok(session.get("transcript", **query))["events"]]

    assert page(after=2, limit=3) == [3, 4, 5]
    assert page(before=7, limit=3) == [4, 5, 6]
    assert page(limit=2) == [last - 1, last]
    assert page(after=2, before=5) == [3, 4]
    assert page(after=last) == []


def test_sessions_are_listed_newest_first_in_pages_also_once_stopped(served):
    sessions = [served.session() for _ in range(3)]
    for session in sessions:
        assert session.do("stop")["state"] == "stopped"

    def page(**query):
        return [row["session_id"] for row in ok(served.get("/sessions", **query))["sessions"]]

    assert page(limit=2) == [sessions[2].id, sessions[1].id]
    assert page(limit=1, before=sessions[1].id) == [sessions[0].id]
    assert served.history()[0] == sessions[2].status()


def test_an_open_stream_ends_with_the_host(host):
    host.fake("acp")
    session = host.session()
    with session.events() as events:
        assert host.stop() == 0
        list(events)  # It would raise if the connection were cut short.
