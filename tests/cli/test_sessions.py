import json
import signal
import subprocess

from tests.cli.checks import fails_in_one_line, json_of, succeeds
from tests.support import PATIENCE, Session, wait_until


def test_start_prints_the_id_and_passes_every_field(live):
    options = "-p claude -m other-model --effort high --mode plan -n shop --agent-id a1 --trust"
    done = live.run("start", *options.split(), "--request-id", "once")
    session = Session(live, {"session_id": succeeds(done).strip()}).status()
    asked = {"provider": "claude", "model": "other-model", "effort": "high", "mode": "plan"}
    asked |= {"name": "shop", "agent_id": "a1", "cwd": str(live.folder)}
    assert asked.items() <= session.items()
    assert [done.stderr.count(f"✓ {stage} ") for stage in ("session/new", "history")] == [1, 1]
    again = json_of(live.run("start", *options.split(), "--request-id", "once", "--json"))
    assert again["session_id"] == session["session_id"]


def test_stages_show_as_they_pass_and_ctrl_c_leaves_nothing(host):
    fake = host.fake("acp", "hang:session/new")
    host.start()
    with host.popen("start", stderr=subprocess.PIPE, text=True) as start:
        assert any("✓ initialize" in line for line in start.stderr)
        start.send_signal(signal.SIGINT)
        assert start.wait(PATIENCE) == 1
    wait_until(lambda: not fake.alive(), "the agent to end")
    assert host.history() == []


def test_a_failed_start_prints_the_session_setup_error(host):
    host.fake("acp", "error:session/new", reason="The licence has lapsed")
    host.start()
    done = host.run("start")
    assert (done.returncode, done.stdout) == (1, "")
    assert (
        "\nProvider startup failed before the session was created.\n"
        "See provider startup diagnostics:\n"
        "grep '\\[provider-startup\\]' ~/.oysterun/logs/oysterun-host.log | tail -n 80\n"
    ) in f"\n{done.stderr}"
    for fact in ("Stage: session/new", "The licence has lapsed", "oysterun debug "):
        assert fact in done.stderr
    assert json.loads(host.run("start", "--json").stdout)["error"]["stage"] == "session/new"
    fails_in_one_line(host.run("start", "--name", ""), "Error: name: It is empty.")
    fails_in_one_line(host.run("start", "missing"), str(host.folder / "missing"))


def test_logged_out_start_login_and_restart_all(host):
    fake = host.fake("claude", "logged-out", env={"ACCOUNT": "work"})
    broken = host.fake("acp")
    host.start()
    assert "oysterun login claude" in host.run("start").stderr
    stopped, doomed = host.session(), host.session("acp")
    stopped.do("stop")

    assert "--console" in succeeds(host.run("login", "claude", "--console"))
    assert fake.cli.launches()[-1].env["ACCOUNT"] == "work"
    fails_in_one_line(host.run("login", "nobody"), "no provider", "claude")

    fake.set_faults()
    fake.cli.set_faults()
    broken.set_faults("exit-at-once")
    done = host.run("restart", "--all", "--json")
    assert done.returncode == 1
    results = {result["session_id"]: result for result in json.loads(done.stdout)["sessions"]}
    assert results.pop(doomed.id)["error"]["code"] == "provider_exited"
    assert [result["auth_state"] for result in results.values()] == ["authenticated"]
    assert stopped.status()["state"] == "stopped"


def test_restart_keeps_the_context(live, session):
    session.ask("hello")
    succeeds(live.run("restart", session.name))
    assert session.ask("COUNT").text == "count: 1"


def test_restart_fresh_goes_on_without_a_lost_context(host):
    fake = host.fake("codex")
    session = host.session()
    session.ask("hello")
    session.do("stop")
    (fake.state / "conversations" / f"{session.status()['provider_session_id']}.json").unlink()
    refused = host.run("restart", session.id)
    assert refused.returncode == 1
    assert "--fresh" in refused.stderr
    succeeds(host.run("restart", "--fresh", session.id))
    assert session.ask("COUNT").text == "count: 0"


def test_ls_in_a_pipe_is_one_row_a_session_and_stop_keeps_it(live, session):
    succeeds(live.run("stop", session.name))
    [row] = succeeds(live.run("ls", "--limit", "1")).splitlines()
    assert row.split("\t")[:5] == [session.id, session.name, "stopped", "codex", str(live.folder)]
    assert json_of(live.run("ls", "--json"))["sessions"][0] == session.status()
    assert session.id not in succeeds(live.run("ls", "--running"))


def test_set_changes_choices_and_status_shows_them(live, session):
    succeeds(live.run("set", session.id, "-m", "other-model", "--effort", "low", "--mode", "plan"))
    succeeds(live.run("set", session.id, "--name", "renamed"))
    assert session.ask("MODEL").text == "model: other-model"
    shown = succeeds(live.run("status", "renamed"))
    for line in ("Model     other-model (offered: fake-model", "Effort    low", "Mode      plan"):
        assert line in shown


def test_search_crosses_deltas_and_scripts_until_rm(live, session):
    session.ask("PACED 1 100 THEN FLOOD 3 zq THEN SAY ok")
    session.ask("昨日の議事録を要約して 数据库迁移")
    for words in ("zqzqzq", "議事録", "迁移"):
        [row] = succeeds(live.run("search", words)).splitlines()
        assert row.startswith(session.id)
        assert words in row
    succeeds(live.run("rm", session.name))
    assert session.get("status").status_code == 404
    assert json_of(live.run("search", "議事録", "--json"))["sessions"] == []


def test_rm_asks_at_a_terminal(live, session, terminal):
    screen = terminal(live, "rm", session.name)
    screen.answer("for good?", "")
    assert screen.wait() == 1
    assert session.status()["state"] == "idle"


def test_export_writes_every_event_or_readable_markdown(live, session):
    session.ask("TRY echo '```'")
    session.ask("TOOLS 600 THEN STREAM 3")  # More than one page.
    lines = succeeds(live.run("export", session.name, "--format", "jsonl")).splitlines()
    assert [*map(json.loads, lines)] == session.transcript()

    succeeds(live.run("export", session.name, "-o", "out.md"))
    text = (live.folder / "out.md").read_text()
    assert text.startswith(f"# {session.name}\n")
    assert "## You\n\nTRY echo '```'\n\n## codex\n\n````text\n✓ " in text
    assert text.count("✓ ") == 601
    assert text.endswith("\n\n0 1 2 \n")
    fails_in_one_line(live.run("export", session.name, "-o", "no/folder.md"), "no/folder.md")


def test_providers_lists_each_with_its_state(live, session):
    rows = [row.split("\t") for row in succeeds(live.run("providers")).splitlines()]
    assert ["codex", "codex", "authenticated", "fake-model, other-model"] in rows


def test_a_choice_that_is_not_offered_is_refused_with_those_that_are(live, session):
    fails_in_one_line(live.run("set", session.id, "--effort", "huge"), "`huge`", "high")


def test_import_with_no_agent_does_not_claim_that_there_is_nothing(host):
    fails_in_one_line(host.start().run("import"), "oysterun doctor")
