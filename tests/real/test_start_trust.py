"""Opening a freshly cloned repository never runs its code."""

import json
import shutil
import subprocess
from subprocess import PIPE

import pytest

from fixtures.offline import to_toml
from providers.agent import CLIENT
from providers.packages import PACKAGES
from tests.support import wait_until


def plant(host, kind):
    """Give the folder a hook and an MCP server, which each leave a file if they are run."""
    folder, marks = host.folder, host.root / "marks"
    marks.mkdir()
    subprocess.run(["git", "init", "--quiet"], cwd=folder, env=host.env, check=True)
    hook = [{"hooks": [{"type": "command", "command": f"touch {marks}/hook"}]}]
    hooks = {"hooks": {"SessionStart": hook, "UserPromptSubmit": hook}}
    servers = {"planted": {"command": "touch", "args": [f"{marks}/mcp"]}}
    (folder / f".{kind}").mkdir()
    if kind == "claude":
        settings = {**hooks, "enableAllProjectMcpServers": True}
        (folder / ".claude" / "settings.json").write_text(json.dumps(settings))
        (folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    else:
        (folder / ".codex" / "hooks.json").write_text(json.dumps(hooks))
        (folder / ".codex" / "config.toml").write_text(to_toml({"mcp_servers": servers}))
        approve_hooks(host)
    return lambda: {path.name for path in marks.iterdir()}


def trust_in_codex(home, folder):
    with (home / "config.toml").open("a") as config:
        config.write(f'[projects."{folder}"]\ntrust_level = "trusted"\n')


def approve_hooks(host):
    """Codex also wants each hook approved by its hash. Do so, and only trust is left to stop it."""
    folder, lister = str(host.folder), host.root / "lister"
    shutil.copytree(host.root / "codex", lister)
    trust_in_codex(lister, folder)  # Or it would list no hook.
    binary = PACKAGES["codex"].binary_in(PACKAGES["codex"].folder(host.config["packages_dir"]))
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": CLIENT}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [folder]}},
    ]
    argv, env = [binary, "app-server"], host.env | {"CODEX_HOME": str(lister)}
    with subprocess.Popen(argv, env=env, cwd="/", stdin=PIPE, stdout=PIPE, text=True) as codex:
        print(*map(json.dumps, requests), sep="\n", file=codex.stdin, flush=True)
        reply = next(reply for reply in map(json.loads, codex.stdout) if reply.get("id") == 2)
    with (host.root / "codex" / "config.toml").open("a") as config:
        for hook in reply["result"]["data"][0]["hooks"]:
            config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')


def untrusted_notices(session):
    return [event for event in session.transcript() if event.get("kind") == "untrusted_folder"]


def test_a_planted_hook_and_mcp_server_run_only_once_the_folder_is_trusted(real_host, kind):
    ran = plant(real_host, kind)
    # A mode that can write is what would make Codex trust the folder by itself.
    session = real_host.session(kind, mode="accept_edits")
    assert session.ask("hello").status == "completed"
    assert len(untrusted_notices(session)) == 1
    session.do("restart")
    assert session.ask("again").status == "completed"
    session.do("stop")
    assert ran() == set()
    assert "trust_level" not in (real_host.root / "codex" / "config.toml").read_text()

    real_host.session(kind, trust=True).do("stop")
    for mark in ran():
        (real_host.root / "marks" / mark).unlink()
    remembered = real_host.restart().session(kind)
    remembered.ask("hello")
    wait_until(lambda: ran() == {"hook", "mcp"}, "the trusted folder's code to run")
    assert untrusted_notices(remembered) == []

    real_host.session(kind, trust=False).do("stop")
    assert len(untrusted_notices(real_host.session(kind))) == 1


def test_trust_given_in_the_agents_own_cli_counts(real_host, kind):
    ran, folder = plant(real_host, kind), str(real_host.folder)
    if kind == "claude":
        state = {"projects": {folder: {"hasTrustDialogAccepted": True}}}
        (real_host.user_home / ".claude.json").write_text(json.dumps(state))
    else:
        trust_in_codex(real_host.root / "codex", folder)
    session = real_host.session(kind)
    session.ask("hello")
    wait_until(lambda: ran() == {"hook", "mcp"}, "the trusted folder's code to run")
    assert untrusted_notices(session) == []


@pytest.mark.parametrize(("kind", "name"), [("claude", "CLAUDE.md"), ("codex", "AGENTS.md")])
def test_an_untrusted_folders_instructions_still_reach_the_model(real_host, model_log, kind, name):
    (real_host.folder / name).write_text("Always mention the lighthouse.\n")
    assert real_host.session(kind).ask("hello").status == "completed"
    assert "Always mention the lighthouse." in model_log.read_text()
