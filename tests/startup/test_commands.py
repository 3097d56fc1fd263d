"""Finding the agent's program, and the environment that it gets."""

import pytest

from tests.startup.checks import FAILED_PREFLIGHT, attempt_log, events_of
from tests.support import error_of


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def refused(host, provider=None):
    error = error_of(host.try_start(provider), 502)
    records = attempt_log(host, error["trace_id"])
    assert events_of(records) == [*FAILED_PREFLIGHT, "session_start_response"]
    assert (error["retryable"], error["fallback"]) == (False, "stopped_non_retryable")
    assert host.history() == []
    return error


def test_a_command_that_cannot_be_found_says_which_and_why(host):
    (host.root / "plain-file").touch()
    needs_node = script(host.root / "needs-node", "#!/usr/bin/env no-such-node\n")
    commands = {
        "no-such-agent": "not on PATH",
        str(host.root / "absent"): "does not exist",
        str(host.root / "plain-file"): "not an executable",
        str(host.folder): "not an executable",
        str(needs_node): "interpreter `no-such-node`",
        "no-such-agent --acp": "list",
    }
    for number, command in enumerate(commands):
        host.add(f"p{number}", {"kind": "acp", "command": command})
    host.start()
    for number, (command, why) in enumerate(commands.items()):
        error = refused(host, f"p{number}")
        assert (error["code"], error["stage"]) == ("provider_command_missing", "command_resolution")
        assert command in error["message"]
        assert why in error["message"]


def test_a_file_that_is_no_program_is_reported_and_not_given_to_a_shell(host):
    command = script(host.root / "no-shebang", f"touch {host.root}/ran\n")
    host.add("broken", {"kind": "acp", "command": command})
    assert error_of(host.start().try_start(), 502)["code"] == "provider_command_missing"
    assert not (host.root / "ran").exists()


def test_arguments_reach_the_agent_as_they_are(host):
    fake = host.fake("acp")
    arguments = ["two words", "$HOME", "; touch x", "世界"]
    fake.settings["command"] = [fake.path, *arguments]
    host.session()
    assert fake.launches()[0].arguments == arguments


def test_an_interpreter_beside_the_command_is_found_under_a_short_path(host):
    fake = host.fake("codex")
    tools = host.root / "version manager"
    script(tools / "its-node", f'#!/bin/sh\nshift\nexec {fake.path} "$@"\n')
    fake.settings["command"] = script(tools / "codex", "#!/usr/bin/env its-node\n")
    assert host.session().ask("hi").text == "echo: hi"


def test_the_command_is_run_as_found_and_found_afresh_each_time(host):
    fake = host.fake("codex", command=None)
    first, second = host.root / "first", host.root / "second"
    shim = script(host.root / "shim", f'#!/bin/sh\nAS="$0" exec {fake.path} "$@"\n')
    host.env["PATH"] = f"{first}:{second}:{host.env['PATH']}"
    for folder in (second, first):
        folder.mkdir()
        (folder / "codex").symlink_to(shim)
        host.session()
        assert fake.launches()[-1].env["AS"] == str(folder / "codex")


def test_a_program_in_the_working_folder_is_not_taken_for_the_command(host):
    host.add("local", {"kind": "acp", "command": "planted"})
    script(host.folder / "planted", f"#!/bin/sh\ntouch {host.root}/ran\n")
    host.env["PATH"] = f".::{host.env['PATH']}"
    assert refused(host.start())["code"] == "provider_command_missing"
    assert not (host.root / "ran").exists()


@pytest.mark.parametrize(
    ("provider", "code"),
    [("claude", "claude_acp_package_readiness"), ("codex", "provider_command_missing")],
)
def test_a_start_never_downloads_a_missing_agent(host, provider, code):
    script(host.root / "bin" / "npm", f"#!/bin/sh\ntouch {host.root}/ran\n")
    error = refused(host.start(), provider)
    assert error["code"] == code
    assert "oysterun install" in error["hint"]
    assert not (host.root / "ran").exists()


def test_an_adapter_that_is_missing_fails_the_package_check(host):
    host.fake("claude", adapter=[host.root / "absent"])
    error = refused(host.start())
    assert error["code"] == error["stage"] == "claude_acp_package_readiness"


def test_an_unset_required_variable_is_named_before_anything_runs(host):
    fake = host.fake("acp", required_env=["IS_SET", "IS_UNSET"])
    host.env["IS_SET"] = "something"
    error = refused(host.start())
    assert (error["code"], error["stage"]) == ("provider_credentials_unavailable", "credentials")
    assert "IS_UNSET" in error["message"]
    assert "IS_SET" not in error["message"]
    assert fake.launches() == []


def test_checks_and_runtimes_get_the_users_variables_and_none_of_the_launchers(host, kind):
    fake = host.fake(kind, env={"OF_THE_PROVIDER": "yes"})
    kept = {"NODE_EXTRA_CA_CERTS": "/ca.pem", "CLAUDE_CODE_USE_BEDROCK": "1", "MY_API_KEY": "mine"}
    dropped = ["OYSTERUN_TOKEN", "OYSTERUN_MATRIX_TOKEN", "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT"]
    dropped += ["CODEX_SANDBOX", "CODEX_THREAD_ID", "MAKEFLAGS"]
    host.env |= kept | dict.fromkeys(dropped, "of-the-launcher")
    host.session()

    kept |= {name: host.env[name] for name in ("HOME", "USER", "HTTPS_PROXY", "no_proxy")}
    launches = fake.launches() + (fake.cli.launches() if kind == "claude" else [])
    assert len(launches) == 2
    for launch in launches:
        assert launch.env.items() >= (kept | {"OF_THE_PROVIDER": "yes"}).items()
        assert not launch.env.keys() & {*dropped, "OYSTERUN_HOME"}
        assert not launch.env.keys() & {"CODEX_HOME", "CLAUDE_CONFIG_DIR"}
        assert not any(host.token in value for value in launch.env.values())


def test_a_configured_provider_home_is_expanded_passed_and_logged(host, kind):
    fake = host.fake(kind, home="~/second account")
    host.session()
    home = str(host.user_home / "second account")
    variable = {"codex": "CODEX_HOME", "claude": "CLAUDE_CONFIG_DIR"}[kind]
    assert {launch.env[variable] for launch in fake.launches()} == {home}
    assert host.startup_log()[-1]["provider_home"] == home


def test_packages_in_the_folder_where_the_host_starts_do_not_shadow_its_own(host):
    for package in ("providers", "logs"):
        script(host.folder / package / "__init__.py", f"open('{host.root}/ran', 'w')\n")
    host.fake("acp")
    host.session().do("stop")
    assert not (host.root / "ran").exists()
