"""Approvals and questions can always be answered, once, and never outlive their process."""

import json
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.conversation.promises import of, pending
from tests.support import error_of, wait_until


@pytest.mark.parametrize(("decision", "made"), [("deny", False), ("allow", True)])
def test_a_command_waits_for_the_decision(session, tmp_path, decision, made):
    message_id = session.send("RUN touch x")
    [approval] = pending(session)  # As a client that connects later finds it.
    assert approval == session.wait_for("approval")
    assert (approval["title"], session.status()["state"]) == ("touch x", "waiting")
    assert not (tmp_path / "x").exists()

    reply = session.do("approve", approval_id=approval["approval_id"], decision=decision)
    assert (reply["state"], reply["pending"]) == ("working", [])
    turn = session.turn(message_id)
    assert (turn.status, (tmp_path / "x").exists()) == ("completed", made)
    assert [event["decision"] for event in turn.of("approval_resolved")] == [decision]


def test_a_file_approval_shows_its_diff(session, tmp_path):
    session.send("EDIT notes.txt hello")
    [change] = pending(session)[0]["diff"]
    assert change["path"] == str(tmp_path / "notes.txt")
    assert change["diff"].splitlines()[-1] == "+hello"


def test_several_approvals_are_answered_in_any_order(session):
    message_id = session.send("APPROVALS 3")
    approvals = pending(session, 3)
    replies = [
        session.do("approve", approval_id=approvals[index]["approval_id"], decision=decision)
        for index, decision in ((2, "allow"), (0, "deny"), (1, "allow"))
    ]
    assert [reply["state"] for reply in replies] == ["waiting", "waiting", "working"]
    assert session.turn(message_id).text == "done: deny allow allow"


def test_a_bad_answer_changes_nothing(session):
    message_id = session.send("APPROVALS 1")
    approval_id = pending(session)[0]["approval_id"]
    before = session.transcript()
    for status, body in (
        (404, {"approval_id": "unknown", "decision": "allow"}),
        (404, {"approval_id": "0", "decision": "allow"}),  # The agent's own id for it.
        (400, {"approval_id": approval_id}),
        (400, {"approval_id": approval_id, "option_id": "unknown"}),
        (400, {"approval_id": approval_id, "decision": "expired"}),
        (400, {"approval_id": approval_id, "decision": "allow", "option_id": "decline"}),
    ):
        error_of(session.post("approve", **body), status)
    error_of(session.post("answer", question_id=approval_id, answers={}), 404)
    other = session.host.session(session.started["provider"])
    error_of(other.post("approve", approval_id=approval_id, decision="allow"), 404)
    assert session.transcript() == before

    session.do("approve", approval_id=approval_id, decision="deny")
    assert session.turn(message_id).text == "done: deny"


def test_of_racing_answers_exactly_one_reaches_the_agent(session, fake):
    message_id = session.send("APPROVALS 1")
    approval_id = pending(session)[0]["approval_id"]
    decisions = ["allow", "deny"] * 3

    def decide(decision):
        return session.post("approve", approval_id=approval_id, decision=decision).status_code

    with ThreadPoolExecutor(6) as pool:
        statuses = [*pool.map(decide, decisions)]
    assert sorted(statuses) == [200, *[409] * 5]
    assert session.turn(message_id).text == f"done: {decisions[statuses.index(200)]}"
    assert sum("method" not in message for message in fake.launches()[-1].messages) == 1


@pytest.mark.parametrize("ending", ["interrupt", "stop", "restart", "death"])
def test_an_approval_expires_and_an_old_click_approves_nothing(session, fake, tmp_path, ending):
    first = session.send("RUN touch x")
    old = pending(session)[0]["approval_id"]
    if ending == "death":
        psutil.Process(fake.launches()[-1].pid).kill()
    else:
        session.do(ending)
    turn = session.turn(first)
    assert turn.status == ("failed" if ending == "death" else "interrupted")
    assert [event["decision"] for event in turn.of("approval_resolved")] == ["expired"]

    session.send("RUN touch x")
    new = pending(session)[0]["approval_id"]
    error_of(session.post("approve", approval_id=old, decision="allow"), 409)
    assert session.status()["pending"] == [new]
    assert not (tmp_path / "x").exists()


def test_an_approval_cannot_be_allowed_once_a_stop_has_begun(shared):
    fake = shared.fakes["acp"]
    fake.set_faults("stubborn", "hang:session/cancel")
    session = shared.session("acp")
    session.send("APPROVALS 1")
    approval_id = pending(session)[0]["approval_id"]
    with ThreadPoolExecutor(1) as pool:
        stopping = pool.submit(session.do, "stop")
        wait_until(lambda: fake.received("session/cancel"))
        error_of(session.post("approve", approval_id=approval_id, decision="allow"), 409)
        stopping.result()


def test_ending_the_turn_from_an_approval_holds_the_queue(shared):
    session = shared.session("codex")
    first, second = session.send("RUN touch x"), session.send("next")
    session.do("approve", approval_id=pending(session)[0]["approval_id"], option_id="cancel")
    assert session.turn(first).status == "interrupted"
    assert session.status()["held"] == [second]


@pytest.mark.parametrize(
    ("answer", "mode", "reported"),
    [({"decision": "allow"}, "ask", "ask"), ({"option_id": "auto"}, None, "auto")],
)
def test_accepting_a_plan_widens_the_mode_only_by_name_and_says_so(shared, answer, mode, reported):
    session = shared.session("claude", mode="plan")
    message_id = session.send("PROPOSE")
    [approval] = pending(session)
    assert approval["detail"] == "Mock plan"
    labels = ["Yes, and approve each edit", "Yes, and use auto mode", "No, keep planning"]
    assert [option["label"] for option in approval["options"]] == labels

    session.do("approve", approval_id=approval["approval_id"], **answer)
    [notice] = session.turn(message_id).of("notice")
    assert (notice["kind"], notice["text"]) == ("mode", f"The mode is now {reported}.")
    assert session.status()["mode"] == mode


@pytest.mark.parametrize(("given", "heard"), [(["Blue"], "Blue"), (["Teal"], "Teal"), ([], None)])
def test_a_question_takes_an_option_free_text_or_nothing(session, given, heard):
    message_id = session.send("ASK")
    [question] = pending(session)
    [item] = question["questions"]
    assert (item["text"], question["blocking"]) == ("Which colour?", True)
    assert [option["label"] for option in item["options"]] == ["Red", "Blue"]
    assert session.status()["state"] == "waiting"

    body = {"question_id": question["question_id"], "answers": {item["id"]: given}}
    session.do("answer", **body)
    turn = session.turn(message_id)
    assert turn.text == f"done: {heard or 'skipped'}"
    assert turn.of("question_resolved")[0]["status"] == ("answered" if heard else "skipped")
    error_of(session.post("answer", **body), 409)


def test_a_question_stays_open_after_a_bad_answer_and_expires_on_interrupt(session):
    message_id = session.send("ASK")
    [question] = pending(session)
    question_id, name = question["question_id"], question["questions"][0]["id"]
    for answers in ({"unknown": ["Red"]}, {name: ["Red", "Blue"]}, {name: "Red"}):
        error_of(session.post("answer", question_id=question_id, answers=answers), 400)
    assert session.status()["pending"] == [question_id]

    session.do("interrupt")
    assert session.turn(message_id).of("question_resolved")[0]["status"] == "expired"
    error_of(session.post("answer", question_id=question_id, answers={name: ["Red"]}), 409)


def test_a_secret_answer_reaches_the_agent_and_is_not_stored(shared):
    session = shared.session("codex")
    asked = {"questions": [{"id": "pin", "question": "PIN?", "isSecret": True}]}
    message_id = session.send(f"REQUEST item/tool/requestUserInput {json.dumps(asked)}")
    question_id = pending(session)[0]["question_id"]
    session.do("answer", question_id=question_id, answers={"pin": ["hunter2"]})
    assert "hunter2" in session.turn(message_id).text  # The fake repeats what it was told.
    assert "hunter2" not in str(of("question_resolved", session.transcript()))


def test_a_request_shows_that_a_refused_login_works_again(session):
    session.ask("FAIL 401")
    assert session.status()["auth_state"] == "auth_required"
    session.send("RUN true")
    session.wait_for("approval")
    assert session.status()["auth_state"] == "authenticated"
