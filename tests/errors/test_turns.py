import pytest

from tests.errors.checks import CODES, all_that_was_told, assert_failed_with

BODY = "an-upstream-body"
PASSWORD = "a-url-password"


def test_each_upstream_failure_has_its_code_and_the_body_goes_nowhere(host, kind):
    host.fake(kind, reason=BODY, probe_url=f"http://me:{PASSWORD}@127.0.0.1:9/v1")
    session = host.session()
    for status in CODES:
        assert_failed_with(host, session.ask(f"FAIL {status}"), kind, status)
    assert session.ask("hello").text == "echo: hello"
    told = all_that_was_told(host, session)
    assert BODY not in told
    assert PASSWORD not in told


def test_retries_are_notices_when_there_is_no_other_candidate(host, kind):
    host.fake(kind, reason=BODY)
    session = host.session()
    turn = session.ask("RETRY 429 2 THEN SAY fine")
    assert (turn.status, turn.text, turn.events[-1]["trace_id"]) == ("completed", "fine", None)
    assert [notice["kind"] for notice in turn.of("notice")] == ["retry", "retry"]
    assert BODY not in all_that_was_told(host, session)


def test_claudes_error_text_is_dropped_but_an_answer_that_looks_like_it_is_kept(host):
    host.fake("claude")
    session = host.session()
    assert session.ask("SAY so far THEN FAIL 500").text == "so far"
    assert session.ask("SAY API Error: 500 means trouble").text == "API Error: 500 means trouble"


@pytest.mark.parametrize(
    ("how", "exit_code", "signal"), [("7", 7, None), ("SIGKILL", None, "SIGKILL")]
)
def test_a_death_in_a_turn_is_a_traced_error(host, how, exit_code, signal):
    host.fake("acp")
    error = host.session().ask(f"DIE {how}").error
    assert (error["code"], error["exit_code"], error["signal"]) == (
        "provider_exited",
        exit_code,
        signal,
    )
    assert host.run("debug", error["trace_id"]).returncode == 0
