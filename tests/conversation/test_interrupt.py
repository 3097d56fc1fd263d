"""An interrupt ends the turn, whenever it comes."""

from tests.conversation.promises import begin, commands, replay
from tests.support import wait_until


def test_an_interrupt_ends_the_turn_and_its_command_but_not_the_agent(shared, session, fake):
    message_id = session.send("TRY exec sleep 600")
    wait_until(lambda: commands(shared))
    launches = len(fake.launches())
    session.do("interrupt")
    assert session.turn(message_id).status == "interrupted"
    assert commands(shared) == []
    assert session.ask("COUNT").text == "count: 1"
    assert len(fake.launches()) == launches


def test_an_interrupt_spares_the_background_command_of_an_earlier_turn(shared):
    session = shared.session("codex")
    session.ask("BACKGROUND exec sleep 600")
    earlier = wait_until(lambda: commands(shared))
    message_id = session.send("TRY exec sleep 601")
    wait_until(lambda: len(commands(shared)) == 2)
    session.do("interrupt")
    session.turn(message_id)
    assert commands(shared) == earlier


def test_an_interrupt_before_the_turn_has_an_id_is_remembered(shared):
    fake = shared.fakes["codex"]
    fake.set_faults("late-turn")
    session = shared.session("codex")
    message_id = session.send("SLOW")
    wait_until(fake.prompts)
    session.do("interrupt")
    fake.open_gate()
    assert session.turn(message_id).status == "interrupted"
    assert len(fake.received("turn/interrupt")) == 1
    assert session.status()["state"] == "idle"


def test_an_interrupt_during_a_resume_sends_nothing_and_leaves_no_process(session, fake):
    session.do("stop")
    fake.set_faults("hang:initialize")
    message_id = session.send("never")
    wait_until(fake.alive)
    session.do("interrupt")
    assert session.turn(message_id).status == "interrupted"
    assert (fake.prompts(), fake.alive(), session.status()["state"]) == ([], [], "stopped")


def test_an_interrupt_with_no_turn_does_not_hit_the_next(session):
    before = session.transcript()
    assert session.do("interrupt")["state"] == "idle"
    assert session.transcript() == before
    assert session.ask("SLOW 2").status == "completed"


def test_a_message_sent_right_after_an_interrupt_is_answered(session):
    for number in range(10):
        interrupted = session.send("WAIT")
        session.do("interrupt")
        assert session.ask(f"round {number}").text == f"echo: round {number}"
        assert replay(session.transcript()).fates[interrupted] == "interrupted"


def test_an_agent_that_ignores_the_interrupt_is_ended_and_can_be_resumed(shared):
    sessions = [shared.session(kind) for kind in ("codex", "claude")]
    stuck = [begin(session, "STUCK") for session in sessions]
    for session in sessions:
        session.do("interrupt")
    for session, message_id in zip(sessions, stuck, strict=True):
        assert session.turn(message_id).status == "interrupted"
        assert session.status()["state"] == "stopped"
    assert shared.agent_processes() == []
    assert [session.ask("COUNT").text for session in sessions] == ["count: 1"] * 2
