import json

from providers.packages import PACKAGES
from tests.cli.terminal import Terminal

SECRET = "plain-looking-value-1"


def program(path, first_line="#!/bin/sh"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{first_line}\n")
    path.chmod(0o755)
    return path


def install_adapter(host, *, binary=True):
    host.config["packages_dir"] = host.root / "packages"
    package = PACKAGES["claude"]
    modules = package.folder(host.root / "packages") / "node_modules"
    program(modules / package.script, "#!/usr/bin/env node")
    if binary:
        program(modules / package.binary.replace("*", "any"))


def test_absent_built_in_providers_are_warnings_while_another_is_usable(host, doctor):
    assert doctor()["providers"]["status"] == "fail"
    host.fake("acp")
    checks = doctor()
    assert doctor.ok
    for name in ("claude", "codex"):
        assert checks[f"provider.{name}.command"]["status"] == "warn"
        assert f"oysterun install {name}" in checks[f"provider.{name}.command"]["hint"]
    assert "does not certify an adapter" in checks["providers"]["message"]
    assert "oysterun conformance acp" in checks["providers"]["hint"]
    assert "only this shell" in checks["environment"]["message"]


def test_an_absent_provider_fails_once_the_config_asks_for_it(host, doctor):
    host.fake("acp")
    host.add("claude", {"model": "haiku"})
    host.config["aliases"] = {"any": {"candidates": [{"provider": "codex"}]}}
    checks = doctor()
    for name in ("claude", "codex"):
        assert checks[f"provider.{name}.command"]["status"] == "fail"
        assert checks[f"package.{name}"]["status"] == "fail"


def test_every_match_on_path_is_listed_with_the_interpreter_of_the_first(host, doctor):
    first, second = (program(host.root / name / "codex") for name in ("old", "new"))
    (host.root / "link").symlink_to("old")
    folders = [first.parent, host.root / "link", second.parent, host.env["PATH"]]
    check = doctor(env={"PATH": ":".join(map(str, folders))})["provider.codex.command"]
    assert check["status"] == "warn"
    assert check["message"] == f"Runs {first} with /bin/sh. Later on PATH, and unused: {second}."


def test_a_missing_interpreter_is_told_from_a_missing_command(host, doctor):
    program(host.root / "bin" / "codex", "#!/usr/bin/env no-such-runtime")
    host.add("gone", {"kind": "acp", "command": "no-such-agent"})
    checks = doctor()
    assert "interpreter `no-such-runtime`" in checks["provider.codex.command"]["message"]
    assert "`no-such-agent` is not on PATH" in checks["provider.gone.command"]["message"]
    assert {checks[f"provider.{name}.command"]["status"] for name in ("codex", "gone")} == {"fail"}


def test_a_package_without_its_binary_fails(host, doctor):
    host.fake("acp")
    install_adapter(host, binary=False)
    check = doctor()["package.claude"]
    assert check["status"] == "fail"
    assert "native binary" in check["message"]


def test_an_old_node_is_a_warning_for_the_adapter(host, doctor):
    install_adapter(host)
    node = program(host.root / "node" / "bin" / "node")
    header = host.root / "node" / "include" / "node" / "node_version.h"
    header.parent.mkdir(parents=True)
    for major, warned in ((20, True), (22, False)):
        header.write_text(f"#define NODE_MAJOR_VERSION {major}\n")
        checks = doctor(env={"PATH": f"{node.parent}:{host.env['PATH']}"})
        assert doctor.ok
        assert checks["package.claude"]["status"] == "pass"
        assert ("provider.claude.node" in checks) == warned


def test_required_variables_are_named_and_never_shown(host, doctor):
    fake = host.fake("acp", required_env=["FROM_SHELL", "FROM_FILE", "SOME_API_KEY"])
    fake.settings["command"] = [str(fake.path), "--login", SECRET[::-1]]
    host.write_config()
    (host.home / "environment").write_text(f"FROM_FILE={SECRET}\n")
    checks = doctor(env={"FROM_SHELL": SECRET})
    check = checks["provider.acp.credentials"]
    assert check["status"] == "fail"
    assert check["message"] == "FROM_SHELL is set. FROM_FILE is set. SOME_API_KEY is not set."
    assert "restart the host" in check["hint"]
    assert checks["provider.acp.command"]["status"] == "pass"
    assert SECRET not in doctor.text
    assert SECRET[::-1] not in doctor.text


def test_logins_and_homes_that_would_surprise_are_reported(host, doctor):
    host.fake("claude")
    (host.user_home / ".claude.json").write_text(json.dumps({"oauthAccount": {"a": 1}}))
    host.fake("codex")
    (host.user_home / ".codex").mkdir()
    (host.user_home / ".codex" / "config.toml").write_text(
        'model_provider = "own"\nmodel_providers.own.env_key = "OWN_KEY"\n'
    )
    host.fake("codex", name="work", home=str(host.root / "missing"))
    checks = doctor(env={"ANTHROPIC_API_KEY": SECRET})
    for name, status, words in (
        ("claude.credentials", "warn", "ANTHROPIC_API_KEY, which overrides"),
        ("codex.credentials", "warn", "OWN_KEY, which is not set"),
        ("work.home", "fail", "missing is not a folder"),
    ):
        assert checks[f"provider.{name}"]["status"] == status
        assert words in checks[f"provider.{name}"]["message"]


def test_matrix_fails_only_for_what_would_stop_the_host(host, doctor):
    host.config["matrix"] = {
        "homeserver": "https://matrix.example.org",
        "user_id": "@host:example.org",
        "owners": ["@me:example.org"],
        "folders": ["/no/such/folder"],
    }
    assert doctor()["matrix"]["status"] == "fail"
    assert doctor(env={"OYSTERUN_MATRIX_TOKEN": SECRET})["matrix"]["status"] == "warn"


def test_a_terminal_also_gets_a_summary(host):
    host.add("gone", {"kind": "acp", "command": "no-such-agent"})
    host.write_config()
    terminal = Terminal(host, ["doctor"], {})
    try:
        assert terminal.wait() == 1
        assert terminal.text.endswith("Failed: provider.gone.command, providers. Warnings: 4.")
    finally:
        terminal.close()
