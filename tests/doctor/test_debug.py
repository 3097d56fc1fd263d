import json
from contextlib import closing

import pytest

from sessions.store.database import Database
from tests.support import error_of, ok


def store(host, **traces):
    host.write_config()
    with closing(Database(host.home / "host.db")) as database:
        for trace_id, trace in traces.items():
            data = trace if isinstance(trace, bytes) else json.dumps(trace)
            database.writer.execute("INSERT INTO traces VALUES (?, '', ?, NULL)", (trace_id, data))


def test_debug_explains_starts_and_turns_with_no_host_and_no_credentials(host):
    host.fake("acp", "exit:session/new", name="broken", reason="out of \x1b[31mcheese")
    host.fake("codex")
    session = host.session("codex")
    start = error_of(host.try_start("broken"))
    turn = session.ask("FAIL 429").error
    served = ok(host.get("/trace", trace_id=turn["trace_id"]))
    host.stop()
    (host.home / "token").unlink()
    (host.home / "config.toml").write_text("not a config")

    done = host.run("debug", start["trace_id"])
    assert done.returncode == 0
    assert json.loads(done.stdout)["diagnostic"] == start
    for words in ("provider_exited in session/new", "Exit code: 3", "out of cheese", start["hint"]):
        assert words in done.stderr

    done = host.run("debug", turn["trace_id"][:8])
    assert json.loads(done.stdout) == served
    assert served["diagnostic"] == turn
    assert "Upstream status: 429" in done.stderr

    done = host.run("debug", session.started["attempt_id"])
    assert "diagnostic" not in json.loads(done.stdout)
    assert "did not fail" in done.stderr


@pytest.mark.parametrize(
    "trace",
    [
        {"attempts": [{"provider": "old", "error": "it broke \x1b[2J", "extra": 1}]},
        {"kind": "turn", "attempts": [7, {"error": {"status": 500}}], "diagnostic": "text"},
        {"attempts": None},
    ],
)
def test_a_trace_without_structured_metadata_is_shown_and_points_to_its_attempts(host, trace):
    store(host, old=trace)
    done = host.run("debug", "old")
    assert done.returncode == 0
    assert json.loads(done.stdout) == {"trace_id": "old", **trace}
    assert "`attempts`" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


def test_what_cannot_be_shown_exits_1_and_names_the_database(host):
    def refused(trace_id, words):
        done = host.run("debug", trace_id)
        assert (done.returncode, done.stdout) == (1, "")
        assert words in done.stderr
        assert str(host.home / "host.db") in done.stderr
        assert len(done.stderr.splitlines()) == 1

    refused("a", "does not exist")
    assert not host.home.exists()
    store(host, ab={}, ac={}, bad=b"\xff{")
    for unknown in ("z", "", "%", "\udcff"):
        refused(unknown, "There is no trace")
    refused("a", "Several")
    refused("bad", "damaged")
    (host.home / "host.db").write_text("This is no database. " * 100)
    refused("ab", "oysterun doctor")
