"""A session's room is made before the reply, proved on resume, and never left behind."""

import http.client
import json
import threading
from contextlib import closing

import pytest

from tests.matrix.hosts import TOKEN, connect, open_session, room_notices
from tests.matrix.proxy import ERROR_PAGE
from tests.support import error_of, wait_until

BINDING = "routec_session_start_matrix_binding_required"


def failed_binding(host, fake):
    error = error_of(host.try_start(), 424)
    assert (error["code"], error["stage"], error["history_written"]) == (BINDING, "binding", False)
    assert fake.launches()
    assert not fake.alive()
    assert host.history() == []
    return error


def test_a_start_makes_one_private_room_with_one_request(host, synapse, owner, stranger, proxy):
    host.fake("acp")
    account = connect(host, synapse, owner, url=proxy.url)
    host.start()
    owner.join_control_room()
    wait_until(lambda: proxy.statuses("createRoom"), "the control room's reply")
    proxy.log.clear()

    session = host.session(name="Fix the shop")

    room_id = session.started["room"]["id"]
    assert session.started["room"]["kind"] == "matrix"
    assert session.started["routec_matrix_binding_ready"]
    calls = [r.path for r, _ in proxy.log if r.method != "GET"]
    assert calls == ["/_matrix/client/v3/createRoom"]
    assert owner.invitations()[room_id] == "Fix the shop"
    assert stranger.user.http.post(f"/join/{room_id}", json={}).status_code == 403
    assert stranger.user.http.get(f"/rooms/{room_id}/messages?dir=b").status_code == 403

    room = owner.join(room_id)
    assert room.state()["m.room.history_visibility", ""] == {"history_visibility": "invited"}
    assert room.state()["m.room.guest_access", ""] == {"guest_access": "forbidden"}
    for path, body in (
        ("invite", {"user_id": stranger.id}),
        ("kick", {"user_id": account.id}),
    ):
        assert owner.user.http.post(f"/rooms/{room_id}/{path}", json=body).status_code == 403

    session.do("update", name="Fix the till")
    wait_until(lambda: room.state()["m.room.name", ""]["name"] == "Fix the till", "the new name")
    session.do("delete")
    wait_until(lambda: room_id not in account.rooms(), "the host to leave")


def test_with_synapse_down_a_start_leaves_no_process_and_no_history_row(host, synapse, owner):
    fake = host.fake("acp")
    connect(host, synapse, owner)
    synapse.stop()
    host.start()

    assert "cannot be reached: Connection refused." in failed_binding(host, fake)["message"]

    synapse.start()
    assert host.session().started["room"]["kind"] == "matrix"


def test_a_failed_binding_gives_the_homeservers_reason(host, synapse, owner, proxy):
    fake = host.fake("acp")
    account = connect(host, synapse, owner, url=proxy.url)
    host.start()
    owner.join_control_room()

    proxy.on("createRoom", lambda *_: ERROR_PAGE)
    assert "502" in failed_binding(host, fake)["message"]
    proxy.on("createRoom", lambda *_: (200, b"<html>Sign in to the Wi-Fi</html>"))
    assert "not as a Matrix homeserver" in failed_binding(host, fake)["message"]
    limit = {"errcode": "M_LIMIT_EXCEEDED", "error": account.token, "retry_after_ms": 62_000}
    proxy.on("createRoom", lambda *_: (429, json.dumps(limit).encode()))
    error = failed_binding(host, fake)
    assert "62 s" in error["message"]
    proxy.heal()
    account.http.post("/logout")
    assert "M_UNKNOWN_TOKEN" in failed_binding(host, fake)["message"]

    trace = host.get("/trace", trace_id=error["trace_id"]).text
    assert account.token not in json.dumps(error) + trace + host.log() + host.output()
    for launch in fake.launches():
        assert TOKEN not in launch.env
        assert account.token not in launch.env.values()


@pytest.mark.parametrize("fault", ["too slow", "hung up", "answer lost", "host killed"])
def test_a_room_made_for_a_start_that_fails_is_left(host, synapse, owner, proxy, fault):
    fake = host.fake("acp")
    account = connect(host, synapse, owner, url=proxy.url)
    host.start()
    control = owner.join_control_room()
    made, go_on = [], threading.Event()

    def hold(request, forward):
        answer = forward(request)
        made.append(json.loads(answer[1])["room_id"])
        if fault == "answer lost":
            return ERROR_PAGE
        go_on.wait(60)
        return answer

    proxy.on("createRoom", hold)
    if fault in ("too slow", "answer lost"):
        failed_binding(host, fake)
    else:
        with closing(http.client.HTTPConnection(host.url.removeprefix("http://"))) as client:
            body = json.dumps({"cwd": str(host.folder)})
            client.request(
                "POST", "/session/start", body, {"Authorization": f"Bearer {host.token}"}
            )
            wait_until(lambda: made, "the room")
            assert host.get("/healthz").is_success
            if fault == "host killed":
                host.kill()
                host.start()
        wait_until(lambda: not fake.alive(), "the runtime to end")
    go_on.set()

    wait_until(lambda: proxy.statuses("/forget") == [200], "the room to be forgotten")
    assert account.rooms() == {control.id}
    assert made[0] not in owner.invitations()
    assert host.history() == []


@pytest.mark.parametrize("fate", ["left", "shut down by the admin"])
def test_resume_proves_the_room_and_replaces_one_that_is_gone(host, synapse, owner, fate):
    host.fake("acp")
    account = connect(host, synapse, owner, limited=False)
    session, room = open_session(host, owner)
    session.ask("first")
    room.wait_for("echo: first")

    owner.do(owner.nio.room_leave(room.id))
    assert session.do("restart")["room"]["id"] == room.id
    wait_until(lambda: room.id in owner.invitations(), "the owner to be invited again")

    if fate == "left":
        account.http.post(f"/rooms/{room.id}/leave", json={}).raise_for_status()
    else:
        synapse.shut_down(room.id)
    session.ask("meanwhile")
    wait_until(lambda: "no longer in" in room_notices(session), "the notice")
    restarted = session.do("restart")
    assert restarted["routec_matrix_binding_ready"]
    assert restarted["room"]["id"] != room.id

    new = owner.join(restarted["room"]["id"])
    new.say("last")
    new.wait_for("echo: last")
    assert new.text().count("echo: meanwhile") == 1
    assert "first" not in new.text()


def test_the_control_room_is_kept_across_restarts_and_replaced_once_gone(host, synapse, owner):
    account = connect(host, synapse, owner)
    host.start()
    control = owner.join_control_room()
    control.say("!help")
    control.wait_for(str(host.folder))
    host.restart()
    control.say("!ls")
    control.wait_for("no sessions")

    host.stop()
    account.http.post(f"/rooms/{control.id}/leave", json={}).raise_for_status()
    host.start()
    new = owner.join_control_room()
    new.say("!ls")
    new.wait_for("no sessions")
    assert account.rooms() == {new.id}


def test_a_session_begun_without_matrix_gets_its_room_on_resume(host, synapse, owner):
    host.fake("acp")
    session = host.session()
    session.ask("from before")
    connect(host, synapse, owner)
    host.restart()

    room = owner.join(session.do("resume")["room"]["id"])

    room.say("COUNT")
    room.wait_for("count: 1")
    assert "from before" not in room.text()


def test_with_the_homeserver_down_a_session_resumes_on_its_stored_room(host, synapse, owner, proxy):
    host.fake("acp")
    connect(host, synapse, owner, url=proxy.url)
    session, room = open_session(host, owner)
    session.do("stop")
    proxy.rule = lambda *_: ERROR_PAGE

    resumed = session.do("resume")

    assert (resumed["room"]["id"], resumed["routec_matrix_binding_ready"]) == (room.id, False)
    assert session.ask("offline").text == "echo: offline"
    proxy.heal()
    room.wait_for("echo: offline")
