"""What each mode really lets the real agents do."""

import pytest

from tests.conversation.promises import of

# Whether a plain command may write inside the folder, and outside it, with every request denied.
ALLOWED = {
    "full_access": (True, True),
    "accept_edits": (True, False),
    "plan": (False, False),
    "ask": (False, False),
}


@pytest.fixture(scope="module")
def shared(make_module_host, add_real_agents):
    host = add_real_agents(make_module_host())
    host.config["providers"]["claude"]["env"]["IS_SANDBOX"] = "1"  # Or root has no full access.
    return host.start()


@pytest.fixture
def start(shared):
    sessions = []

    def start_one(kind, **body):
        sessions.append(shared.session(kind, **body))
        return sessions[-1]

    yield start_one
    for session in sessions:
        session.do("stop")


def decide_all(session, decision, after):
    """Gives the events up to the next `turn_end`."""
    seen = []
    with session.events(after) as events:
        for event in events:
            seen.append(event)
            if event["type"] == "approval":
                session.do("approve", approval_id=event["approval_id"], decision=decision)
            if event["type"] == "turn_end":
                break
    return seen


def writes(session, path, **more):
    decide_all(session, "deny", session.do("send", text=f"TRY touch {path}", **more)["seq"])
    made = path.exists()
    path.unlink(missing_ok=True)
    return made


def allowed(session):
    return writes(session, session.host.folder / "in"), writes(session, session.host.root / "out")


def test_each_mode_allows_what_it_says_and_a_narrower_one_takes_effect(start, kind):
    session = start(kind)
    assert allowed(session) == ALLOWED["ask"]
    for mode, expected in ALLOWED.items():
        assert session.do("update", mode=mode)["mode"] == mode
        assert allowed(session) == expected, mode


def test_choices_survive_a_restart(start, kind):
    session = start(kind, mode="full_access")
    assert allowed(session) == ALLOWED["full_access"]
    model = {"codex": "other-model", "claude": "sonnet"}[kind]
    choices = {"model": model, "effort": "low", "mode": "accept_edits"}
    assert choices.items() <= session.do("update", **choices).items()
    assert choices.items() <= session.do("restart").items()
    assert model in session.ask("MODEL").text
    assert allowed(session) == ALLOWED["accept_edits"]

    session.do("stop")
    session.do("update", mode="ask")
    assert allowed(session) == ALLOWED["ask"]


def test_once_a_narrower_mode_is_reported_the_running_turn_has_lost_the_wider(start, kind):
    session = start(kind, mode="full_access")
    session.send("SLOW 20")
    session.wait_for("text")
    assert session.do("update", mode="ask")["mode"] == "ask"
    assert not writes(session, session.host.root / "out", steer=True)
    assert "done: " in "".join(event["text"] for event in of("text", session.transcript()))


def test_codex_reaches_the_network_only_with_an_approval(start, mock_model):
    port = mock_model.url.rpartition(":")[2]
    probe = f"bash -c ': </dev/tcp/127.0.0.1/{port}' 2>/dev/null; echo status=$?"
    session = start("codex")
    for word, status in (("TRY", 1), ("RUN", 0)):
        events = decide_all(session, "allow", session.do("send", text=f"{word} {probe}")["seq"])
        assert len(of("approval", events)) == (word == "RUN")
        assert f"status={status}" in "".join(event["text"] for event in of("text", events))


def test_leaving_claudes_plan_mode_does_not_widen_it_beyond_ask(start):
    session = start("claude", mode="plan")
    events = decide_all(session, "allow", session.do("send", text="PROPOSE")["seq"])
    assert [notice["text"] for notice in of("notice", events)] == ["The mode is now ask."]
    assert allowed(session) == ALLOWED["ask"]
    assert session.do("restart")["mode"] == "ask"


def test_a_stopped_session_resumes_on_a_model_that_lacks_its_effort(real_host):
    session = real_host.session("claude", effort="max")
    session.ask("hello")
    session.do("stop")
    session.do("update", model="claude-sonnet-4-5")
    assert session.ask("COUNT").text == "count: 1"
    session.do("restart")
    assert sum("no effort `max`" in event.get("text", "") for event in session.transcript()) == 1
