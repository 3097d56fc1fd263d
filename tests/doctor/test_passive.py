import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from sessions.store.database import Database
from tests.support import error_of

MATRIX = {"homeserver": "https://example.org", "user_id": "@a:x.test", "owners": ["@b:x.test"]}
TOO_LONG = "/" + "x" * 300


def contents(folder):
    """A reader of a live database takes its place in the -shm file."""
    return {
        path: None if path.is_dir() or path.name.endswith("-shm") else path.read_bytes()
        for path in folder.rglob("*")
    }


def fill(host, rows=1, size=10):
    host.write_config()
    with closing(Database(host.home / "host.db")) as database:
        statement = "INSERT INTO traces VALUES (?, '2001-01-01T00:00:00Z', ?, NULL)"
        database.writer.executemany(statement, ((str(n), b"x" * size) for n in range(rows)))
    return host.home / "host.db"


@pytest.mark.parametrize("state", ["running", "stopped", "killed", "killed, without -shm"])
def test_doctor_and_debug_leave_every_byte_and_name_in_the_home(host, doctor, state):
    fake = host.fake("acp", "error:session/new")
    fill(host)
    host.start()
    trace_id = error_of(host.try_start())["trace_id"]
    if state == "stopped":
        host.stop()
        with closing(sqlite3.connect(host.home / "host.db")) as connection, connection:
            connection.execute("UPDATE traces SET time = '2001-01-01T00:00:00Z'")  # Long expired.
    elif state != "running":
        host.kill()
    if "-shm" in state:
        (host.home / "host.db-shm").unlink()
    assert (host.home / "host.db-wal").exists() == (state != "stopped")
    before = contents(host.home)

    assert doctor()["database"]["status"] == "pass"
    assert host.run("debug", trace_id).returncode == 0

    assert contents(host.home) == before
    assert len(fake.launches()) == 1


def test_doctor_opens_no_connection_starts_no_process_and_makes_one_file(host, doctor, service):
    url = service().url
    fakes = [host.fake(kind, probe_url=url) for kind in ("codex", "claude", "acp")]
    host.config["matrix"] = MATRIX | {"homeserver": url}
    doctor(env={"OYSTERUN_MATRIX_TOKEN": "made-up-token"})
    assert doctor.ok
    [(deed, path)] = doctor.deeds
    assert (deed, Path(path).parent) == ("open", host.home)
    assert not Path(path).exists()
    assert not any(fake.launches() for fake in (*fakes, fakes[1].cli))


def test_doctor_creates_no_home(host, doctor):
    host.move_home(host.user_home / "not" / "yet")
    checks = doctor(write=False)
    assert checks["storage"]["status"] == checks["database"]["status"] == "pass"
    assert [Path(path).parent for _, path in doctor.deeds] == [host.user_home]
    assert contents(host.user_home) == {}


@pytest.mark.parametrize(
    "text",
    [
        b"listen = [",
        pytest.param(b"a = " + b"[" * 5000, id="deep"),
        b"lisen = 1",
        b"max_sessions = 'x'",
        b"\xff\xfe",
        b"[providers.x]",
    ],
)
def test_a_broken_config_is_a_failed_check_and_storage_is_still_checked(host, doctor, text):
    (file := host.root / "other.toml").write_bytes(text)
    checks = doctor("--config", file)
    assert checks["config"]["status"] == "fail"
    assert str(file) in checks["config"]["message"]
    assert checks["storage"]["status"] == "pass"


@pytest.mark.parametrize(
    "config",
    [
        {"packages_dir": TOO_LONG},
        {"providers": {"x": {"kind": "acp", "command": TOO_LONG}}},
        {"providers": {"codex": {"command": "/bin/sh", "adapter": "unused", "home": TOO_LONG}}},
        {"matrix": MATRIX | {"access_token_file": "~no-such-user/x"}},
        {"matrix": MATRIX | {"access_token_file": "a\0", "folders": [TOO_LONG]}},
    ],
)
def test_a_path_that_the_system_refuses_is_a_failed_check(host, doctor, config):
    host.config |= config
    doctor()
    assert not doctor.ok


def test_an_unreadable_environment_file_is_a_failed_check(host, doctor):
    host.write_config()
    (host.home / "environment").write_bytes(b"A=\xff")
    assert doctor()["environment"]["status"] == "fail"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"This is no database. " * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:-8192] + b"\xff" * 8192,
    ],
    ids=["other file", "cut short", "bad pages"],
)
def test_a_corrupt_database_is_a_failed_check_and_is_left_alone(host, doctor, damage):
    database = fill(host, rows=500, size=200)
    database.write_bytes(damage(database.read_bytes()))
    before = contents(host.home)
    check = doctor()["database"]
    assert check["status"] == "fail"
    assert str(database) in check["message"]
    assert contents(host.home) == before


def test_a_large_database_is_sampled_and_the_report_says_so(host, doctor):
    fill(host, rows=20, size=2**20)
    check = doctor()["database"]
    assert check["status"] == "pass"
    assert "only the ends" in check["message"]


def test_a_newer_database_is_a_failed_check_even_if_only_its_log_says_so(host, doctor):
    with closing(sqlite3.connect(fill(host))) as connection:
        connection.execute("PRAGMA user_version = 99")
        check = doctor()["database"]
    assert check["status"] == "fail"
    assert "newer release" in check["message"]


@pytest.mark.parametrize("obstacle", [".", "logs"])
def test_a_home_that_cannot_be_written_is_a_failed_check(host, doctor, obstacle):
    """A file is in the way, since no permission stops root."""
    host.write_config()
    shutil.rmtree(host.home / obstacle, ignore_errors=True)
    (host.home / obstacle).write_text("")
    check = doctor(write=False)["storage"]
    assert check["status"] == "fail"
    assert str(host.home) in check["message"]


def test_a_home_whose_name_is_not_unicode_still_gives_json(host, doctor):
    host.move_home(host.user_home / "caf\udce9")
    assert "caf?" in doctor(write=False)["storage"]["message"]
