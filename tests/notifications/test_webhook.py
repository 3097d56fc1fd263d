"""The webhook, from a real host to a receiver on loopback."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support import PATIENCE, wait_until

SECRET = "a-topic-nobody-may-learn"


class Receiver(ThreadingHTTPServer):
    """Answers with each of `statuses` and then 200, once `awake` is set. 0 hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/{SECRET}"
        self.requests, self.statuses, self.awake = queue.Queue(), [], threading.Event()
        self.awake.set()

    def take(self):
        return self.requests.get(timeout=PATIENCE)

    def news(self):
        return json.loads(self.take().body)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.requests.put(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        self.server.awake.wait()
        if status:
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.awake.set()
        server.shutdown()


def notified_session(host, receiver, kind="acp", name="shop", **settings):
    host.agent = host.fake(kind)
    host.start(notifications={"url": receiver.url, **settings})
    return host.session(name=name)


def test_each_occasion_is_told_once_and_without_the_conversation(host, receiver, kind):
    session = notified_session(host, receiver, kind, name=None)
    message = session.send("RUN echo private")
    approval = session.wait_for("approval")
    session.do("approve", approval_id=approval["approval_id"], decision="allow")
    session.turn(message)
    message = session.send("WAIT")
    session.wait_for("state", message_id=message)
    session.do("interrupt")
    session.turn(message)
    limited = session.ask("FAIL 429")
    session.ask("DIE")
    session.ask("private again")
    session.do("stop")
    session.ask("private at last")

    told = [receiver.news() for _ in range(7)]
    assert [(news["event"], news["error_code"]) for news in told] == [
        ("waiting", None),
        ("completed", None),
        ("interrupted", None),
        ("failed", "provider_rate_limited"),
        ("failed", "provider_exited"),
        ("completed", None),
        ("completed", None),
    ]
    assert told[3]["trace_id"] == limited.error["trace_id"]
    assert {news["url"] for news in told} == {f"{host.url}/app#session={session.id}"}
    assert "private" not in str(told)


def test_a_death_between_turns_is_told(host, receiver):
    session = notified_session(host, receiver, events=["failed"])
    session.ask("hello")
    [agent] = host.agent.alive()
    agent.kill()
    assert receiver.news()["event"] == "failed"


def test_the_past_turns_of_an_imported_conversation_are_not_told(host, receiver):
    original = notified_session(host, receiver, "codex")
    original.ask("hello")
    copy = host.session(import_id=original.status()["provider_session_id"])
    turn = copy.ask("COUNT")
    assert turn.text == "count: 1" and receiver.news()["session_id"] == original.id
    assert receiver.news()["seq"] == turn.events[-1]["seq"]


def test_text_is_sent_when_asked_for_and_stays_short(host, receiver):
    session = notified_session(host, receiver, include_text=True)
    session.ask("SAY first THEN TOOLS 1 THEN SAY last")
    session.ask("HUGE 100000")
    session.send("RUN make deploy")
    assert receiver.news()["text"] == "last"
    assert receiver.news()["text"] == "x" * 499 + "…"
    assert "make deploy" in receiver.news()["text"]


def test_ntfy_gets_plain_text_with_the_name_and_a_public_link(host, receiver):
    host.config["public_url"] = "https://box.example.org/"
    receiver.url += "?auth=kept"
    name = "牡蠣 &email=x #1"
    headers = {"Authorization": "Bearer tk_1"}
    session = notified_session(host, receiver, name=name, format="ntfy", headers=headers)
    session.ask("hello")
    request = receiver.take()
    assert request.body == "The agent has finished."
    assert request.headers["Authorization"] == "Bearer tk_1"
    assert dict(parse_qsl(urlsplit(request.path).query)) == {
        "auth": "kept",
        "title": name,
        "click": f"https://box.example.org/app#session={session.id}",
        "tags": "white_check_mark",
        "priority": "default",
    }


def test_a_receiver_that_never_answers_delays_no_turn_and_no_shutdown(host, receiver):
    receiver.awake.clear()
    session = notified_session(host, receiver)
    session.ask("hello")
    receiver.take()
    assert [session.ask("again").status for _ in range(3)] == ["completed"] * 3
    assert host.stop() == 0


def test_an_outage_is_retried_and_a_refusal_is_logged_without_the_url(host, receiver):
    receiver.statuses += [0, 200, 503, 307, 404]
    session = notified_session(host, receiver)
    ends = [session.ask("hello").events[-1]["seq"] for _ in range(4)]
    requests = [receiver.take() for _ in range(6)]
    assert [json.loads(r.body)["seq"] for r in requests] == [ends[i] for i in (0, 0, 1, 1, 2, 3)]
    assert {request.path for request in requests} == {f"/{SECRET}"}
    wait_until(lambda: "HTTP 307" in host.log() and "HTTP 404" in host.log(), "the warnings")
    assert SECRET not in host.log() + host.output()


@pytest.mark.parametrize(
    ("key", "value"),
    [("url", f"ntfy.sh/{SECRET}"), ("headers", {"Key": f"{SECRET}\n"}), ("events", ["done"])],
)
def test_a_bad_setting_stops_the_host_and_names_the_key(host, key, value):
    host.config["notifications"] = {"url": "http://127.0.0.1/", key: value}
    host.write_config()
    result = host.run("serve")
    assert result.returncode == 1 and key in result.stderr and SECRET not in result.stderr
