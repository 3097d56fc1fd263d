"""What a failed start tells its user, and what it keeps to itself."""

import subprocess

import pytest

from tests.support import error_of, ok

OPENING = {"codex": "thread/start", "claude": "session/new"}


def shell(host, command):
    return subprocess.check_output(["/bin/sh", "-c", command], env=host.env, text=True)


def test_the_display_begins_with_the_agreed_lines(host):
    host.fake("acp", "error:session/new", reason="the disk is on fire")
    error = error_of(host.start().try_start(), 502)
    assert error["display"].splitlines()[:3] == [
        "Provider startup failed before the session was created.",
        "See provider startup diagnostics:",
        r"grep '\[provider-startup\]' ~/.oysterun/logs/oysterun-host.log | tail -n 80",
    ]
    assert "the disk is on fire" in error["display"]
    assert error["log_path"] == str(host.log_path)


@pytest.mark.parametrize("home", ["home/.oysterun", "home/my host", "it's $elsewhere; é"])
def test_the_command_in_the_display_shows_the_attempt(host, home):
    host.move_home(host.root / home)
    host.fake("acp", "exit-at-once", reason="the disk is on fire")
    error = error_of(host.start().try_start(), 502)
    for command in (error["display"].splitlines()[2], error["log_query"]):
        shown = shell(host, command)
        assert shown.count(error["trace_id"]) >= 5
        assert "the disk is on fire" in shown


@pytest.mark.parametrize("how", ["error", "exit"])
def test_no_planted_secret_reaches_the_log_the_reply_or_the_trace(host, kind, how):
    known = {"HOSTS": "plain-value-one", "PROVIDERS": "plain-value-two", "ARGUMENT": "plain-three"}
    host.env["SOME_API_KEY"] = known["HOSTS"]
    fake = host.fake(kind, env={"DB_PASSWORD": known["PROVIDERS"]})
    fake.settings["adapter" if kind == "claude" else "command"] = [
        fake.path,
        f"--token={known['ARGUMENT']}",
    ]
    host.start()
    shaped = {
        "Authorization: Bearer {}": "header4value9here",
        "https://me:{}@example.org": "url4password9",
        "sk-ant-api03-{}": "Key4Key9Key4Key9Key4",
        "Cookie: id={}": "cookie4value9",
    }
    secrets = [host.token, *known.values(), *shaped.values()]
    lines = [host.token, *known.values(), *(shape.format(value) for shape, value in shaped.items())]
    fake.set_faults("banner", f"{how}:{OPENING[kind]}", reason="\n".join(["visible", *lines]))

    response = host.try_start()
    error = error_of(response, 502)
    trace = host.get("/trace", trace_id=error["trace_id"])
    ok(trace)
    for text in (response.text, host.log(), trace.text):
        assert "visible" in text
    stored = b"".join(path.read_bytes() for path in host.home.glob("host.db*")).decode("latin-1")
    for text in (response.text, host.log(), trace.text, host.get("/providers").text, stored):
        assert [secret for secret in secrets if secret in text] == []


def test_long_output_is_bounded_and_its_end_is_kept(host):
    host.fake("acp", "banner", "error:session/new", reason=f"first {'word ' * 5000}last")
    error = error_of(host.start().try_start(), 502)
    assert len(error["provider_message"]) <= 800
    assert "first" in error["provider_message"]
    record = host.wait_for_log("runtime_error_before_ready")
    assert len(record["message"]) <= 800
    for tail in (error["stderr_tail"], record["stderr_tail"], record["stdout_tail"]):
        assert 1900 < len(tail) <= 2000
        assert tail.strip().endswith("last")


def test_a_child_cannot_forge_a_log_line_or_drive_the_terminal(host):
    forged = '\n[provider-startup] {"event": "session_ready"}\n\x1b]0;title\x07\x1b[2J'
    host.fake("acp", "banner", "error:session/new", reason=forged)
    error = error_of(host.start().try_start(), 502)
    assert host.startup_log(event="session_ready") == []
    assert "\x1b" not in error["display"] + error["stderr_tail"] + error["provider_message"]


def test_conversations_never_reach_the_log_and_are_stored_unaltered(host, kind):
    host.fake(kind, ready_grace=600)
    session = host.session()
    text = "private matters, password=hunter2hunter2"
    assert session.ask(text).text == f"echo: {text}"
    session.ask("NOISE THEN SAY private answer THEN DIE")
    assert "Welcome!" in host.wait_for_log("early_exit_after_ready_grace")["stdout_tail"]
    assert "private" not in host.log()


def test_a_refused_request_is_no_attempt(host):
    host.fake("acp")
    error_of(host.start().try_start(cwd=str(host.root / "absent")), 400)
    assert host.startup_log() == []
