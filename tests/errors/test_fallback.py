import sys

import pytest

from tests.errors.checks import alias, attempts
from tests.support import ROOT, error_of, ok, wait_until


@pytest.fixture
def echo(host):
    """A second candidate that does not know the fakes' words, and so answers where they fail."""
    command = [sys.executable, ROOT / "fixtures" / "sdk_agent.py", host.root / "state"]
    host.add("echo", {"kind": "acp", "command": command})
    return "echo"


def test_a_start_tries_candidates_in_order_under_one_trace(host):
    host.fake("codex", "exit:thread/start")
    host.fake("acp", "hang:initialize", name="silent", ready_timeout=0.2)
    host.fake("claude")
    name = alias(host, "codex", "silent", {"provider": "claude", "model": "other-model"})
    started = host.session(name).started
    assert (started["provider"], started["alias"]) == ("claude", name)
    assert started["model"] == "other-model"
    assert attempts(host, started["attempt_id"]) == [
        ("codex", "provider_exited"),
        ("silent", "provider_timeout"),
        ("claude", None),
    ]
    assert len(host.history()) == 1


@pytest.mark.parametrize(
    ("fault", "fallback", "tried"),
    [("needs-login", "stopped_non_retryable", 1), ("exit-at-once", "exhausted", 2)],
)
def test_a_failed_start_says_why_the_fallback_ended(host, fault, fallback, tried):
    for name in ("one", "two"):
        host.fake("acp", fault, name=name)
    name = alias(host, "one", "two")
    host.start()
    response = host.try_start(name)
    error = error_of(response, 502)
    assert (error["fallback"], error["alias"]) == (fallback, name)
    assert response.headers["X-Oysterun-Trace-Id"] == error["trace_id"]
    assert attempts(host, error["trace_id"]) == [(p, error["code"]) for p in ("one", "two")[:tried]]
    assert host.history() == []


def test_the_first_retry_of_a_first_turn_hands_it_to_the_next_candidate(host, kind, echo):
    first = host.fake(kind)
    session = host.session(alias(host, kind, echo))
    prompt = "RETRY 429 1 THEN WAIT"  # Left alone, it would never end.
    turn = session.ask(prompt)
    assert (turn.status, turn.text, turn.error) == ("completed", f"echo: {prompt}", None)
    assert {"retry", "fallback"} <= {notice["kind"] for notice in turn.of("notice")}
    assert attempts(host, turn.events[-1]["trace_id"]) == [
        (kind, "provider_rate_limited"),
        (echo, None),
    ]
    assert not first.alive()
    assert session.status()["provider"] == echo
    assert session.ask("COUNT").text == "count: 1"


def test_a_first_turn_that_every_candidate_fails_is_exhausted_in_one_trace(host):
    fakes = [host.fake("claude"), host.fake("codex")]
    host.fake("acp", "exit-at-once")
    session = host.session(alias(host, "claude", "acp", "codex"))
    turn = session.ask("FAIL 503")
    assert (turn.status, turn.text, len(turn.of("error"))) == ("failed", "", 1)
    assert (turn.error["fallback"], turn.error["provider"]) == ("exhausted", "codex")
    assert attempts(host, turn.error["trace_id"]) == [
        ("claude", "provider_unavailable"),
        ("acp", "provider_exited"),
        ("codex", "provider_unavailable"),
    ]
    assert [fake.prompts() for fake in fakes] == [["FAIL 503"]] * 2


def test_a_next_candidate_that_cannot_start_fails_the_turn_with_both_attempts(host):
    host.fake("claude")
    host.add("gone", {"kind": "acp", "command": "no-such-agent"})
    session = host.session(alias(host, "claude", "gone"))
    error = session.ask("FAIL 429").error
    assert (error["code"], error["provider"]) == ("provider_command_missing", "gone")
    assert attempts(host, error["trace_id"]) == [
        ("claude", "provider_rate_limited"),
        ("gone", "provider_command_missing"),
    ]
    assert session.ask("hello").text == "echo: hello"


def test_nothing_falls_back_after_output_a_refusal_or_the_first_turn(host, kind):
    host.fake(kind)
    second = host.fake("acp")
    name = alias(host, kind, "acp")
    for prompt, fallback in {
        "SAY half THEN FAIL 429": "stopped_after_output",
        "THINK THEN RETRY 500 1 THEN FAIL 500": "stopped_after_output",
        "TOOLS 1 THEN DIE": "stopped_after_output",
        "RETRY 401 1 THEN FAIL 401": "stopped_non_retryable",
    }.items():
        session = host.session(name)
        error = session.ask(prompt).error
        assert (error["fallback"], error["alias"]) == (fallback, name), prompt
        assert len(attempts(host, error["trace_id"])) == 1
    session = host.session(name)
    session.ask("hello")
    assert session.ask("FAIL 429").error["provider"] == kind
    assert second.launches() == []


def test_an_interrupt_during_a_fallback_sends_the_prompt_to_nobody_else(host):
    host.fake("claude")
    second = host.fake("acp", "hang:session/new")
    session = host.session(alias(host, "claude", "acp"))
    message_id = session.send("FAIL 429")
    wait_until(lambda: second.received("session/new"), "the second candidate")
    session.do("interrupt")
    assert session.turn(message_id).status == "interrupted"
    assert second.prompts() == []
    wait_until(lambda: not second.alive(), "the second candidate's end")
    assert session.ask("hello").text == "echo: hello"


def test_a_fallback_keeps_the_mode_and_survives_a_restart_of_the_host(host):
    host.fake("claude", "exit:session/prompt")
    host.fake("codex")
    name = alias(host, {"provider": "claude", "model": "other-model"}, "codex")
    session = host.session(name, mode="accept_edits")
    assert session.ask("MODEL").text == "model: fake-model"
    host.restart()
    assert session.ask("COUNT").text == "count: 1"
    status = ok(session.get("status"))
    assert (status["provider"], status["alias"], status["mode"]) == ("codex", name, "accept_edits")


def test_a_first_turn_falls_back_when_its_agent_cannot_be_resumed(host):
    first, _ = host.fake("acp", name="one"), host.fake("acp", name="two")
    session = host.session(alias(host, "one", "two"))
    session.do("stop")
    first.set_faults("exit-at-once")
    turn = session.ask("hello")
    assert (turn.status, turn.text) == ("completed", "echo: hello")
    tried = attempts(host, turn.events[-1]["trace_id"])
    assert tried == [("one", "provider_exited"), ("two", None)]
