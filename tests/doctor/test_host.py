import subprocess
import sys

from tests.support import error_of, ok

OLD, NEW = "the-first-value", "the-second-value"


def test_the_host_makes_the_same_checks_and_runs_no_agent(host, doctor):
    fake = host.fake("acp")
    host.start()
    report = ok(host.get("/doctor"))
    assert report["ok"]
    assert [check["name"] for check in report["checks"]] == [*doctor()]
    checks = doctor("--host")
    assert {checks[f"host.{name}"]["status"] for name in ("path", "commands", "variables")} == {
        "pass"
    }
    assert not fake.launches()
    with host.client() as stranger:
        error_of(stranger.get("/doctor"), 401)
        error_of(stranger.get("/doctor/surroundings"), 401)


def test_differences_in_path_commands_and_variables_are_shown_without_values(host, doctor):
    fake = host.fake("acp", required_env=["LATE", "EARLY", "ROTATED"])
    fake.settings["command"] = "acp"
    host.env |= {"EARLY": OLD, "ROTATED": OLD}
    host.start()
    path = f"{fake.path.parent}:{host.env['PATH']}"
    checks = doctor("--host", env={"PATH": path, "LATE": NEW, "EARLY": "", "ROTATED": NEW})
    assert checks["provider.acp.command"]["status"] == "fail"
    assert "LATE is not set" in checks["provider.acp.credentials"]["message"]
    assert checks["host.path"]["message"] == f"Only in this shell: {fake.path.parent}."
    assert f"finds nothing and this shell {fake.path}" in checks["host.commands"]["message"]
    assert checks["host.variables"]["message"] == (
        "Only in this shell: LATE. Only in the host: EARLY. "
        "With another value in the host: ROTATED."
    )
    assert "restart the host" in checks["host.variables"]["hint"]
    told = doctor.text + host.get("/doctor/surroundings").text
    assert not any(secret in told for secret in (OLD, NEW, host.token))


def test_the_host_says_when_it_is_behind_its_files(host, doctor):
    host.fake("acp")
    host.start()
    host.config["max_sessions"] = 3
    host.write_config()
    (host.home / "environment").write_text(f"SOME_API_KEY={NEW}\n")
    checks = doctor("--host")
    for name in ("config", "environment"):
        assert checks[name]["status"] == "warn"
        assert "has changed since the host started" in checks[name]["message"]


def test_no_running_host_is_a_failed_check(host, doctor):
    host.fake("acp")
    check = doctor("--host")["host"]
    assert check["status"] == "fail"
    assert "oysterun serve" in check["message"]


def test_the_host_keeps_its_database_locks_when_it_checks_itself(host):
    """Without them, the next program to close the database would delete the live log."""
    host.fake("acp")
    session = host.session()
    ok(host.get("/doctor"))
    visit = (
        "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); "
        "c.execute('SELECT * FROM traces').fetchall(); c.close()"
    )
    subprocess.run([sys.executable, "-c", visit, host.home / "host.db"], check=True)
    assert (host.home / "host.db-wal").exists()
    assert session.ask("hello").status == "completed"
