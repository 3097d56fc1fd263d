"""Conversations made by the agents' own CLIs, continued as sessions."""

import subprocess

import pytest

from providers.packages import PACKAGES
from tests.cli.checks import fails_in_one_line, json_of, succeeds
from tests.support import PATIENCE

BEGIN = {"codex": ["exec", "--skip-git-repo-check"], "claude": ["-p"]}


def run_own_cli(host, packages, provider, *arguments):
    package, settings = PACKAGES[provider], host.config["providers"][provider]
    home = {"CODEX_HOME": settings["home"]} if provider == "codex" else {}
    return succeeds(
        subprocess.run(
            [package.binary_in(package.folder(packages)), *BEGIN[provider], *arguments],
            env=host.env | settings["env"] | home,
            cwd=host.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
    )


@pytest.mark.parametrize("provider", BEGIN)
def test_import_continues_a_copy_with_its_history_and_context(real_host, packages, provider):
    host = real_host.start()
    assert "echo: begun elsewhere" in run_own_cli(host, packages, provider, "begun elsewhere")

    [listed] = json_of(host.run("import", "--json"))["conversations"]
    assert (listed["provider"], listed["cwd"]) == (provider, str(host.folder))
    original = listed["conversation_id"]
    session_id = succeeds(host.run("import", original[:13], "-p", provider)).strip()

    history = succeeds(host.run("export", session_id))
    assert f"## You\n\nbegun elsewhere\n\n## {provider}\n\necho: begun elsewhere" in history
    assert succeeds(host.run("send", session_id, "COUNT")) == "count: 1\n"
    assert host.history()[0]["provider_session_id"] != original
    rows = succeeds(host.run("import", "-p", provider)).splitlines()
    assert [row.split("\t")[0] for row in rows] == [original]  # Not the session's own copy.

    resume = "resume" if provider == "codex" else "--resume"
    assert "count: 1" in run_own_cli(host, packages, provider, resume, original, "COUNT")


def test_an_unknown_conversation_points_to_the_list(host):
    host.fake("codex")
    fails_in_one_line(host.start().run("import", "nothing", "-p", "codex"), "oysterun import")
