"""Changing a session's model, effort, mode and name."""

import pytest

from tests.conversation.promises import begin, of
from tests.support import error_of, ok

CHOICES = {"model": "other-model", "effort": "high", "mode": "accept_edits", "name": "renamed"}
OWN_NAMES = {
    "codex": ["readOnly", "workspaceWrite", "plan", "dangerFullAccess"],
    "claude": ["default", "acceptEdits", "plan", "bypassPermissions"],
}
MODES = ["ask", "accept_edits", "plan", "full_access"]


def chosen(info):
    return {key: info[key] for key in CHOICES}


def test_each_mode_reaches_the_agent_and_each_change_is_reported(session, kind):
    assert session.ask("MODE").text == f"mode: {OWN_NAMES[kind][0]}"
    for mode, own in reversed([*zip(MODES, OWN_NAMES[kind], strict=True)]):
        assert session.do("update", mode=mode)["mode"] == mode
        assert session.ask("MODE").text == f"mode: {own}"
    notices = [notice["text"] for notice in of("notice", session.transcript())]
    assert notices == [f"The mode is now {mode}." for mode in reversed(MODES)]


@pytest.mark.parametrize("when", ["idle", "working", "stopped"])
def test_choices_survive_a_restart(shared, fake, kind, when):
    fake.set_faults("forgets")
    session = shared.session(kind)
    session.ask("hello")
    if when == "working":
        begin(session)
    elif when == "stopped":
        session.do("stop")
    assert chosen(session.do("update", **CHOICES)) == CHOICES
    assert chosen(session.do("restart")) == CHOICES
    answer = session.ask("MODEL THEN MODE").text
    assert answer == f"model: other-modelmode: {OWN_NAMES[kind][1]}"


@pytest.mark.parametrize("stopped", [False, True])
def test_a_refused_change_changes_nothing(session, stopped):
    before = chosen(session.do("stop") if stopped else session.status())
    for wrong in ({"effort": "heroic"}, {"mode": "reckless"}):
        error = error_of(
            session.post("update", **{"name": "renamed", "mode": "plan", **wrong}), 400
        )
        assert error["param"] in wrong
    assert chosen(session.status()) == before
    assert chosen(session.do("restart")) == before


def test_a_mode_that_is_not_offered_is_refused_with_the_rest_of_the_change(shared):
    shared.fakes["claude"].set_faults("no-bypass")
    session = shared.session("claude")
    error = error_of(session.post("update", model="other-model", mode="full_access"), 400)
    assert (error["param"], "accept_edits" in error["hint"]) == ("mode", True)
    assert chosen(session.status()) == chosen(session.started)


def test_a_mode_that_codex_did_not_take_is_not_reported_as_taken(shared):
    shared.fakes["codex"].set_faults("keeps-sandbox")
    session = shared.session("codex")
    assert "accept_edits" in error_of(session.post("update", mode="accept_edits"), 502)["message"]
    assert session.status()["mode"] == "ask"


def test_a_turn_that_would_keep_a_wider_mode_is_interrupted(shared):
    session = shared.session("codex", mode="accept_edits")
    message_id, queued = begin(session), session.send("next")
    assert session.do("update", mode="full_access")["state"] == "working"
    narrowed = session.do("update", mode="ask")
    assert (narrowed["state"], narrowed["held"]) == ("idle", [queued])
    turn = session.turn(message_id)
    assert turn.status == "interrupted"
    assert "accept_edits" in turn.of("notice")[-1]["text"]


def test_providers_lists_what_each_offers(shared, session, kind):
    [listed] = [p for p in ok(shared.get("/providers"))["providers"] if p["name"] == kind]
    assert [model["id"] for model in listed["models"]] == ["fake-model", "other-model"]
    assert (listed["efforts"], listed["modes"]) == (["low", "medium", "high"], MODES)
    assert "review" in [command["name"] for command in ok(session.get("offer"))["commands"]]
