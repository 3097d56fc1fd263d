import signal
import subprocess
import sys

import pytest

from tests.doctor.kit import TURNS, WITH_TURNS, WITHOUT_TURNS, run_kit
from tests.support import PATIENCE, ROOT, wait_until


def test_the_agent_written_with_the_sdk_passes(host):
    command = [sys.executable, ROOT / "fixtures" / "sdk_agent.py", host.root / "state"]
    host.add("sdk", {"kind": "acp", "command": command, "preflight_timeout": 60})
    assert run_kit(host, "sdk", *TURNS) == dict.fromkeys(WITH_TURNS, "pass")


def test_without_turns_no_prompt_is_sent(host, kind):
    fake = host.fake(kind)
    assert run_kit(host, kind) == dict.fromkeys(WITHOUT_TURNS, "pass")
    assert fake.prompts() == []


@pytest.mark.parametrize(
    ("protocol", "fault", "check"),
    [
        ("acp", "exit-at-once", "handshake"),
        ("acp", "version-2", "handshake"),
        ("codex", "garbage:initialize", "handshake"),
        ("acp", "banner", "clean_stdout"),
        ("acp", "needs-login", "session"),
        ("codex", "exit:thread/start", "session"),
        ("acp", "set-model error:session/set_model", "model"),
        ("acp", "garbage:conformance/unknown", "unknown_method"),
        ("acp", "hang:conformance/unknown", "unknown_method"),
        ("codex", "kill:conformance/unknown", "unknown_method"),
        ("acp", "error:session/load", "resume"),
        ("acp", "stubborn@1", "exit_on_closed_stdin"),
        ("acp", "descendants@1", "nothing_left_running"),
        ("acp", "error:session/prompt", "prompt"),
        ("acp", "hang:session/cancel", "cancel"),
    ],
)
def test_a_broken_agent_fails_the_right_check_and_no_other(host, protocol, fault, check):
    patience = {"preflight_timeout": 0.2} if fault == "hang:conformance/unknown" else {}
    fake = host.fake(protocol, *fault.split(), **patience)
    statuses = run_kit(host, protocol, *(TURNS if check in ("prompt", "cancel") else ()))
    assert {name: s for name, s in statuses.items() if s != "pass"} == {check: "fail"}
    assert not fake.alive()


@pytest.mark.parametrize(
    ("sed_script", "check"),
    [("/agent_message_chunk/d", "streaming"), ('s/Value":"other/Value":"fake/', "model")],
)
def test_an_agent_that_hides_its_answer_or_keeps_its_model_fails(host, sed_script, check):
    fake = host.fake("acp")
    fake.settings["command"] = ["/bin/sh", "-c", f"{fake.path} | sed -u '{sed_script}'"]
    statuses = run_kit(host, "acp", *TURNS)
    assert [name for name, status in statuses.items() if status == "fail"] == [check]


def test_a_conversation_that_is_lost_after_a_turn_fails_resume(host):
    fake = host.fake("acp")
    forget = f"rm -rf {fake.state}/conversations; exec {fake.path}"
    fake.settings["command"] = ["/bin/sh", "-c", forget]
    assert run_kit(host, "acp", *TURNS) == dict.fromkeys(WITH_TURNS, "pass") | {"resume": "fail"}


def test_an_agent_that_does_not_claim_to_resume_gets_a_warning(host):
    host.fake("acp", "no-load", "no-modes")
    assert run_kit(host, "acp") == dict.fromkeys(WITHOUT_TURNS, "pass") | {"resume": "warn"}


def test_a_turn_that_is_still_retrying_at_the_deadline_fails_with_the_reason(host):
    fake = host.fake("claude", ready_timeout=3)
    rewrite = 's/Without using any tool[^"]*/RETRY 401 1 THEN WAIT/'
    fake.settings["adapter"] = ["/bin/sh", "-c", f"sed -u '{rewrite}' | {fake.path}"]
    host.write_config()
    assert "HTTP 401" in host.run("conformance", "claude", "--turns").stdout


def test_a_missing_command_is_a_report_and_an_unknown_provider_an_error(host):
    assert run_kit(host, "codex") == {"command": "fail"}
    done = host.run("conformance", "nobody")
    assert (done.returncode, done.stdout) == (1, "")
    assert "claude, codex" in done.stderr


def test_ctrl_c_leaves_no_process_and_no_folder(host):
    fake = host.fake("acp", "hang:session/new")
    host.write_config()
    with host.popen("conformance", "acp", stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: fake.received("session/new"), "the session")
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE)[1].strip() == "Aborted!"
    assert not fake.alive()
    assert not [*(host.root / "tmp").iterdir()]
