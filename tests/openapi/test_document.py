"""`/openapi.json` is whole, and the host does what it says."""

import json
import re
import subprocess
import sys
from typing import get_args

import jsonschema
import pytest
import schemathesis
from websockets.sync.client import connect

from sessions.events import SessionEvent
from sessions.faults import FAULTS
from tests.support import PATIENCE, ROOT, ok

SETTINGS = """
hooks = "tests.openapi.known_values"
seed = 1
continue-on-failure = true
suppress-health-check = ["all"]
generation = { max-examples = 40, database = "none", no-shrink = true }
phases.stateful.enabled = false

[checks]
# 502 is the reply when an agent refuses, say, a made-up model.
not_a_server_error.expected-statuses = ["2xx", "3xx", "4xx", "502"]
# A well-formed path or id need not exist.
positive_data_acceptance.enabled = false
"""
ENDLESS = ("/session/events", "/ws", "/terminal/ws")


def serve(host):
    for kind in ("codex", "claude", "acp"):
        host.fake(kind)
    return host.start(max_sessions=12, aliases={"any": {"candidates": [{"provider": "acp"}]}})


@pytest.fixture(scope="module")
def shared(make_module_host):
    return serve(make_module_host())


@pytest.fixture(scope="module")
def document(shared):
    with shared.client() as stranger:
        return ok(stranger.get("/openapi.json"))


def validator(document, schema):
    return jsonschema.Draft202012Validator(schema | {"components": document["components"]})


def test_it_is_valid_openapi(document):
    schemathesis.openapi.from_dict(document).validate()
    names = [op["operationId"] for path in document["paths"].values() for op in path.values()]
    assert len(names) == len(set(names))


def test_it_and_the_manual_name_the_same_routes(document):
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("http-api.md", "clients.md"))
    described = {
        (method.upper(), path) for path, methods in document["paths"].items() for method in methods
    }
    assert set(re.findall(r"`(GET|POST) (/[\w/.]+)", manual)) <= described
    pages = {"/", "/app/terminal", "/app/static/{name}"}
    assert {path for _, path in described if path not in manual} <= pages


def test_it_has_every_event_and_error_code(document):
    schemas = document["components"]["schemas"]
    stream = document["paths"]["/session/events"]["get"]["responses"]["200"]["content"]
    assert set(stream["text/event-stream"]["schema"]["discriminator"]["mapping"]) == {
        event.__struct_config__.tag for event in get_args(SessionEvent)
    }
    assert schemas["ErrorBody"]["properties"]["code"]["enum"] == list(FAULTS)


def test_a_field_that_is_always_sent_is_required(document):
    schemas = document["components"]["schemas"]
    assert {"seq", "time", "type", "trace_id"} <= {*schemas["TurnEnd"]["required"]}
    assert schemas["StartRequest"]["required"] == ["cwd"]


def test_real_events_fit_their_schema(shared, document, kind):
    session = shared.session(kind, mode="full_access")
    session.ask("THINK THEN PLAN THEN TOOLS 1 THEN RETRY 500 1 THEN FAIL 429")
    session.do("update", mode="ask")
    session.send("EDIT a.txt line")
    session.wait_for("approval")
    session.send("queued")
    session.do("stop")
    stream = document["paths"]["/session/events"]["get"]["responses"]["200"]["content"]
    events = session.transcript()
    assert len({event["type"] for event in events}) >= 12
    for event in events:
        validator(document, stream["text/event-stream"]["schema"]).validate(event)


@pytest.mark.parametrize("path", ["/ws", "/terminal/ws"])
def test_real_socket_messages_fit_their_schemas(shared, document, path):
    session = shared.session()
    operation = document["paths"][path]["get"]
    ours = validator(document, operation["x-client-messages"])
    theirs = validator(document, operation["responses"]["101"]["x-server-messages"])
    request, expected = {
        "/ws": ({"type": "subscribe", "session_id": session.id}, {"session", "stage", "events"}),
        "/terminal/ws": ({"type": "resize", "cols": 9, "rows": 9}, {"attached"}),
    }[path]
    with connect(shared.url.replace("http", "ws", 1) + path, proxy=None) as socket:

        def read(*kinds):
            missing = set(kinds)
            while missing:
                if isinstance(frame := socket.recv(PATIENCE), str):
                    theirs.validate(message := json.loads(frame))
                    missing.discard(message["type"])

        for message in ({"type": "auth", "token": shared.token}, request):
            ours.validate(message)
            socket.send(json.dumps(message))
        if path == "/ws":
            read("hello")
        session.do("restart")
        read(*expected)
        assert not ours.is_valid({"type": "nonsense"})
        socket.send('{"type": "nonsense"}')
        read("error")


def test_schemathesis_finds_no_500_and_no_reply_that_breaks_the_schema(host):
    serve(host)
    session = host.session()
    known = {
        "session_id": session.id,
        "spare": host.session().id,
        "message_id": session.ask("hello").events[-1]["message_id"],
        "trace_id": session.started["attempt_id"],
        "provider": "claude",
        "cwd": str(host.folder),
        "path": str(host.root),
        "code": ok(host.post("/auth/code"))["url"].partition("#code=")[2],
    }
    (host.root / "schemathesis.toml").write_text(SETTINGS)
    argv = [sys.executable, "-m", "schemathesis.cli", "run", f"{host.url}/openapi.json"]
    argv += ["--header", f"Authorization: Bearer {host.token}"]
    argv += [f"--exclude-path={path}" for path in ENDLESS]
    environment = host.env | {"KNOWN_VALUES": json.dumps(known)}
    result = subprocess.run(argv, cwd=host.root, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert int(re.search(r"(\d+) generated", result.stdout)[1]) > 1000
    assert any(event["type"] == "user_message" for event in session.transcript()[4:])
