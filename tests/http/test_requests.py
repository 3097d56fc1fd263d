"""Bad requests get a clear refusal, and change nothing."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import error_of, ok

ERROR_KEYS = {"code", "message", "type", "param", "trace_id", "provider", "alias"}
ERROR_KEYS |= {"upstream_status", "retryable", "fallback", "hint"}
JSON = {"Content-Type": "application/json"}


def refusal(response, status=400):
    error = error_of(response, status)
    assert error.keys() >= ERROR_KEYS
    assert (error["type"], error["retryable"]) == ("invalid_request_error", False)
    assert error["message"]
    assert error["hint"]
    return error


@pytest.fixture(scope="module")
def session(served):
    return served.session()


@pytest.mark.parametrize(
    ("param", "value"),
    [
        ("cwd", None),
        ("cwd", 7),
        ("cwd", ""),
        ("cwd", "relative/folder"),
        ("cwd", "."),
        ("cwd", "/no/such/folder"),
        ("cwd", "/etc/passwd"),
        ("cwd", "/nul\x00byte"),
        ("cwd", "/" + "x" * 300),
        ("cwd", "~no-such-user/folder"),
        ("provider", "nobody"),
        ("provider", ["acp"]),
        ("mode", "yolo"),
        ("model", ""),
        ("name", "x" * 10_000),
        ("name", " \t"),
        ("trust", "yes"),
        ("mdoe", "plan"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_field_of_a_start_is_named(served, param, value):
    before = served.history()
    error = refusal(served.post("/session/start", **{"cwd": str(served.folder), param: value}))
    assert (error["code"], error["param"]) == ("invalid_request", param)
    assert served.history() == before


@pytest.mark.parametrize(
    ("name", "reason"), [("", "is empty"), (" ", "only spaces"), ("x" * 201, "over 200 characters")]
)
def test_a_bad_name_is_refused_in_plain_words(served, session, name, reason):
    error = refusal(served.post("/session/update", session_id=session.id, name=name))
    assert (error["param"], reason in error["message"]) == ("name", True)


def test_a_missing_field_is_named(served, session):
    assert refusal(served.post("/session/start"))["param"] == "cwd"
    assert refusal(session.post("send"))["param"] == "text"
    assert refusal(served.get("/session/status"))["param"] == "session_id"


def test_an_unknown_provider_is_told_the_known_ones(served):
    error = refusal(served.try_start("nobody"))
    assert "acp" in error["message"] + error["hint"]


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"null", b"cwd=/", b'{"cwd": "\xff"}', rb'{"cwd": "/\ud800"}', b"[" * 10**5],
    ids=lambda body: ascii(body[:16]),
)
def test_a_malformed_body_is_refused(served, body):
    response = served.http.post("/session/start", content=body, headers=JSON)
    assert refusal(response)["code"] == "invalid_request"


@pytest.mark.parametrize(
    ("verb", "param", "value"),
    [
        ("transcript", "limit", "many"),
        ("transcript", "limit", 0),
        ("transcript", "after", -1),
        ("transcript", "before", 10**30),
        ("events", "after", "x"),
        ("status", "verbose", 1),
    ],
)
def test_a_bad_query_field_is_named(session, verb, param, value):
    assert refusal(session.get(verb, **{param: value}))["param"] == param


@pytest.mark.parametrize("name", ["plain", "two words", "世界 🦪", "-rf; $(x)"])
def test_a_folder_may_be_given_from_the_users_home(served, name):
    (served.user_home / name).mkdir()
    session = served.session(cwd=f"~/{name}/")
    assert session.started["agent_id"] == name
    assert session.ask("TRY pwd").text == f"done: {served.user_home / name}"
    session.do("stop")


def test_json_is_read_whatever_curl_calls_it(served, session):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    body = json.dumps({"session_id": session.id})
    ok(served.http.post("/session/resume", content=body, headers=form))


def test_unknown_routes_methods_and_sessions_get_the_same_shape(served):
    assert refusal(served.get("/nowhere"), 404)["code"] == "not_found"
    wrong_method = served.get("/session/start")
    refusal(wrong_method, 405)
    assert wrong_method.headers["Allow"] == "POST"
    for verb in ("status", "events", "transcript"):
        refusal(served.get(f"/session/{verb}", session_id="nobody"), 404)
    for verb in ("stop", "resume", "restart", "interrupt"):
        refusal(served.post(f"/session/{verb}", session_id="nobody"), 404)
    refusal(served.post("/session/send", session_id="nobody", text="hi"), 404)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_limit_is_refused(served, session, chunked):
    before = session.transcript()
    body = json.dumps({"session_id": session.id, "text": "x" * 32 * 2**20}).encode()
    response = served.http.post("/session/send", content=iter([body]) if chunked else body)
    assert refusal(response, 413)["code"] == "too_large"
    assert session.transcript() == before


def test_a_message_of_megabytes_is_delivered(served):
    session = served.session()
    assert session.ask("x" * 5 * 2**20 + "\nCOUNT").text == "count: 0"
    session.do("stop")


FIELDS = {
    "start": ["cwd", "provider", "model", "mode", "effort", "agent_id", "name", "request_id"],
    "send": ["text", "images", "message_id", "steer"],
    "approve": ["approval_id", "option_id", "decision"],
    "answer": ["question_id", "answers"],
    "update": ["name", "model", "effort", "mode"],
    "release": ["message_id"],
    "withdraw": ["message_id"],
}
# With no slash or tilde, no text names a real folder.
words = st.text(st.characters(exclude_characters="/~"), max_size=8)
words |= st.sampled_from(["acp", "plan", "allow", "\x00", "'", '"', "%", " "])
values = words | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner | words, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("verb", FIELDS)
@settings(max_examples=40)
@given(data=st.data())
def test_no_body_causes_an_error_in_the_host(served, session, verb, data):
    body = data.draw(st.dictionaries(st.sampled_from(FIELDS[verb]), values))
    if verb != "start":
        body["session_id"] = session.id
    response = served.http.post(f"/session/{verb}", content=json.dumps(body), headers=JSON)
    if response.is_error:
        assert error_of(response)["code"] not in ("internal_error", "storage_unavailable")
    ok(served.get("/sessions"))


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(["q", "ref", "before", "limit", "running"]), st.text()))
def test_no_query_causes_an_error_in_the_host(served, query):
    assert served.get("/sessions", **query).status_code in (200, 400, 404, 409)
