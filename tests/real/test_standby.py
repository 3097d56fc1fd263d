"""On a spare process, the real agents behave as on a new one."""

import json
import re
import shutil

import pytest

from fixtures import offline
from tests.supervision.spares import on_a_spare, wait_for_spare
from tests.support import error_of, ok


@pytest.fixture
def host(make_host, add_real_agents):
    host = add_real_agents(make_host())
    for settings in host.config["providers"].values():
        del settings["standby"]  # It is on by default.
    return host


def test_a_spare_starts_in_the_right_folder_and_restarts_with_the_context(host, kind):
    host.session(kind).do("stop")
    (elsewhere := host.root / "elsewhere").mkdir()
    wait_for_spare(host)
    session = host.session(kind, cwd=str(elsewhere))
    assert on_a_spare(host, session.started)
    assert (session.started["mode"], session.started["auth_state"]) == ("ask", "authenticated")
    assert str(elsewhere) in session.ask("TRY pwd").text

    session.do("stop")
    wait_for_spare(host)
    assert on_a_spare(host, session.do("restart"))
    assert session.ask("COUNT").text == "count: 1"


def test_settings_broken_under_a_spare_fail_as_on_a_cold_start(host, kind):
    host.session(kind).do("stop")
    wait_for_spare(host)
    settings = {
        "claude": host.user_home / ".claude" / "settings.json",
        "codex": host.root / "codex" / "config.toml",
    }[kind]
    settings.write_text("{ broken")
    assert settings.name in error_of(host.try_start(kind), 502)["provider_message"]


def test_skills_changed_under_a_codex_spare_reach_the_model(host, model_log):
    """Listing skills would speed up the spare's `thread/start`, but Codex would keep that list."""

    def add_skill(folder):
        folder.mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\nname: {folder.name}\ndescription: Do it\n---\n")

    own = host.root / "codex/skills"
    add_skill(own / "planted-old")
    host.session("codex").do("stop")
    wait_for_spare(host)
    shutil.rmtree(own / "planted-old")
    add_skill(own / "planted-new")
    add_skill(host.user_home / ".agents/skills/planted-shared")
    session = host.session("codex")
    assert on_a_spare(host, session.started)
    session.ask("hello")
    assert {*re.findall(r"planted-(\w+)", model_log.read_text())} == {"new", "shared"}


def test_a_login_that_no_watched_file_shows_is_seen_by_the_next_restart(host):
    """On macOS a login goes to the keychain. A key in `.claude.json` is as hard to notice."""
    del host.config["providers"]["claude"]["env"]["ANTHROPIC_API_KEY"]
    session = host.session("claude")
    assert session.started["auth_state"] == "auth_required"
    session.do("stop")
    wait_for_spare(host)
    state = host.user_home / ".claude.json"
    known = json.loads(state.read_text())
    state.write_text(json.dumps(known | {"primaryApiKey": offline.MOCK_KEY}))
    assert session.do("restart")["auth_state"] == "authenticated"
    assert session.ask("hello").status == "completed"
    assert ok(session.get("status"))["auth_state"] == "authenticated"
