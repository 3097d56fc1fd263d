import base64
import json
import signal
import subprocess
from types import SimpleNamespace

import pytest

from host.cli.send import _Turn
from tests.cli.checks import fails_in_one_line, succeeds
from tests.support import PATIENCE

PIXEL = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def test_stdout_is_the_answer_alone(live, session):
    done = live.run("send", session.name, "THINK THEN TOOLS 1 THEN STREAM 3")
    assert succeeds(done) == "thought\n0 1 2 \n"
    assert "✓ echo 0" in done.stderr


def test_stdin_and_images_are_sent(live, session):
    assert succeeds(live.run("send", session.id, "-", input="two\n世界")) == "echo: two\n世界\n"
    (live.folder / "dot.gif").write_bytes(base64.b64decode(PIXEL))
    assert succeeds(live.run("send", session.id, "IMAGES", "--image", "dot.gif")) == "images: 1\n"
    fails_in_one_line(live.run("send", session.id, "-"), "empty", code=2)
    with (live.folder / "dot.gif").open("w") as file:
        file.write("not a picture")
    fails_in_one_line(live.run("send", session.id, "look", "--image", "dot.gif"), "mage")


def test_json_is_the_turns_events_and_a_repeated_id_replays_them(live, session):
    arguments = ("send", session.id, "hello", "--json", "--message-id", "m1")
    printed = succeeds(live.run(*arguments))
    assert [*map(json.loads, printed.splitlines())] == session.turn("m1").events
    assert succeeds(live.run(*arguments)) == printed


def test_a_failed_turn_exits_1_with_the_reason(live, session):
    done = live.run("send", session.id, "FAIL 429")
    assert done.returncode == 1
    assert "provider_rate_limited" in done.stderr


def test_a_resume_that_fails_says_why(host):
    fake = host.fake("codex")
    session = host.session()
    session.do("stop")
    fake.set_faults("exit-at-once", reason="The disk is read-only")
    done = host.run("send", session.id, "hello")
    assert done.returncode == 1
    assert "The disk is read-only" in done.stderr


def test_the_answer_streams_and_ctrl_c_interrupts(live, session):
    with live.popen("send", session.id, "SAY early THEN WAIT", "--message-id=m", **PIPES) as send:
        assert send.stdout.read(5) == b"early"
        send.send_signal(signal.SIGINT)
        assert send.wait(PATIENCE) == 1
    assert session.turn("m").status == "interrupted"


def test_ctrl_c_on_a_queued_message_spares_the_running_turn(live, session):
    session.send("WAIT")
    session.wait_for_state("working")
    with live.popen("send", session.id, "next", **PIPES) as send:
        assert b"Queued" in send.stderr.readline()
        send.send_signal(signal.SIGINT)
        assert send.wait(PATIENCE) == 1
    assert (session.status()["state"], session.status()["queued"]) == ("working", [])


def test_steer_joins_the_running_turn(live, session):
    session.send("SAY before THEN WAIT")
    session.wait_for("text")
    assert succeeds(live.run("send", session.id, "--steer", "turn left")) == "echo: turn left\n"


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_steers_answer_is_printed_even_if_it_overtakes_the_delivery(place, capsys):
    events = [
        {"type": "text", "text": "turning"},
        {"type": "turn_end", "message_id": "first", "status": "completed"},
    ]
    events.insert(place, {"type": "delivery", "message_ids": ["mine"], "status": "steered"})
    batches = ([event | {"seq": seq}] for seq, event in enumerate(events, 1))
    turn = _Turn(SimpleNamespace(follow=lambda *_: batches), "id", "mine", True, False, False)
    assert turn.follow(0) == "completed"
    assert capsys.readouterr().out == "turning\n"


def test_losing_the_host_is_an_error_and_no_hang(host):
    host.fake("codex")
    session = host.session()
    with host.popen("send", session.id, "SAY early THEN WAIT", **PIPES) as send:
        assert send.stdout.read(5) == b"early"
        host.kill()
        assert send.wait(PATIENCE) == 1
        [line] = send.stderr.read().splitlines()
    assert b"oysterun serve" in line


def test_a_script_leaves_an_approval_pending_and_says_how_to_answer(live, session):
    done = live.run("send", session.id, "SAY first THEN RUN echo ran", "--message-id=m")
    [approval_id] = session.status()["pending"]
    assert (done.returncode, done.stdout) == (1, "first\n")
    assert "echo ran" in done.stderr
    assert f"oysterun approve {session.id} {approval_id}" in done.stderr
    behind = live.run("send", session.id, "behind it")
    assert (behind.returncode, approval_id in behind.stderr) == (1, True)

    assert "echo ran" in succeeds(live.run("status", session.id))
    succeeds(live.run("approve", session.id))
    assert session.turn("m").text == "firstdone: ran"
    fails_in_one_line(live.run("approve", session.id), "No approval is open")


def test_with_wait_a_script_sees_the_end_and_several_approvals_must_be_named(live, session):
    with live.popen("send", session.id, "APPROVALS 2", "--wait", **PIPES) as send:
        first = session.wait_for("approval")
        second = session.wait_for("approval", after=first["seq"])
        fails_in_one_line(live.run("approve", session.id), first["approval_id"], "echo 1")
        succeeds(live.run("deny", session.id, second["approval_id"]))
        succeeds(live.run("approve", session.id, "--always"))
        assert send.communicate(timeout=PATIENCE)[0] == b"done: allow deny\n"
    assert send.returncode == 0


def test_a_terminal_is_asked_and_type_ahead_approves_nothing(live, session, terminal):
    screen = terminal(live, "send", session.id, "RUN echo ran THEN ASK")
    screen.type("y\r")
    screen.answer("Allow? [", "maybe")
    screen.answer("Answer with one of", "n")
    screen.answer("Answer (a number", "2")
    assert screen.wait() == 0
    assert "done: denied" in screen.text
    assert "done: Blue" in screen.text


def test_answer_takes_a_label_or_skips(live, session):
    for arguments, said in ((["Red"], "done: Red"), (["--skip"], "done: skipped")):
        message_id = succeeds(live.run("send", session.id, "ASK", "--detach")).strip()
        session.wait_for_state("waiting")
        fails_in_one_line(live.run("answer", session.id), "Which colour?", code=2)
        succeeds(live.run("answer", session.id, *arguments))
        assert session.turn(message_id).text == said


def test_interrupt_holds_the_queue_until_it_is_released_or_withdrawn(live, session):
    session.send("WAIT")
    session.wait_for_state("working")
    dropped = session.send("never mind")
    with live.popen("send", session.id, "later", "--message-id=kept", **PIPES) as send:
        session.wait_for("user_message", message_id="kept")
        succeeds(live.run("interrupt", session.id))
        assert b"oysterun release" in send.communicate(timeout=PATIENCE)[1]
    assert send.returncode == 1
    assert f"Held      {dropped}  never mind" in succeeds(live.run("status", session.id))
    succeeds(live.run("withdraw", session.id, dropped))
    fails_in_one_line(live.run("withdraw", session.id, dropped), "oysterun status")
    succeeds(live.run("release", session.id))
    assert session.turn("kept").text == "echo: later"
    assert session.ask("COUNT").text == "count: 2"
