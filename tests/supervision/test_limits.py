"""Past a limit comes a quick refusal, and a client that stops reading costs nothing."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice

import psutil
from websockets.sync.client import connect

from tests.support import PATIENCE, Session, error_of
from tests.support.session import frames

MEGABYTE = 2**20


def test_max_sessions_counts_only_those_that_run(host):
    fake = host.fake("acp")
    host.start(max_sessions=2)
    with ThreadPoolExecutor(5) as pool:
        replies = [*pool.map(host.try_start, ["acp"] * 5)]
    assert sorted(reply.status_code for reply in replies) == [200, 200, 429, 429, 429]
    assert len(fake.launches()) == 2
    first, second = (Session(host, info) for info in host.history())
    second.do("restart")

    first.do("stop")
    third = host.session()
    assert error_of(first.post("resume"), 429)["code"] == "too_many_sessions"
    assert first.ask("hello").error["code"] == "too_many_sessions"
    assert first.status()["state"] == "stopped"
    third.ask("DIE")
    assert first.ask("hello").status == "completed"


def test_a_body_past_the_limit_is_refused_and_a_large_one_is_delivered(shared):
    session = shared.session("acp")
    assert error_of(session.post("send", text="x" * 32 * MEGABYTE), 413)["code"] == "too_large"
    text = "x" * 2 * MEGABYTE + "\nSAY got it"
    assert session.ask(text).text == "got it"
    assert shared.fakes["acp"].prompts() == [text]


def test_clients_that_stop_reading_slow_nobody_cost_no_memory_and_miss_nothing(host):
    host.fake("codex")
    session, process = host.session(), psutil.Process(host.process.pid)
    flood = f"FLOOD 20000 {'x' * 1000}"

    def flood_unwatched():
        session.send(flood)
        session.wait_for_state("idle")

    flood_unwatched()
    stalled = [socket.create_connection(("127.0.0.1", host.http.base_url.port)) for _ in range(4)]
    for connection in stalled:
        connection.sendall(
            f"GET /session/events?session_id={session.id} HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {host.token}\r\n\r\n".encode()
        )
        assert b"200 OK" in connection.recv(20)
    url = f"{host.url.replace('http', 'ws')}/ws"
    options = {"proxy": None, "max_queue": 1, "max_size": None, "ping_interval": None}
    with ExitStack() as stack:
        for connection in stalled:
            stack.enter_context(connection)
        late = stack.enter_context(connect(url, **options))
        late.send(json.dumps({"type": "auth", "token": host.token}))
        late.send(json.dumps({"type": "subscribe", "session_id": session.id}))
        before = process.memory_info().rss
        for _ in range(3):
            flood_unwatched()
        assert process.memory_info().rss - before < 25 * MEGABYTE  # Of the 60 that they missed.
        last = session.ask("hello").events[-1]["seq"]

        seqs = []
        while len(seqs) < last:
            seqs += (event["seq"] for event in json.loads(late.recv(PATIENCE)).get("events", ()))
        assert seqs[:last] == [*range(1, last + 1)]
        assert host.stop() == 0  # Nor do they hold up its end.


def test_a_client_that_comes_back_gets_exactly_what_it_missed(shared):
    session, seen = shared.session("codex"), []
    session.send("PACED 200 400")
    while not seen or seen[-1]["type"] != "turn_end":
        headers = {"Last-Event-ID": str(len(seen))}
        query = {"session_id": session.id, "after": 0}
        with shared.http.stream("GET", "/session/events", params=query, headers=headers) as stream:
            assert stream.headers["X-Accel-Buffering"] == "no"
            for frame in islice((f for f in frames(stream) if "data" in f), 20):
                seen.append(json.loads(frame["data"]))
                if seen[-1]["type"] == "turn_end":
                    break
    assert seen == session.transcript()[: len(seen)]
