"""One WebSocket serves a whole client, and a start can be cancelled."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import PATIENCE, error_of, ok, wait_until


class Client:
    def __init__(self, socket):
        self.socket, self.heard = socket, []

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def until(self, kind, where=lambda message: True):
        while True:
            self.heard.append(message := json.loads(self.socket.recv(PATIENCE)))
            if message["type"] == kind and where(message):
                return message

    def events(self, session):
        batches = (
            m for m in self.heard if (m["type"], m.get("session_id")) == ("events", session.id)
        )
        return [event for batch in batches for event in batch["events"]]

    def catch_up(self, session):
        session.wait_for_state("idle")
        last = session.transcript()[-1]
        if last not in self.events(session):
            self.until("events", lambda message: last in message["events"])


@pytest.fixture
def open_client(shared):
    with ExitStack() as stack:

        def open_one():
            url = f"{shared.url.replace('http', 'ws')}/ws"
            client = Client(stack.enter_context(connect(url, proxy=None, max_queue=None)))
            client.send("auth", token=shared.token)
            client.hello = client.until("hello")
            return client

        yield open_one


def test_it_greets_with_the_running_sessions_and_reports_every_sessions_state(shared, open_client):
    running, stopped = shared.session("codex"), shared.session("claude")
    stopped.do("stop")
    client = open_client()
    assert client.hello["sessions"] == [running.status()]

    stopped.send("APPROVALS 1")
    waiting = client.until("session", lambda message: message["session"]["state"] == "waiting")
    assert waiting["session"] == stopped.status()
    running.do("delete")
    assert client.until("session_deleted")["session_id"] == running.id
    assert client.events(stopped) == []


def test_each_subscription_catches_up_and_goes_on_live_with_no_gap(shared, open_client):
    sessions, client = [shared.session(kind) for kind in ("codex", "claude")], open_client()
    turns = [session.send("TOOLS 300 THEN PACED 100 500") for session in sessions]
    for after, session in enumerate(sessions):
        client.send("subscribe", session_id=session.id, after=after)
    for after, session in enumerate(sessions):
        session.turn(turns[after])
        client.catch_up(session)
        assert client.events(session) == session.transcript()[after:]


def test_unsubscribing_ends_one_subscription(shared, open_client):
    left, kept, client = shared.session("codex"), shared.session("codex"), open_client()
    client.send("subscribe", session_id=left.id)
    client.catch_up(left)
    client.send("unsubscribe", session_id=left.id)
    client.send("subscribe", session_id=kept.id)
    client.catch_up(kept)
    for session in (left, kept):
        session.ask("hello")
    client.catch_up(kept)
    assert len(client.events(left)) == 1


def test_a_bad_message_gets_an_error_and_the_socket_lives_on(shared, open_client):
    session, client = shared.session("codex"), open_client()
    for text in ("{", "[]", '{"type": "dance"}', '{"type": "subscribe", "after": -1}', b"\xff"):
        client.socket.send(text)
        assert client.until("error")["error"]["code"] == "invalid_request"
    client.send("subscribe", session_id="unknown")
    refusal = client.until("error")
    assert (refusal["error"]["code"], refusal["session_id"]) == ("not_found", "unknown")

    client.send("subscribe", session_id=session.id)
    client.catch_up(session)
    session.do("delete")
    assert client.until("error")["session_id"] == session.id


def test_a_start_shows_its_stages_live_and_can_be_cancelled(shared, fake, kind, open_client):
    stage = {"codex": "thread/start", "claude": "session/new"}[kind]
    fake.set_faults(f"hang:{stage}")
    client = open_client()
    with ThreadPoolExecutor(1) as pool:
        start = pool.submit(shared.try_start, kind, request_id="slow")
        live = client.until("stage", lambda message: message["name"] == stage)
        assert (live["status"], live["request_id"], live["provider"]) == ("running", "slow", kind)
        ok(shared.post("/session/cancel", request_id="slow"))
        assert (shared.agent_processes(), shared.history()) == ([], [])
        error_of(start.result(), 409)
    assert client.until("stage", lambda message: message["name"] == stage)["status"] == "failed"
    error_of(shared.post("/session/cancel", request_id="slow"), 404)

    fake.set_faults()
    session = shared.session(kind, request_id="slow")
    error_of(shared.post("/session/cancel", request_id="slow"), 409)
    assert session.ask("hello").status == "completed"


def test_a_stop_cancels_a_restart_that_hangs(session, fake):
    fake.set_faults("hang:initialize")
    launches = len(fake.launches())
    with ThreadPoolExecutor(1) as pool:
        restart = pool.submit(session.post, "restart")
        wait_until(lambda: len(fake.launches()) > launches)
        assert session.status()["state"] == "starting"
        assert session.do("stop")["state"] == "stopped"
        assert fake.alive() == []
        error_of(restart.result(), 409)


def test_a_shutdown_tells_the_client_that_the_host_is_going_away(host):
    host.start()
    with connect(f"{host.url.replace('http', 'ws')}/ws", proxy=None) as socket:
        client = Client(socket)
        client.send("auth", token=host.token)
        client.until("hello")
        assert host.stop() == 0
        with pytest.raises(ConnectionClosed) as closed:
            client.until("hello")
    assert closed.value.rcvd.code == 1001


@pytest.fixture
def stalled(shared):
    """A client whose socket is full, with its credential's id and the session that filled it."""
    link = ok(shared.post("/auth/code"))["url"]
    granted = ok(shared.post("/auth/exchange", code=link.partition("#code=")[2], label="phone"))
    flood = shared.session("codex")
    flood.ask(f"FLOOD 20000 {'x' * 1000}")
    url = f"{shared.url.replace('http', 'ws')}/ws"
    with connect(url, proxy=None, max_queue=1, max_size=None, close_timeout=1) as socket:
        client = Client(socket)
        client.send("auth", token=granted["token"])
        client.send("subscribe", session_id=flood.id)
        time.sleep(1)  # Nothing shows when the host's write begins to wait.
        yield client, granted["credential_id"], flood


def test_unsubscribing_a_stalled_subscription_spares_the_others(shared, stalled):
    client, _, flood = stalled
    other = shared.session("codex")
    client.send("subscribe", session_id=other.id)
    client.send("unsubscribe", session_id=flood.id)
    other.ask(f"FLOOD 1000 {'y' * 1000}")
    other.ask("hello")
    client.catch_up(other)
    assert client.events(other) == other.transcript()


def test_a_stalled_client_that_sends_still_learns_of_its_revocation(shared, stalled):
    client, credential_id, flood = stalled
    ok(shared.post("/auth/revoke", credential_id=credential_id))
    time.sleep(0.3)
    with pytest.raises(ConnectionClosed, match="4401"):
        client.send("unsubscribe", session_id=flood.id)
        client.until("nothing")
