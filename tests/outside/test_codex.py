"""Parts of Codex's protocol and set-up that the mock model does not bring out."""

import json

import msgspec
import pytest

from providers.codex.failures import turn_error
from providers.codex.items import Item
from tests.support import error_of


def test_a_change_that_moves_a_file_names_where_it_goes():
    change = {"path": "/a", "kind": {"type": "update", "move_path": "/b"}, "diff": ""}
    tool = msgspec.convert({"type": "fileChange", "changes": [change]}, Item).as_tool(False)
    assert tool.title == "Edit /a → /b"


def test_an_approval_says_where_a_command_runs_and_when_it_is_only_input(host):
    host.fake("codex")
    session, seq = host.session(), 0
    for params, title in [
        ({"cwd": str(host.folder)}, "ls"),
        ({"cwd": "/elsewhere"}, "In /elsewhere: ls"),
        ({"kind": "writeStdin"}, "Type into a running command: ls"),
    ]:
        request = json.dumps({"command": "ls", **params})
        session.send(f"REQUEST item/commandExecution/requestApproval {request}")
        approval = session.wait_for("approval", after=seq)
        assert approval["title"] == title
        session.do("approve", approval_id=approval["approval_id"], decision="deny")
        seq = approval["seq"]


@pytest.mark.parametrize("info", ["flexUnavailable", "policyCapacityUnavailable"])
def test_a_lack_of_capacity_is_worth_retrying(info):
    assert turn_error({"message": "No.", "codexErrorInfo": info}).code == "provider_unavailable"


def test_a_second_accounts_home_is_made_by_its_login(host, packages):
    host.add("work", {"kind": "codex", "home": "~/.codex-work", "preflight_timeout": 60})
    host.start(packages_dir=packages)
    assert "that path does not exist" in error_of(host.try_start(), 502)["display"]
    assert "Not logged in" in host.run("login", "work", "--", "status").stderr
    assert (host.user_home / ".codex-work").stat().st_mode & 0o777 == 0o700
    assert host.session().started["auth_state"] == "auth_required"
