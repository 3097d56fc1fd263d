"""`serve` either serves, or says in one line why not."""

import signal
import socket

import pytest

from fixtures.offline import to_toml
from tests.support import ok


def complaint(host, *arguments):
    result = host.run("serve", *arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert len(result.stderr.splitlines()) <= 2, result.stderr
    return result.stderr


def test_a_broken_config_is_named_with_its_key(host):
    host.add("codex", {"comand": "codex"})
    host.write_config()
    assert f"{host.home}/config.toml: providers.codex.comand" in complaint(host)
    assert not (host.home / "host.db").exists()


def test_a_port_in_use_is_named(host):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        host.config["listen"] = address = f"127.0.0.1:{taken.getsockname()[1]}"
        host.write_config()
        said = complaint(host)
    assert address in said
    assert "listen" in said
    assert not (host.home / "address").exists()


def test_a_second_host_on_one_home_exits_and_disturbs_nothing(host):
    host.fake("acp")
    session = host.session()
    (agent,) = host.agent_processes()
    assert "already serving" in complaint(host)
    assert (host.home / "address").read_text().strip() == host.url
    assert session.ask("hi").text == "echo: hi"
    assert host.agent_processes() == [agent]


def test_a_home_that_cannot_be_made_is_named(host):
    (host.root / "file").touch()
    host.move_home(host.root / "file" / "home")
    config = host.root / "config.toml"
    config.write_text(to_toml(host.config))
    assert str(host.home) in complaint(host, "--config", config)


def test_what_a_killed_host_left_does_not_block_the_next(host):
    host.start().kill()
    ok(host.start(listen=host.url.removeprefix("http://")).get("/readyz"))


def test_an_empty_token_file_opens_no_door(host):
    host.write_config()
    (host.home / "token").touch()
    assert len(host.start().token) >= 32


def test_a_windows_editors_config_serves_from_anywhere_into_a_new_default_home(host):
    host.fake("acp")
    config = host.user_home / "my config.toml"
    config.write_text(to_toml(host.config), encoding="utf-8-sig", newline="\r\n")
    host.config = None
    del host.env["OYSTERUN_HOME"]
    host.start("--config", "~/my config.toml")
    assert host.session().ask("hi").text == "echo: hi"
    assert host.url in host.output()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=repr)
def test_a_signal_ends_the_host_and_its_agents_cleanly(host, number):
    fake = host.fake("acp")
    host.session()
    assert host.stop(number) == 0
    assert not fake.alive()
    assert not (host.home / "address").exists()
    assert host.startup_log()[-1]["event"] == "session_start_response"


def test_the_host_does_not_load_an_http_client_that_it_has_no_use_for(host):
    host.env["PYTHONPROFILEIMPORTTIME"] = "1"
    host.start()
    assert "aiohttp.web_app" in host.output()
    assert "aiohttp.connector" not in host.output()
