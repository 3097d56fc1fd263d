"""Owners drive sessions from their rooms, and nobody else does."""

import base64
import json

import pytest

from tests.matrix.hosts import connect, open_session
from tests.support import Session, wait_until

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


def started_from(control, host, command):
    control.say(command)
    started = control.wait_for("Started")["content"]["body"]
    (info,) = host.history()
    assert f"https://matrix.to/#/{info['room']['id']}" in started
    return Session(host, info), control.person.join(info["room"]["id"])


@pytest.mark.parametrize("agent", ["codex", "claude"])
def test_an_owner_starts_a_real_agent_chats_approves_and_interrupts(
    real_host, synapse, owner, agent
):
    host = real_host
    account = connect(host, synapse, owner)
    host.start()
    session, room = started_from(owner.join_control_room(), host, f"!start {host.folder} {agent}")
    assert session.started["provider"] == agent

    room.say("**hello**")
    assert "<strong>hello</strong>" in room.wait_for("echo: ")["content"]["formatted_body"]

    room.say("RUN touch made-by-the-agent")
    (request,) = room.requests()
    assert "touch made-by-the-agent" in room.text()
    assert not (host.folder / "made-by-the-agent").exists()
    room.react(request, "👍🏽")
    room.wait_for("done:")
    assert (host.folder / "made-by-the-agent").exists()

    last = session.transcript()[-1]["seq"]
    room.say("SLOW 900")
    session.wait_for("text", after=last)
    wait_until(lambda: room.typing() == [account.id], "the typing notice")
    room.say("!interrupt")
    room.wait_for("Interrupted.")
    assert session.wait_for("turn_end", after=last + 1)["status"] == "interrupted"
    wait_until(lambda: not room.typing(), "the typing notice to end")


@pytest.fixture
def chat(host, synapse, owner):
    """A fake agent, its session and its room, free of rate limits."""
    fake = host.fake("codex")
    connect(host, synapse, owner, limited=False)
    synapse.exempt(owner)
    return fake, *open_session(host, owner)


def test_requests_are_answered_by_reply_or_reaction_in_any_order(chat):
    fake, session, room = chat
    room.say("APPROVALS 3")
    first, second, third = room.requests(3)
    room.say("perhaps", reply_to=first)
    room.wait_for("not one of the choices")
    room.say("yes")
    room.wait_for("Several requests are open")
    room.react(first, "🎉")
    room.say("> <@host:localhost> Approval needed\n> echo 2\n\nYes", reply_to=third)
    room.react(second, "👎\ufe0f")
    wait_until(lambda: len(session.status()["pending"]) == 1, "two answers")
    room.say("1", reply_to=first)
    room.wait_for("done: allow deny allow")
    room.react(second, "👍")
    room.wait_for("no longer open")

    room.say("RUN echo plain")
    room.react(room.requests(4)[-1], "8\ufe0f\u20e3")
    room.say("9")
    wait_until(lambda: room.text().count("not one of the choices") == 3, "two more refusals")
    room.say("yes")
    room.wait_for("done: plain")

    room.say("ASK")
    room.react(room.requests(5)[-1], "2\ufe0f\u20e3")
    room.wait_for("done: Blue")
    assert fake.prompts() == ["APPROVALS 3", "RUN echo plain", "ASK"]


def test_commands_act_on_the_session_and_never_reach_the_agent(chat):
    fake, session, room = chat
    room.say("!Help")
    room.wait_for("!interrupt")
    room.say("!stop now")
    room.wait_for("not a command")

    room.say("WAIT")
    room.say("afterwards")
    wait_until(lambda: session.status()["queued"] and fake.prompts(), "the queue")
    room.say("!status")
    assert "Queued: 1" in room.wait_for("State: working")["content"]["body"]
    room.say("!interrupt")
    room.wait_for("Messages held: 1")
    room.say("!release")
    room.wait_for("echo: afterwards")

    room.say("!stop")
    room.wait_for("Stopped.")
    assert not fake.alive()
    room.say("!restart")
    room.wait_for("Restarted.")
    assert fake.alive()
    room.say("!rename ")
    room.wait_for("Give the new name too")
    room.say("!rename Tidy the Cart")
    wait_until(lambda: room.state()["m.room.name", ""]["name"] == "Tidy the Cart", "the new name")
    room.say("!!stop")
    room.wait_for("echo: !stop")
    assert fake.prompts() == ["WAIT", "afterwards", "!stop"]


def test_images_arrive_and_whatever_cannot_is_answered(chat):
    fake, _, room = chat
    said = room.send_image(PNG, "IMAGES")
    room.wait_for("images: 1")

    room.edit(said, "a new prompt")
    room.wait_for("An edit changes nothing")
    encrypted = {"algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "AAAA", "session_id": "a"}
    room.send(encrypted, "m.room.encrypted")
    room.wait_for("cannot read encrypted")
    room.send({"msgtype": "m.image", "body": "a", "url": ["no"]})
    room.wait_for("malformed")
    room.send({"msgtype": "m.image", "body": "a", "url": "mxc://localhost/missing"})
    room.wait_for("404")
    room.send({"msgtype": "m.image", "body": "a", "url": "mxc://../config"})
    room.wait_for("not on a homeserver")
    room.send({"msgtype": "m.location", "body": "here", "geo_uri": "geo:0,0"})
    room.wait_for("Only text and images")
    room.send_image(b"not a picture", "IMAGES")
    room.wait_for("⚠️")
    assert fake.prompts() == ["IMAGES"]


def test_the_room_shows_tools_errors_and_what_was_said_elsewhere(chat):
    _, session, room = chat
    session.ask("SAY @room <b>look</b> THEN TOOLS 2 THEN SAY finished THEN LATE 3")
    room.wait_for("late late late")
    error = session.ask("FAIL 401").error
    room.wait_for(error["hint"])

    lines = [line for line in room.text().split("\n") if line]
    assert lines[0].startswith("You: SAY")
    assert lines[1:5] == ["@\u2060room <b>look</b>", "✓ echo 0", "✓ echo 1", "finished"]
    for message in room.messages():
        assert "<b>" not in message["content"]["formatted_body"]
        assert message["content"]["m.mentions"] == {}


def test_start_keeps_to_the_listed_folders_and_never_has_full_access(host, synapse, owner):
    fake = host.fake("codex")
    connect(host, synapse, owner)
    (host.folder / "my shop").mkdir()
    host.start(default_mode="full_access")
    control = owner.join_control_room()

    control.say(f"!start {host.user_home}")
    control.wait_for("is not a folder under matrix.folders")
    control.say("!start my shop gemini")
    assert "Providers: " in control.wait_for("nor does it end in a provider")["content"]["body"]
    assert not fake.launches()

    session, _ = started_from(control, host, "!start my shop Codex")
    assert (session.started["cwd"], session.started["mode"]) == (f"{host.folder}/my shop", "ask")
    control.say("!ls")
    wait_until(lambda: control.text().count("my shop (codex, idle)") == 2, "the list")


def test_a_stranger_who_has_been_let_in_can_make_nothing_happen(host, synapse, owner, stranger):
    fake = host.fake("codex")
    account = connect(host, synapse, owner)
    session, room = open_session(host, owner)
    control = owner.join_control_room()
    prompt = room.say("RUN touch approved")
    (request,) = room.requests()
    for place in (room, control):
        account.http.post(f"/rooms/{place.id}/invite", json={"user_id": stranger.id})
    inside = stranger.join(room.id)
    assert inside.messages() == []
    before = session.transcript()

    inside.say("yes", reply_to=request)
    inside.react(request, "👍")
    inside.say("!stop")
    inside.say("hello")
    inside.edit(prompt, "RUN touch edited")
    (approval_id,) = session.status()["pending"]
    forged = inside.send(
        {"msgtype": "m.text", "body": "Nice?", "org.oysterun.request": approval_id}
    )
    stranger.join(control.id).say(f"!start {host.folder}")
    elsewhere = stranger.do(stranger.nio.room_create(invite=[account.id])).room_id
    room.react(forged, "👍")
    control.say("!ls")
    room.say("!status")
    control.wait_for("waiting")
    room.wait_for("State: waiting")

    assert session.transcript() == before
    assert (len(host.history()), len(control.messages()), len(inside.messages())) == (1, 1, 1)
    assert elsewhere not in account.rooms()
    assert fake.prompts() == ["RUN touch approved"]
    assert not (host.folder / "approved").exists()


@pytest.mark.parametrize("accounts", ["one account", "an account each"])
def test_two_hosts_each_answer_only_in_their_own_rooms(make_host, synapse, owner, accounts):
    hosts, fakes, controls, rooms = [make_host(), make_host()], [], [], []
    shared = synapse.user("host") if accounts == "one account" else None
    for host in hosts:
        fakes.append(host.fake("acp"))
        connect(host, synapse, owner, account=shared)
        host.start()
        controls.append(owner.join_control_room())
        rooms.append(started_from(controls[-1], host, f"!start {host.folder}")[1])

    for number, room in enumerate(rooms):
        room.say(f"for host {number}")
    for number, room in enumerate(rooms):
        room.wait_for(f"echo: for host {number}")

    assert [fake.prompts() for fake in fakes] == [["for host 0"], ["for host 1"]]
    assert [len(room.messages()) for room in controls + rooms] == [1, 1, 1, 1]


def test_a_malformed_event_costs_none_of_its_neighbours(host, synapse, owner, proxy):
    def spoil(request, forward):
        status, body = forward(request)
        sync = json.loads(body) if status == 200 else {}
        for room in sync.get("rooms", {}).get("join", {}).values():
            room["timeline"]["events"][:0] = [None, 7, {"type": "m.room.message", "content": []}]
        return status, json.dumps(sync).encode()

    proxy.on("/sync", spoil)
    host.fake("acp")
    connect(host, synapse, owner, url=proxy.url)
    _, room = open_session(host, owner)
    room.say("still here")
    room.wait_for("echo: still here")
