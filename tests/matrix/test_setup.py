"""`matrix login`, and what is said about a wrong `[matrix]` table."""

import msgspec
import pytest

from host.home import Home, write_private
from host.matrix.checks import check_settings
from host.matrix.settings import MatrixSettings
from tests.matrix.hosts import connect
from tests.matrix.synapse import PASSWORD
from tests.support import error_of

GOOD = MatrixSettings("https://matrix.example.org", "@host:example.org", ["@me:example.org"])


@pytest.mark.usefixtures("logins")
def test_login_stores_a_private_token_with_which_the_host_runs(host, synapse, owner):
    host.fake("acp")
    host.write_config()
    account, token = synapse.user("host"), host.home / "matrix-token"

    wrong = host.run("matrix", "login", input=f"{synapse.url}\n{account.id}\nwrong\n")
    assert (wrong.returncode, token.exists()) == (1, False)
    assert "M_FORBIDDEN" in wrong.stderr
    assert "Check the user and password" in wrong.stderr

    answers = f"{synapse.url}\n{account.id}\n{PASSWORD}\n"
    own = host.run("matrix", "login", "--owner", account.id, input=answers)
    assert (own.returncode, token.exists()) == (1, False)
    assert len(account.http.get("/devices").json()["devices"]) == 1

    done = host.run("matrix", "login", "--owner", owner.id, input=answers)
    assert done.returncode == 0, done.stderr
    assert "not end-to-end encrypted" in done.stderr
    assert token.stat().st_mode & 0o777 == 0o600
    for secret in (PASSWORD, token.read_text().strip()):
        assert secret not in done.stdout + done.stderr

    again = host.run("matrix", "login", "--owner", owner.id, input=answers)
    assert again.returncode == 0, again.stderr

    host.config = None
    assert host.session().started["room"]["id"] in owner.invitations()


def test_a_token_of_another_user_is_named_and_makes_no_room(host, synapse, owner):
    host.fake("acp")
    connect(host, synapse, owner, account=owner.user, user_id="@host:localhost")
    host.start()
    error = error_of(host.try_start(), 424)
    assert f"belongs to {owner.id}" in error["message"]
    assert not owner.user.rooms()


def test_serve_refuses_a_table_with_which_it_cannot_work(host):
    host.config["matrix"] = msgspec.to_builtins(GOOD) | {"owners": []}
    host.write_config()
    for env, words in (({}, "oysterun matrix login"), ({GOOD.access_token_env: "a"}, "owners")):
        refused = host.run("serve", env=env)
        assert refused.returncode == 1
        assert words in refused.stderr
        assert "Traceback" not in refused.stderr


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"homeserver": "matrix.example.org"}, "matrix.homeserver: expected a URL"),
        ({"homeserver": "https://example.org:port"}, "matrix.homeserver: expected a URL"),
        ({"homeserver": "http://matrix.example.org"}, "in clear"),
        ({"user_id": "host"}, "matrix.user_id"),
        ({"owners": ["me@example.org"]}, "matrix.owners"),
        ({"owners": [GOOD.user_id]}, "its own owner"),
        ({"folders": ["code"]}, "must be absolute"),
        ({"folders": ["/no/such/folder"]}, "is not a folder"),
        ({"access_token_file": "missing"}, "oysterun matrix login"),
    ],
)
def test_each_problem_with_the_table_is_named(tmp_path, change, words):
    home, environment = Home(tmp_path), {GOOD.access_token_env: "made-up"}
    assert check_settings(GOOD, home, environment) == []
    (problem,) = check_settings(msgspec.structs.replace(GOOD, **change), home, environment)
    assert words in problem


def test_a_token_file_must_be_private_and_hold_one_token(tmp_path):
    home, file = Home(tmp_path), tmp_path / "matrix-token"
    write_private(file, "\ufeffmade-up\r\n")
    assert check_settings(GOOD, home, {}) == []
    file.chmod(0o644)
    assert "chmod 600" in check_settings(GOOD, home, {})[0]
    file.write_text("two\nlines")
    assert "does not hold an access token" in check_settings(GOOD, home, {})[0]
