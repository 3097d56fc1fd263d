"""A request that is repeated, or that races with another, has one effect."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.conversation.promises import check_at_rest, check_deliveries, of
from tests.support import ok


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [*map(pool.submit, calls)]]


def test_racing_starts_with_one_request_id_make_one_session(shared, fake, kind):
    results = at_once(*[lambda: ok(shared.try_start(kind, request_id="once"))] * 6)
    assert len({(result["session_id"], result["attempt_id"]) for result in results}) == 1
    assert (len(shared.history()), len(fake.alive())) == (1, 1)


def test_racing_sends_with_one_message_id_are_delivered_once(session, fake):
    session.do("stop")
    replies = at_once(*[lambda: session.do("send", text="hello", message_id="once")] * 6)
    assert all(reply == replies[0] for reply in replies)
    session.turn("once")
    assert session.do("send", text="hello", message_id="once") == replies[0]
    session.ask("last")
    assert fake.prompts() == ["hello", "last"]
    assert len(of("user_message", session.transcript())) == 2


def test_a_message_id_belongs_to_its_session(shared):
    for session in (shared.session("codex"), shared.session("codex")):
        assert session.ask("hello", message_id="same").status == "completed"


def test_racing_resumes_make_one_process(session, fake):
    session.do("stop")
    results = at_once(*[lambda: session.do("resume")] * 6)
    assert len({result["attempt_id"] for result in results}) == 1
    assert len(fake.alive()) == 1


def test_racing_stops_restarts_and_sends_never_give_two_processes(shared):
    """Like the real one, the fake Codex refuses a thread that another process still holds."""
    session, fake, choose = shared.session("codex"), shared.fakes["codex"], random.Random(1)
    session.ask("hello")

    def client(name, verbs):
        for number, verb in enumerate(verbs):
            body = {"text": f"{name} {number}"} if verb == "send" else {}
            reply = session.post(verb, **body)
            # A stop cancels a restart or a resume.
            assert reply.is_success or (reply.status_code, body) == (409, {}), reply.text

    verbs = ["send", "send", "stop", "restart", "resume", "interrupt"]
    at_once(*(partial(client, name, choose.choices(verbs, k=8)) for name in "abcd"))
    assert session.ask("last").status == "completed"
    assert len(fake.alive()) == 1
    session.do("stop")
    story = check_at_rest(session)
    assert story.having("failed") == []
    check_deliveries([story], [fake])
