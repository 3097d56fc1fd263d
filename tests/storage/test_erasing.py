"""Deleting a session leaves no word of it in the database's files."""

import pytest

from tests.support import ok, wait_until


def found(host, words):
    return len(ok(host.get("/sessions", q=words))["sessions"])


@pytest.mark.parametrize("killed", [False, True])
def test_no_word_of_a_deleted_session_stays(host, killed):
    host.fake("acp")
    host.fake("acp", "error:session/prompt", name="refusing", reason="cannot do zebrafish")
    kept, deleted = host.session(), host.session("refusing")
    kept.ask("lighthouse")
    deleted.ask("zebrafish")
    assert found(host, "zebrafish") == 1
    assert "zebrafish" in host.get("/traces").text

    deleted.do("delete")
    if killed:
        host.kill()
        host.start()
    assert (found(host, "zebrafish"), found(host, "lighthouse")) == (0, 1)
    assert "zebrafish" not in host.get("/traces").text
    files = host.home / "host.db-wal", host.home / "host.db"
    wait_until(lambda: not any(b"zebrafish" in f.read_bytes() for f in files), "the scrub")
