"""Login links and credentials."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from host.app.credentials import MAX_LINKS, Credentials
from sessions.faults import HostError
from tests.support import PATIENCE, error_of, ok


def new_code(host):
    return ok(host.post("/auth/code"))["url"].partition("#code=")[2]


def exchange(host, code, label="phone"):
    with host.client() as stranger:
        return stranger.post("/auth/exchange", json={"code": code, "label": label})


def log_in(host):
    return ok(exchange(host, new_code(host)))


def is_let_in(host, token):
    status = host.http.get("/sessions", headers={"Authorization": f"Bearer {token}"}).status_code
    return {200: True, 401: False}[status]


def test_a_link_is_short_lived_and_keeps_its_code_in_the_fragment(shared):
    link = ok(shared.post("/auth/code"))
    base, _, code = link["url"].partition("#code=")
    assert (base, link["public_url"]) == (
        f"{shared.url}/app",
        f"https://box.example.org/app#code={code}",
    )
    left = datetime.fromisoformat(link["expires_at"]) - datetime.now(UTC)
    assert timedelta() < left <= timedelta(minutes=5)
    assert not is_let_in(shared, code)


def test_a_link_works_once_however_many_race_for_it(shared):
    with ThreadPoolExecutor(8) as pool:
        replies = [*pool.map(exchange, [shared] * 8, [new_code(shared)] * 8)]
    won, *lost = sorted(replies, key=lambda reply: reply.status_code)
    assert is_let_in(shared, ok(won)["token"])
    assert all("oysterun open" in error_of(reply, 401)["hint"] for reply in lost)


def test_only_the_exchange_is_public(shared):
    with shared.client() as stranger:
        for path in ("/auth/code", "/auth/revoke"):
            error_of(stranger.post(path, json={}), 401)
        for path in ("/auth/credentials", "/folders", "/session/changes?session_id=x"):
            error_of(stranger.get(path), 401)


def test_a_foreign_origin_cannot_use_a_link_up(shared):
    code = new_code(shared)
    foreign = {"Origin": "https://elsewhere.example"}
    error_of(shared.http.post("/auth/exchange", json={"code": code}, headers=foreign), 403)
    tunnel = {"Origin": "https://box.example.org", "Host": "box.example.org"}
    ok(shared.http.post("/auth/exchange", json={"code": code}, headers=tunnel))


def test_an_unused_link_can_be_listed_and_revoked(shared):
    code = new_code(shared)
    link = ok(shared.get("/auth/credentials"))["links"][-1]
    ok(shared.post("/auth/revoke", credential_id=link["credential_id"]))
    error_of(exchange(shared, code), 401)
    error_of(shared.post("/auth/revoke", credential_id=link["credential_id"]), 404)


def test_revoking_cuts_that_credentials_streams_and_no_others(shared):
    session, phone, laptop = shared.session(), log_in(shared), log_in(shared)
    bearer = {"Authorization": f"Bearer {phone['token']}"}
    url = shared.url.replace("http", "ws", 1) + "/ws"
    with (
        shared.http.stream(
            "GET", f"/session/events?session_id={session.id}", headers=bearer
        ) as sse,
        connect(url, additional_headers=bearer, proxy=None) as socket,
        session.events() as ours,
    ):
        assert (sse.status_code, json.loads(socket.recv(PATIENCE))["type"]) == (200, "hello")
        ok(shared.post("/auth/revoke", credential_id=phone["credential_id"]))
        session.send("after the revocation")
        assert b"revocation" not in sse.read()
        with pytest.raises(ConnectionClosed, match="4401"):
            while True:
                socket.recv(PATIENCE)
        assert any(event["type"] == "turn_end" for event in ours)
    assert (is_let_in(shared, phone["token"]), is_let_in(shared, laptop["token"])) == (False, True)


def test_credentials_and_revocations_survive_a_crash_and_no_secret_is_stored(host):
    code = new_code(host.start())
    kept, revoked = ok(exchange(host, code, "<b>牡蠣</b>")), log_in(host)
    ok(host.post("/auth/revoke", credential_id=revoked["credential_id"]))
    host.kill()
    host.start()
    assert (is_let_in(host, kept["token"]), is_let_in(host, revoked["token"])) == (True, False)
    [listed] = ok(host.get("/auth/credentials"))["credentials"]
    assert (listed["credential_id"], listed["label"]) == (kept["credential_id"], "<b>牡蠣</b>")
    stored = b"".join(path.read_bytes() for path in host.home.rglob("*") if path.is_file())
    assert kept["token"].encode() not in stored and code.encode() not in stored
    assert (host.home / "credentials.json").stat().st_mode & 0o777 == 0o600


def test_a_new_host_token_logs_every_browser_out(host):
    granted = log_in(host.start())
    (host.home / "token").unlink()
    assert not is_let_in(host.restart(), granted["token"])


def test_a_damaged_file_costs_only_the_logins(host):
    host.write_config()
    (host.home / "credentials.json").write_bytes(b'{"issuer": "\xff')
    assert is_let_in(host.start(), log_in(host)["token"])
    assert "credentials.json is unreadable" in host.log()


def test_an_expired_link_is_refused_and_links_do_not_pile_up(tmp_path):
    credentials = Credentials(tmp_path / "file", "token")
    code, _ = credentials.new_code(lifetime=timedelta())
    with pytest.raises(HostError, match="expired"):
        asyncio.run(credentials.exchange(code, ""))
    links = [credentials.new_code()[1] for _ in range(MAX_LINKS + 1)]
    assert credentials.listing().links == links[1:]


def test_when_nothing_can_be_stored_nobody_gets_in_and_revoking_still_works(tmp_path):
    async def main():
        (tmp_path / "home").mkdir()
        credentials = Credentials(tmp_path / "home/file", "token")
        granted = await credentials.exchange(credentials.new_code()[0], "")
        (tmp_path / "home").rename(tmp_path / "gone")
        with pytest.raises(HostError, match="could not be stored"):
            await credentials.exchange(credentials.new_code()[0], "")
        with pytest.raises(HostError, match="only until the host restarts"):
            await credentials.revoke(granted.credential_id)
        assert not credentials.accepts(granted.token) and not credentials.listing().credentials

    asyncio.run(main())
