"""What runs in the terminal, and in what surroundings."""

import json
import shlex
import sys

import pytest

from tests.support import wait_until
from tests.support.processes import is_alive


def test_it_is_a_terminal_of_the_size_asked_for(shared, attach):
    screen = attach(shared, cols=133, rows=41)
    assert screen.run("stty size </dev/tty") == "41 133"
    screen.send(type="resize", cols=150, rows=20)
    assert screen.run("stty size </dev/tty") == "20 150"


def test_colours_and_any_text_arrive_unchanged(screen):
    assert screen.run(r"printf '\033[31m%s\n' 牡蠣🦪") == "\x1b[31m牡蠣🦪"


def test_ctrl_c_ends_the_command_and_not_the_shell(screen):
    screen.type("sh -c 'echo be''gun; exec sleep 600'\n")
    screen.expect("begun")
    screen.type("\x03")
    screen.expect(r"[$#] $")
    assert screen.run("true") == ""


def test_a_closed_pipe_ends_its_writer_quietly(screen):
    assert screen.run("yes | head -1") == "y"


def test_it_has_the_environment_of_a_session_and_no_marker(shared, screen):
    shared.session("acp")
    program = "import json, os; print(json.dumps(dict(os.environ)))"
    environment = json.loads(screen.run(shlex.join([sys.executable, "-c", program])))
    assert (environment["MINE"], environment["TERM"]) == ("kept", "xterm-256color")
    assert [name for name in environment if "OYSTERUN" in name] == ["OYSTERUN_HOME"]
    assert shared.token not in str(environment)
    assert screen.run("pwd") == str(shared.user_home)


def test_oysterun_restarts_a_session_from_the_terminal(shared, screen):
    session = shared.session("claude")
    launches = len(shared.claude.launches())
    assert screen.run(f"PYTHONPATH= oysterun restart {session.id}; echo $?").endswith("\n0")
    assert len(shared.claude.launches()) == launches + 1


def test_oysterun_uses_the_config_file_of_the_host(host, attach):
    host.fake("claude", name="work")
    host.write_config()
    config = (host.home / "config.toml").rename(host.root / "it's here.toml")
    host.config = None
    screen = attach(host.start("--config", config))
    assert "fake claude: auth login" in screen.run("oysterun login work")


def test_a_login_runs_first_with_its_providers_environment(shared, attach):
    screen = attach(shared, login="claude")
    screen.expect("fake claude: auth login")
    assert shared.claude.cli.launches()[-1].env["ONLY_CLAUDE"] == "yes"
    assert screen.run("echo ${ONLY_CLAUDE-unset}") == "unset"


def test_ctrl_c_during_a_login_leaves_the_shell(host, attach):
    host.fake("claude").cli.path.write_text("#!/bin/sh\necho waiting; exec sleep 600\n")
    screen = attach(host.start(), login="claude")
    screen.expect("waiting")
    screen.type("\x03")
    screen.expect(r"[$#] $")
    assert screen.run("echo here") == "here"


@pytest.mark.parametrize("provider", ["nobody", "codex"])
def test_a_login_that_does_not_exist_is_refused(shared, attach, provider):
    screen = attach(shared, login=provider)
    assert provider in screen.first["error"]["message"]
    assert screen.close_code() > 4000


@pytest.mark.parametrize(("ending", "code"), [("exit 7", 7), ("kill -9 $$", 137)])
def test_the_exit_follows_the_last_output_although_a_job_remains(screen, ending, code):
    screen.type(f"(sleep 5 &); seq 5000; {ending}\n")
    assert screen.message() == {"type": "exit", "code": code}
    assert b"\n4999\r\n5000\r\n" in screen.output
    assert screen.close_code() == 1000


def test_a_missing_shell_is_named(host, attach):
    host.env["SHELL"] = "/no/such/shell"
    screen = attach(host.start())
    screen.expect("/no/such/shell cannot be run")
    assert screen.message() == {"type": "exit", "code": 1}


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_the_hosts_end_hangs_up_and_spares_what_has_left_the_terminal(host, attach, end):
    host.fake("acp")
    host.env["SHELL"] = "/bin/bash"
    host.command = ["nohup", *host.command]
    host.session()  # So that the watchdog runs.
    screen = attach(host)
    shell = int(screen.run("echo $$"))
    job = int(screen.run("sleep 600 & echo $!").split()[-1])
    gate = host.root / "gate"
    waiter = f"while [ ! -e {gate} ]; do sleep 0.1; done; rm {gate}"
    program = f"import subprocess as s; s.Popen({waiter!r}, shell=True, start_new_session=True)"
    screen.run(shlex.join([sys.executable, "-c", program]))
    getattr(host, end)()
    wait_until(lambda: not is_alive(shell) and not is_alive(job), "the hang-up")
    gate.touch()
    wait_until(lambda: not gate.exists(), "the process that left the terminal")
