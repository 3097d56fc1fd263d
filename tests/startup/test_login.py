"""Being logged out is recorded, and never fails a start that the agent allows."""

import pytest

from tests.support import error_of, ok


def provider_info(host, name):
    return next(p for p in ok(host.get("/providers"))["providers"] if p["name"] == name)


def test_logged_out_it_starts_fails_its_first_turn_and_works_after_a_login(host, kind):
    fake = host.fake(kind, "logged-out")
    session = host.session()
    assert session.started["auth_state"] == "auth_required"

    turn = session.ask("hello")
    assert (turn.status, turn.error["code"]) == ("failed", "provider_authentication_failed")
    assert f"oysterun login {kind}" in turn.error["hint"]
    assert "restart" in turn.error["hint"]

    fake.set_faults()
    if kind == "claude":
        fake.cli.set_faults()
    assert session.do("restart")["auth_state"] == "authenticated"
    assert session.ask("hello").status == "completed"


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        ("logged-out", "auth_required"),  # It also exits with 1.
        ("cloud", "authenticated"),
        ("corrupt", "unknown"),
        ("hang", "unknown"),
    ],
)
def test_claudes_auth_status_is_recorded_however_the_check_ends(host, fault, state):
    fake = host.fake("claude", preflight_timeout=1 if fault == "hang" else 60)
    fake.cli.set_faults(fault)
    session = host.session()
    assert session.started["auth_state"] == state
    assert host.wait_for_log("preflight_pass")["auth_state"] == state
    assert not fake.cli.alive()


def test_a_codex_that_cannot_say_who_is_logged_in_still_starts(host):
    host.fake("codex", "error:account/read")
    assert host.session().started["auth_state"] == "unknown"


def test_login_is_never_inferred_from_what_is_said(host, kind):
    host.fake(kind)
    session = host.session()
    for text in ("/login", "Not logged in · Please run /login. Authentication required (401)"):
        turn = session.ask(text)
        assert (turn.status, turn.text) == ("completed", f"echo: {text}")
    assert session.status()["auth_state"] == "authenticated"


def test_the_account_itself_stays_out_of_the_log(host):
    host.fake("claude")
    host.session()
    assert "owner@example.org" not in host.log()


def test_a_model_that_cannot_be_checked_while_logged_out_is_a_login_problem(host):
    host.fake("claude", "logged-out")
    session = host.session(model="unlisted-model")
    assert session.started["auth_state"] == "auth_required"
    assert "unlisted-model" in session.wait_for("notice", kind="login")["text"]


def test_an_agent_that_opens_no_session_while_logged_out_says_to_log_in(host):
    host.fake("acp", "needs-login")
    error = error_of(host.start().try_start(), 502)
    assert (error["code"], error["stage"]) == ("provider_authentication_failed", "session/new")


def test_providers_say_when_a_stray_key_wins_over_a_subscription(host):
    (host.user_home / ".claude.json").write_text('{"oauthAccount": {"accountUuid": "1"}}')
    host.fake("claude", name="subscribed")
    host.fake("claude", name="keyed", env={"ANTHROPIC_API_KEY": "a-stray-one"})
    host.start()
    assert "key" in provider_info(host, "keyed")["login"].lower()
    assert "key" not in provider_info(host, "subscribed")["login"].lower()
