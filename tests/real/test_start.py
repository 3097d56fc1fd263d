"""The real Codex and Claude, talking to the mock model."""

import json
import re
import subprocess
import sys
from pathlib import Path

from fixtures import offline
from tests.support import PATIENCE, ROOT, error_of, wait_until
from tests.support.processes import processes_under


def test_it_starts_answers_stops_and_restarts_with_its_context(real_host, kind):
    session = real_host.session(kind)
    started = session.started
    assert (started["provider_ready"], started["history_written"]) == (True, True)
    assert (started["mode"], started["auth_state"]) == ("ask", "authenticated")
    assert session.ask("héllo 世界").text == "echo: héllo 世界"

    assert session.do("stop")["state"] == "stopped"
    assert real_host.agent_processes() == []
    session.do("resume")
    assert session.ask("COUNT").text == "count: 1"

    before = set(real_host.agent_processes())
    assert session.do("restart")["room"] == started["room"]
    assert not before & set(real_host.agent_processes())
    assert session.ask("COUNT").text == "count: 2"
    texts = [event["text"] for event in session.transcript() if event["type"] == "text"]
    assert "".join(texts) == "echo: héllo 世界count: 1count: 2"
    assert real_host.startup_log(success=False) == []
    assert offline.MOCK_KEY not in real_host.log()


def test_a_session_that_never_had_a_message_restarts_with_its_model(real_host, kind):
    model = {"claude": "haiku", "codex": "other-model"}[kind]
    session = real_host.session(kind, model=model)
    assert session.do("restart")["state"] == "idle"
    assert session.ask("COUNT").text == "count: 0"
    assert model in session.ask("MODEL").text


def test_logged_out_claude_starts_and_its_first_message_says_to_log_in(real_host):
    del real_host.config["providers"]["claude"]["env"]["ANTHROPIC_API_KEY"]
    session = real_host.session("claude")
    assert session.started["auth_state"] == "auth_required"
    assert real_host.wait_for_log("preflight_pass")["auth_state"] == "auth_required"

    turn = session.ask("hello")
    assert (turn.status, turn.error["code"]) == ("failed", "provider_authentication_failed")
    assert "oysterun login claude" in turn.error["hint"]
    assert "restart" in turn.error["hint"]
    assert turn.text == ""

    login = {"env": {"ANTHROPIC_API_KEY": offline.MOCK_KEY}}
    (real_host.user_home / ".claude" / "settings.json").write_text(json.dumps(login))
    assert session.do("restart")["auth_state"] == "authenticated"
    assert session.ask("hello").status == "completed"


def test_the_agents_own_broken_settings_are_named(real_host, kind):
    settings, stage = {
        "claude": (real_host.user_home / ".claude" / "settings.json", "session/new"),
        "codex": (real_host.root / "codex" / "config.toml", "thread/start"),
    }[kind]
    settings.parent.mkdir(exist_ok=True)
    settings.write_text("{ broken")
    error = error_of(real_host.start().try_start(kind), 502)
    assert (error["code"], error["stage"]) == ("provider_request_rejected", stage)
    assert settings.name in error["provider_message"]
    assert (real_host.history(), real_host.agent_processes()) == ([], [])


def test_a_missing_codex_home_is_reported_in_codexs_words(real_host):
    real_host.config["providers"]["codex"]["home"] = real_host.root / "absent"
    error = error_of(real_host.start().try_start("codex"), 502)
    assert (error["code"], error["exit_code"]) == ("provider_exited", 1)
    assert error["stage"] == "codex_app_server_initialize"
    assert "does not exist" in error["stderr_tail"]


def test_claude_cannot_read_the_hosts_token_even_with_full_access(real_host):
    real_host.move_home(real_host.root / "home[1]")  # Claude reads a rule's path as a pattern.
    real_host.config["providers"]["claude"]["env"]["IS_SANDBOX"] = "1"  # Or root is refused.
    session = real_host.session("claude", mode="full_access")
    (real_host.user_home / "other").write_text("readable")
    assert session.ask(f"TRY cat {real_host.user_home}/other").text == "done: readable"
    assert session.ask(f"TRY cat '{real_host.home}/token'").text.startswith("done: ")
    assert real_host.token not in json.dumps(session.transcript())


def test_the_demo_serves_both_agents_and_leaves_nothing(host, packages):
    printed = host.root / "printed"
    argv = [sys.executable, "-m", "fixtures.demo", "--no-open"]
    environment = host.env | {"TEST_PACKAGES_DIR": str(packages)}
    with (
        printed.open("w") as output,
        subprocess.Popen(argv, cwd=ROOT, env=environment, stdout=output) as demo,
    ):
        try:
            wait_until(lambda: "Ctrl-C" in printed.read_text() or demo.poll() is not None)
            guide = re.findall(
                r"^  (export .*|oysterun (?:start|send) .*)", printed.read_text(), re.M
            )
            assert len(guide) == 3
            home = Path(re.search(r"OYSTERUN_HOME=(\S+)", guide[0])[1])
            for provider in ("codex", "claude"):
                script = re.sub(r"(?<= )(codex|demo)\b", provider, "\n".join(guide))
                # Where the package is not installed, there is no `oysterun` beside Python.
                command = f'oysterun() {{ "{sys.executable}" -m host "$@"; }}\n{script}'
                answer = subprocess.check_output(
                    ["sh", "-e", "-c", command], env=host.env, stdin=subprocess.DEVNULL, text=True
                )
                assert "17 18 19" in answer
        finally:
            demo.terminate()
        assert demo.wait(PATIENCE) == 0
    assert not home.exists()
    assert processes_under(home.parents[1]) == []
