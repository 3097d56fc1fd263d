"""`oysterun install`, with a stand-in for npm that goes wrong in chosen ways."""

import subprocess

import pytest

from tests.support import error_of, wait_until

PLATFORM = "node_modules/@anthropic-ai/claude-agent-sdk-any"
ADAPTER = "node_modules/@agentclientprotocol/claude-agent-acp/dist"
SCRIPT = f"mkdir -p {ADAPTER}; echo '#!/bin/sh' > {ADAPTER}/index.js; chmod +x {ADAPTER}/index.js"
BINARY = f"mkdir -p {PLATFORM}; echo '#!/bin/sh' > {PLATFORM}/claude; chmod +x {PLATFORM}/claude"


@pytest.fixture
def host(host):
    host.packages = host.config["packages_dir"] = host.root / "my packages"
    host.write_config()
    return host


def fake_npm(host, *steps):
    """Gives the file in which it notes each call."""
    npm, calls = host.root / "bin" / "npm", host.root / "calls"
    npm.write_text("\n".join(["#!/bin/sh", f'echo "$@" >> {calls}', *steps, ""]))
    npm.chmod(0o755)
    return calls


def installed(host):
    return [path for path in host.packages.iterdir() if path.is_dir()]


def test_two_installs_at_once_download_one_pinned_package_which_appears_whole(host):
    calls = fake_npm(host, SCRIPT, f"until [ -e {host.root}/go ]; do sleep 0.05; done", BINARY)
    installs = [host.popen("install", "claude", stdout=subprocess.DEVNULL) for _ in range(2)]
    wait_until(calls.exists)
    half_done = list(host.packages.glob("claude-*"))
    (host.root / "go").touch()
    assert [install.wait() for install in installs] == [0, 0]
    assert half_done == []
    assert "already installed" in host.run("install", "claude").stdout
    (call,) = calls.read_text().splitlines()
    assert call.rpartition("claude-agent-acp@")[2].replace(".", "").isdecimal()
    assert len(installed(host)) == 1


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([SCRIPT], "native binary"),
        ([SCRIPT, BINARY, "printf 'no route' >&2; exit 1"], "no route\nIt needs its registry"),
    ],
    ids=["no binary", "npm fails"],
)
def test_a_failed_install_says_why_and_leaves_nothing(host, steps, reason):
    fake_npm(host, *steps)
    result = host.run("install", "claude")
    assert result.returncode == 1
    assert reason in result.stderr
    assert "Traceback" not in result.stderr
    assert installed(host) == []


def test_without_npm_it_says_what_to_install(host):
    result = host.run("install", env={"PATH": str(host.root / "bin")})
    assert result.returncode == 1
    assert "Node 26" in result.stderr


def test_a_package_that_lost_its_binary_fails_a_start_and_is_mended_by_install(host):
    fake_npm(host, SCRIPT, BINARY)
    host.run("install", "claude").check_returncode()
    binary = installed(host)[0] / PLATFORM / "claude"
    binary.unlink()
    error = error_of(host.start().try_start("claude"), 502)
    assert error["code"] == error["stage"] == "claude_acp_package_readiness"
    assert "native binary" in error["message"]
    host.run("install", "claude").check_returncode()
    assert binary.exists()
