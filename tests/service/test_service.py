import json
import plistlib
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.checks import fails_in_one_line, json_of, succeeds

PROGRAMS = {"systemd": ["systemctl", "loginctl"], "launchd": ["launchctl"]}
AWKWARD = """a b%h$HOME"'\\ü"""


@pytest.fixture
def manage(host):
    """`manage(name)` puts that manager's stand-in on the host's PATH, and gives its folder."""
    state, tools = host.root / "manager", host.root / "bin"

    def put_on_path(manager):
        state.mkdir()
        for program in PROGRAMS[manager]:
            argv = [sys.executable, Path(__file__).with_name("stand_in.py"), state, program]
            (tools / program).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, argv))} "$@"\n')
            (tools / program).chmod(0o755)
        host.env["XDG_CONFIG_HOME"] = str(host.user_home / ".config")
        if manager == "launchd":
            host.env["PATH"] = str(tools)  # Where there is no systemctl.
        host.write_config()
        return state

    yield put_on_path
    if (state / "pid").exists():
        succeeds(host.run("service", "uninstall"))


@pytest.mark.parametrize("manager", PROGRAMS)
def test_install_starts_a_host_and_uninstall_ends_it(host, manage, manager):
    manage(manager)
    absent = host.run("service", "status")
    assert (absent.returncode, "not installed" in absent.stdout) == (1, True)

    assert "listening on http://127.0.0.1:" in succeeds(host.run("service", "install"))
    first = json_of(host.run("service", "status", "--json"))
    assert {"ok": True, "manager": manager, "stops_at_logout": True}.items() <= first.items()
    succeeds(host.run("service", "install"))
    assert json_of(host.run("service", "status", "--json"))["pid"] != first["pid"]

    succeeds(host.run("service", "uninstall"))
    assert not Path(first["path"]).exists()
    fails_in_one_line(host.run("ls"), "No host")


def test_the_unit_alone_starts_a_host_that_runs_both_real_agents(real_host, manage):
    host = real_host
    # The service keeps the closed proxies, and gets Claude's key, through the environment file.
    host.env["ANTHROPIC_API_KEY"] = host.config["providers"]["claude"]["env"].pop(
        "ANTHROPIC_API_KEY"
    )
    host.env["SSH_AUTH_SOCK"] = "/run/agent.sock"
    private = [
        n for n in host.env if n.lower().endswith(("_key", "_proxy")) and n.lower() != "no_proxy"
    ]
    manage("systemd")
    succeeds(host.run("service", "install", *(f"--env={name}" for name in private)))
    for provider in ("codex", "claude"):
        session_id = succeeds(host.run("start", "-p", provider, "--mode", "accept_edits")).strip()
        assert succeeds(host.run("send", session_id, "hello")) == "echo: hello\n"
        if provider == "codex":
            succeeds(host.run("set", session_id, "--mode", "full_access"))
            assert "/run/agent.sock" in succeeds(
                host.run("send", session_id, "TRY echo $SSH_AUTH_SOCK")
            )


def test_no_secret_goes_into_the_unit_and_those_left_behind_are_named(host, manage):
    state = manage("systemd")
    fake = host.fake("acp", required_env=["WORK_LOGIN"])
    host.write_config()
    secrets = {"WORK_LOGIN": f"s3cret {AWKWARD}\\\\#\n\\", "OPENAI_API_KEY": "s3cret-too"}
    done = host.run("service", "install", "--env", "WORK_LOGIN", env=secrets)
    assert "--env OPENAI_API_KEY" in done.stderr
    assert "WORK_LOGIN" not in done.stderr
    unit = Path(json_of(host.run("service", "status", "--json"))["path"]).read_text()
    assert "s3cret" not in unit + done.stdout + done.stderr
    assert (host.home / "environment").stat().st_mode & 0o777 == 0o600
    succeeds(host.run("start"))
    assert fake.launches()[0].env["WORK_LOGIN"] == secrets["WORK_LOGIN"]

    assert "loginctl enable-linger" in succeeds(host.run("service", "status"))
    (state / "linger").touch()
    assert "Logging out" not in succeeds(host.run("service", "status"))


def definition(host):
    config = host.root / f"{AWKWARD}.toml"
    config.touch()
    env = {"PATH": f"{host.env['PATH']}:.::/opt/{AWKWARD}", "SSH_AUTH_SOCK": "/run/a\nb"}
    return config, succeeds(host.run("service", "install", "--print", "--config", config, env=env))


def test_the_unit_passes_systemd_analyze(host, manage):
    state = manage("systemd")
    _, unit = definition(host)
    assert not (state / "calls").exists()
    for line in ("OOMPolicy=continue", "Restart=on-failure", "WantedBy=default.target"):
        assert line in unit.splitlines()
    if sys.platform == "linux":
        (path := host.root / "oysterun.service").write_text(unit)
        done = subprocess.run(
            ["systemd-analyze", "--user", "verify", path],
            env=host.env | {"XDG_RUNTIME_DIR": str(state), "SYSTEMD_LOG_LEVEL": "warning"},
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")


def test_the_plist_loads_and_keeps_awkward_paths(host, manage):
    manage("launchd")
    config, text = definition(host)
    plist = plistlib.loads(text.encode())
    assert plist["ProgramArguments"][-3:] == ["serve", "--config", str(config)]
    assert plist["EnvironmentVariables"]["PATH"] == f"{host.env['PATH']}:/opt/{AWKWARD}"
    assert (plist["RunAtLoad"], plist["KeepAlive"]) == (True, {"SuccessfulExit": False})


def test_a_host_that_cannot_start_is_not_reported_as_started(host, manage):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        host.config["listen"] = f"127.0.0.1:{taken.getsockname()[1]}"
        manage("systemd")
        fails_in_one_line(host.run("service", "install"), "did not start", "journalctl")
    done = host.run("service", "status", "--json")
    assert (done.returncode, json.loads(done.stdout)["host"]) == (1, None)


def test_nothing_is_installed_beside_a_running_host_or_without_a_manager(host, manage):
    state = manage("systemd")
    host.start()
    fails_in_one_line(host.run("service", "install"), "already serving")
    (state / "unreachable").touch()
    fails_in_one_line(host.run("service", "install"), "No medium found", "oysterun serve")
    assert not (host.user_home / ".config").exists()
