import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from sessions.store.schema import VERSION
from tests.support import ROOT, Session, ok

DATABASES = ROOT / "fixtures" / "databases"


def includes(new, old):
    """Later releases may add fields."""
    if isinstance(old, dict):
        return all(key in new and includes(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(includes, new, old, strict=True))
    return new == old


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_database_of_every_released_format_opens_whole(host, version):
    seen = json.loads((DATABASES / f"format-{version}.json").read_text())
    host.write_config()
    shutil.copyfile(DATABASES / f"format-{version}.db", host.home / "host.db")
    host.fake("codex")
    host.start(trace_retention_days=36500)

    cut_short, finished = (Session(host, old) for old in seen["sessions"])
    assert [found["name"] for found in host.history()] == ["cut short", "finished"]
    assert includes(finished.status(), finished.started)
    assert includes(finished.transcript(), seen["events"][finished.id])
    assert includes(ok(host.get("/traces"))["traces"], seen["traces"])
    assert ok(finished.get("images", message_id="picture"))["images"][0]["data"] == seen["image"]
    for words in ("harbour", "港口"):
        assert [found["name"] for found in ok(host.get("/sessions", q=words))["sessions"]] == [
            "finished"
        ]
    assert ok(host.try_start(request_id="first"))["session_id"] == finished.id

    before = seen["events"][cut_short.id]
    events = cut_short.transcript()
    assert includes(events[: len(before)], before)
    settled = [event["type"] for event in events[len(before) :]]
    assert settled == ["approval_resolved", "turn_end", "delivery", "state"]
    assert cut_short.status()["held"] == ["queued"]


def test_a_database_of_a_newer_release_is_refused_untouched(host):
    host.write_config()
    path = host.home / "host.db"
    shutil.copyfile(DATABASES / f"format-{VERSION}.db", path)
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {VERSION + 1}")
    before = path.read_bytes()

    run = host.run("serve")

    assert run.returncode == 1
    assert "newer release" in run.stderr
    assert str(path) in run.stderr
    assert "Traceback" not in run.stderr
    assert path.read_bytes() == before
    assert [found.name for found in host.home.glob("host.db*")] == ["host.db"]


def test_the_backup_page_restores_a_running_hosts_conversations(host, make_host):
    host.fake("codex")
    session = host.session()
    session.ask("worth keeping")
    (command,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/backup.md").read_text(), re.DOTALL)

    subprocess.run(["bash", "-ec", command], env=host.env, cwd=host.folder, check=True)

    backup = host.folder / "oysterun-backup.db"
    assert backup.stat().st_mode & 0o077 == 0
    restored = make_host()
    restored.write_config()
    shutil.copyfile(backup, restored.home / "host.db")
    events = Session(restored.start(), session.started).transcript()
    assert events[:-1] == session.transcript()
    assert events[-1]["state"] == "stopped"
