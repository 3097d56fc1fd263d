"""The model and the mode are set by the host, on every start."""

import pytest

from tests.support import error_of

MODES = {
    "ask": {"codex": "readOnly", "claude": "default"},
    "accept_edits": {"codex": "workspaceWrite", "claude": "acceptEdits"},
    "plan": {"codex": "plan", "claude": "plan"},
    "full_access": {"codex": "dangerFullAccess", "claude": "bypassPermissions"},
}


def test_each_mode_is_in_force_from_the_first_message(host, kind):
    host.fake(kind)
    assert host.session().ask("MODE").text == f"mode: {MODES['ask'][kind]}"
    for mode, own in MODES.items():
        session = host.session(mode=mode)
        assert (session.started["mode"], session.ask("MODE").text) == (mode, f"mode: {own[kind]}")


@pytest.mark.parametrize("method", ["config-option", "set-model"])
def test_model_and_mode_are_set_again_on_resume_by_the_method_that_is_offered(host, method):
    host.fake("acp", "forgets", method)
    session = host.session(model="other-model", mode="plan")
    assert session.ask("MODEL").text == "model: other-model"
    session.do("restart")
    assert session.ask("MODEL").text == "model: other-model"
    assert session.ask("MODE").text == "mode: plan"


def test_a_model_that_the_agent_refuses_fails_the_model_stage(host):
    host.fake("claude")
    error = error_of(host.start().try_start(model="bad-model"), 502)
    assert (error["code"], error["stage"]) == ("provider_request_rejected", "model")
    assert "bad-model" in error["provider_message"]


def test_a_mode_that_is_not_offered_is_refused_by_name(host):
    host.fake("claude", "no-bypass")
    error = error_of(host.start().try_start(mode="full_access"), 400)
    assert error["param"] == "mode"
    assert "full_access" in error["message"]
    assert "accept_edits" in error["hint"]
    assert (host.history(), host.agent_processes()) == ([], [])


def test_an_agent_without_modes_has_none_and_cannot_be_given_one(host):
    host.fake("acp", "no-modes")
    assert host.session().started["mode"] is None
    assert error_of(host.try_start(mode="plan"), 400)["param"] == "mode"


def test_a_mode_that_codex_did_not_take_fails_the_start(host):
    host.fake("codex", "keeps-sandbox")
    assert error_of(host.start().try_start(mode="accept_edits"), 502)["stage"] == "mode"


def test_another_version_of_acp_is_refused_at_the_handshake(host):
    host.fake("acp", "version-2")
    assert error_of(host.start().try_start(), 502)["stage"] == "initialize"
