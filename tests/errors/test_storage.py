import sqlite3
from contextlib import closing
from datetime import timedelta

from logs.clock import timestamp
from tests.support import error_of, ok, wait_until


def test_readyz_follows_a_real_write_and_claims_nothing_about_providers(host):
    fake = host.fake("acp")
    host.start()
    with host.client() as stranger, closing(sqlite3.connect(host.home / "host.db")) as rival:
        ready = ok(stranger.get("/readyz"))
        assert ready == {
            "ready": True,
            "storage": "ok",
            "provider_connectivity": "not_checked",
            "credentials": "not_validated",
        }
        rival.execute("BEGIN IMMEDIATE")
        response = stranger.get("/readyz")
        assert response.status_code == 503
        assert response.json() == ready | {"ready": False, "storage": "unavailable"}
        ok(stranger.get("/healthz"))
        rival.rollback()
        assert ok(stranger.get("/readyz")) == ready
    assert fake.launches() == []


def test_the_host_expires_old_traces_and_keeps_the_rest(host):
    host.fake("acp", "exit-at-once")
    host.start(trace_retention_days=2)
    old, recent = (error_of(host.try_start())["trace_id"] for _ in range(2))
    host.stop()
    with closing(sqlite3.connect(host.home / "host.db")) as connection, connection:
        for trace_id, days in ((old, 3), (recent, 1)):
            row = (timestamp(ago=timedelta(days)), trace_id)
            connection.execute("UPDATE traces SET time = ? WHERE id = ?", row)
    host.start()
    wait_until(lambda: host.get("/trace", trace_id=old).status_code == 404, "the expiry")
    ok(host.get("/trace", trace_id=recent))
