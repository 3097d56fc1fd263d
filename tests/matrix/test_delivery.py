"""Everything arrives once and in order, whatever the rate limit, the homeserver or the host do."""

import json
import threading
import time
import uuid

import pytest

from tests.matrix.hosts import TOKEN, connect, open_session, room_notices
from tests.matrix.proxy import ERROR_PAGE
from tests.matrix.synapse import PASSWORD
from tests.support import wait_until


def numbers(count):
    return "".join(f"{n} " for n in range(count))


def too_fast(wait):
    return 429, json.dumps({"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": wait}).encode()


def test_a_200_kb_answer_arrives_whole_and_a_start_made_during_it_succeeds(
    host, synapse, owner, proxy
):
    host.fake("codex")
    connect(host, synapse, owner, url=proxy.url)
    _, room = open_session(host, owner)
    answer = numbers(36_000)
    assert len(answer) > 200_000
    for _ in range(2):  # Now the answer alone would take more than is left.
        host.session()

    room.say("STREAM 36000")
    wait_until(lambda: len(proxy.statuses("/send/")) >= 4, "the answer to begin")
    assert host.session().started["routec_matrix_binding_ready"]

    room.wait_for(" 35999 ")
    assert "".join(message["content"]["body"] for message in room.messages()) == answer
    assert 429 not in proxy.statuses("")


def test_under_the_limit_what_waits_is_joined_and_an_approval_goes_first(
    host, synapse, owner, proxy
):
    host.fake("codex")
    connect(host, synapse, owner, url=proxy.url, limited=False, messages_per_second=2)
    (chatty, chatty_room), (_, urgent_room) = open_session(host, owner), open_session(host, owner)
    proxy.on("/send/", lambda *_: too_fast(100))
    chatty.ask("SAY first")
    wait_until(lambda: proxy.statuses("/send/"), "a refusal")
    for number in range(20):
        chatty.ask(f"TOOLS 1 THEN SAY answer {number}")

    urgent_room.say("RUN true")
    # By the third, a message that had its turn before the approval came has been refused too.
    wait_until(lambda: sum(b"Approval" in r.body for r, _ in proxy.log) >= 3, "three refusals")
    sent = []  # As they arrive. The log has them as Synapse answers.
    proxy.on("/send/", lambda request, forward: sent.append(request.body) or forward(request))

    chatty_room.wait_for("\nanswer 19")
    assert b"Approval needed" in sent[0]
    assert len(sent) <= 4
    answers = [line for line in chatty_room.text().split("\n") if line.startswith("answer")]
    assert answers == [f"answer {number}" for number in range(20)]


def test_a_start_waits_out_an_allowance_that_something_else_has_spent(host, synapse, owner):
    host.fake("acp")
    account = connect(host, synapse, owner)
    host.start()
    path = f"/rooms/{owner.join_control_room().id}/send/org.example.noise"
    wait_until(lambda: account.http.put(f"{path}/{uuid.uuid4()}", json={}).status_code == 429)

    assert host.session().started["routec_matrix_binding_ready"]


def test_retry_after_is_honoured_by_messages_and_by_starts(host, synapse, owner, proxy):
    host.fake("acp")
    connect(host, synapse, owner, url=proxy.url, limited=False)
    _, room = open_session(host, owner)
    owner.join_control_room()

    def refuse_once(request, forward):
        times.append(time.monotonic())
        return too_fast(1200) if len(times) == 1 else forward(request)

    for path, action in (
        ("/send/", lambda: room.say("hello") and room.wait_for("echo: hello")),
        ("/createRoom", host.session),
    ):
        times = []
        proxy.on(path, refuse_once)
        action()
        assert len(times) == 2
        assert times[1] - times[0] >= 1.2


def test_each_message_arrives_once_when_synapse_and_then_the_host_die_mid_turn(
    host, synapse, owner
):
    fake = host.fake("codex")
    connect(host, synapse, owner)
    session, room = open_session(host, owner)
    prompts = ["SAY one THEN TOOLS 1 THEN WAIT THEN SAY two", "SAY three THEN WAIT", "SAY four"]

    room.say(prompts[0])
    room.wait_for("one")
    synapse.stop()
    fake.open_gate()
    session.wait_for("turn_end")
    wait_until(lambda: "cannot be reached" in room_notices(session), "the notice")
    synapse.start()
    room.wait_for("two")
    wait_until(lambda: "works again" in room_notices(session), "the notice")

    fake.close_gate()
    room.say(prompts[1])
    session.wait_for("text", text="three")
    host.kill()
    room.say(prompts[2])
    host.start()

    room.wait_for("four")
    told = [line for line in room.text().split("\n") if line]
    assert told == ["one", "✓ echo 0", "two", "three", "Interrupted.", "four"]
    assert fake.prompts() == prompts


@pytest.mark.usefixtures("logins")
def test_a_message_whose_answer_was_lost_is_not_repeated_even_under_a_new_login(
    host, synapse, owner, proxy
):
    host.fake("codex")
    account = connect(host, synapse, owner, url=proxy.url, limited=False)
    _, room = open_session(host, owner)
    arrived, go_on = [], threading.Event()

    def lose_answers(request, forward):
        arrived.append(forward(request))
        if len(arrived) == 2:
            go_on.wait(60)
        return ERROR_PAGE

    proxy.on("/send/", lose_answers)
    room.say("STREAM 16000")
    wait_until(lambda: len(arrived) == 2, "two parts of the answer")
    host.kill()
    go_on.set()
    proxy.heal()
    # Transaction ids belong to a login, so Synapse itself would take the same one again.
    identifier = {"type": "m.id.user", "user": account.id}
    login = {"type": "m.login.password", "identifier": identifier, "password": PASSWORD}
    host.env[TOKEN] = account.http.post("/login", json=login).json()["access_token"]
    host.start()

    room.wait_for(" 15999 ")
    assert "".join(message["content"]["body"] for message in room.messages()) == numbers(16_000)


def test_what_was_sent_while_the_host_was_down_arrives_once_across_a_gap(
    host, synapse, owner, proxy
):
    fake = host.fake("codex")
    connect(host, synapse, owner, url=proxy.url, limited=False)
    synapse.exempt(owner)
    _, room = open_session(host, owner)
    room.say("!help")
    room.wait_for("!interrupt")
    host.stop()
    prompts = [f"message {number}" for number in range(75)]
    for prompt in prompts:
        room.say(prompt)

    host.start()
    room.wait_for("echo: message 74")
    assert len(proxy.statuses("/messages")) > 1

    # A homeserver that no longer knows the sync token makes the host read its rooms afresh.
    host.stop()
    refusals = [(400, b'{"errcode": "M_INVALID_PARAM"}')]
    proxy.on("since=", lambda request, forward: refusals.pop() if refusals else forward(request))
    room.say("last")
    host.start()
    room.wait_for("echo: last")
    assert not refusals
    assert fake.prompts() == [*prompts, "last"]
    assert room.text().count("!interrupt") == 1


@pytest.mark.usefixtures("logins")
def test_a_revoked_token_is_shown_and_nothing_is_lost(host, synapse, owner):
    host.fake("acp")
    account = connect(host, synapse, owner)
    session, room = open_session(host, owner)
    account.http.post("/logout").raise_for_status()

    session.ask("while revoked")
    wait_until(lambda: "oysterun matrix login" in room_notices(session), "the notice")

    del host.env[TOKEN]
    assert host.run("matrix", "login", input=f"\n\n{PASSWORD}\n").returncode == 0
    host.restart()
    room.wait_for("echo: while revoked")
    assert room.text().count("echo: while revoked") == 1


def test_a_message_that_the_homeserver_refuses_holds_up_no_other(host, synapse, owner, proxy):
    def censor(request, forward):
        refusal = b'{"errcode": "M_FORBIDDEN", "error": "This looks like spam"}'
        return (403, refusal) if b"lottery" in request.body else forward(request)

    proxy.on("/send/", censor)
    host.fake("acp")
    connect(host, synapse, owner, url=proxy.url)
    _, room = open_session(host, owner)

    room.say("lottery")
    room.wait_for("This looks like spam")
    room.say("next")
    room.wait_for("echo: next")
