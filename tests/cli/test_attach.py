import pytest

from tests.cli.checks import fails_in_one_line
from tests.support import wait_until

CTRL_C, CTRL_D, LEFT, UP, ALT_ENTER = "\x03", "\x04", "\x1b[D", "\x1b[A", "\x1b\r"


@pytest.fixture
def chat(live, session, terminal):
    screen = terminal(live, "attach", session.name)
    screen.expect(f"idle · {session.name}")
    return screen


def test_history_is_recent_rendered_and_safe(live, session, terminal):
    session.ask("the oldest")
    session.ask("a **bold** Vec<String> \x1b]0;owned\x07&#27;[2J\n\n- one\n- two")
    session.ask("TRY echo from the tool")
    screen = terminal(live, "attach", session.name, "--history", "2")
    screen.expect("done: from the tool")
    for shown in ("Earlier messages", "echo: a bold Vec<String>", "• two", "✓ echo from the tool"):
        screen.expect(shown)
    assert "the oldest" not in screen.text
    assert b"\x1b]0" not in screen.raw
    assert b"\x1b[2J" not in screen.raw


def test_a_line_can_be_edited_continued_and_recalled(chat, session):
    chat.type(f"helo{LEFT}l\x05{ALT_ENTER}world\r")
    chat.expect("echo: hello world")
    chat.expect("idle ·")
    chat.type("gone")
    chat.expect("> gone")
    chat.type(CTRL_C)
    wait_until(lambda: "gone" not in chat.text)
    chat.type(UP)
    wait_until(lambda: chat.text.count("> hello") == 2)
    chat.type("\r")
    wait_until(lambda: chat.text.count("echo: hello world") == 2)
    sent = [event["text"] for event in session.transcript() if event["type"] == "user_message"]
    assert sent == ["hello\nworld"] * 2


def test_ctrl_c_interrupts_and_what_was_queued_can_be_released(chat):
    chat.type("SAY half a thought THEN WAIT\r")
    chat.expect("\nhalf a thought")
    chat.type("afterwards\r")
    chat.expect("queued: afterwards")
    chat.type(CTRL_C)
    chat.expect("Interrupted.")
    chat.answer("1 held", "/release")
    chat.expect("echo: afterwards")


def test_ctrl_d_detaches_and_the_agent_carries_on(chat, session):
    chat.type(f"WAIT\r{CTRL_D}")
    assert chat.wait() == 0
    assert f"oysterun attach {session.id}" in chat.text
    session.wait_for_state("working")


def test_approvals_and_questions_are_answered_in_place(chat):
    chat.type("APPROVALS 2 THEN ASK\r")
    chat.answer("Approval needed: echo 0", "go on")
    chat.expect("Answer with one of")
    chat.type("\x15y\r")
    chat.answer("Approval needed: echo 1", "n")
    chat.expect("done: allow deny")
    chat.answer("2) Blue", "2")
    chat.expect("done: Blue")


def test_an_old_approval_is_shown_and_goes_when_answered_elsewhere(live, session, terminal):
    session.send("EDIT notes.txt first line")
    approval = session.wait_for("approval")
    screen = terminal(live, "attach", session.name, "--history", "0")
    screen.expect("+first line")
    screen.expect("Allow? [")
    session.do("approve", approval_id=approval["approval_id"], decision="deny")
    screen.expect("done: denied")
    wait_until(lambda: "Allow? [" not in screen.text)


def test_slash_commands_change_the_session_and_others_reach_the_agent(chat, session):
    chat.type("/model other-model\r/effort high\r/mode plan\r/name fresh name\r")
    chat.expect("fresh name · codex · other-model · high · plan")
    chat.type("/stop\r")
    chat.answer("stopped ·", "/restart")
    chat.answer("Restarted.", "/login")
    chat.answer("echo: /login", "/quit")
    assert chat.wait() == 0


def test_the_chat_outlasts_the_host_and_gives_back_what_it_could_not_send(host, terminal):
    host.fake("codex")
    session = host.session()
    session.ask("before")
    screen = terminal(host, "attach", session.id)
    screen.expect("idle ·")
    host.stop()
    screen.answer("Reconnecting", "after")
    screen.expect("oysterun serve")
    host.start()  # On another port.
    screen.answer("stopped ·", "")
    screen.expect("echo: after")
    assert screen.text.count("echo: before") == 1
    session.do("delete")
    assert screen.wait() == 1
    assert "Traceback" not in screen.text


def test_start_can_attach(live, terminal):
    screen = terminal(live, "start", "--attach")
    screen.answer("idle ·", "hello")
    screen.expect("echo: hello")


def test_without_a_terminal_it_points_to_send(live, session):
    fails_in_one_line(live.run("attach", session.name), "oysterun send", code=2)
