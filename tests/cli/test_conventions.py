import os
import re
import shlex
import subprocess

import click
import pytest

from host.cli import main
from tests.cli.checks import fails_in_one_line, succeeds
from tests.support import PATIENCE

ESCAPES = "\x1b]0;owned\x07\x1b[2J\x9b2J"


def commands(group=main, path=()):
    ctx = click.Context(group)
    for name in group.list_commands(ctx):
        command = group.get_command(ctx, name)
        yield " ".join((*path, name)), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def test_every_command_takes_config_and_has_an_example_that_uses_its_real_options():
    known = dict(commands())
    for name, command in known.items():
        options = {flag for parameter in command.params for flag in parameter.opts}
        assert "--config" in options, name
        examples = re.findall(rf"oysterun {name}\b([^|>\n]*)", command.epilog or "")
        assert examples, name
        if not isinstance(command, click.Group):
            flags = {word for line in examples for word in shlex.split(line) if word[:2] == "--"}
            assert flags <= options or command.context_settings["ignore_unknown_options"], name


@pytest.mark.parametrize("arguments", [["--help"], ["ls"], ["send", "-h"]], ids=" ".join)
def test_a_client_command_imports_neither_the_server_nor_a_renderer(live, arguments):
    done = live.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    succeeds(done)
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "click" in imported
    heavy = {
        "aiohttp",
        "asyncio",
        "trio",
        "sqlite3",
        "msgspec",
        "sessions",
        "rich",
        "prompt_toolkit",
    }
    assert not imported & heavy


def test_config_is_taken_before_or_after_the_command(host):
    (host.folder / "other.toml").write_text("colour = 1")
    for arguments in (["--config", "other.toml", "serve"], ["install", "--config", "other.toml"]):
        fails_in_one_line(host.run(*arguments), "other.toml", "colour")


@pytest.mark.parametrize("arguments", ["lss", "restart", "set job", "start --mode wild", "revoke"])
def test_misuse_exits_2(host, arguments):
    done = host.run(*arguments.split())
    assert done.returncode == 2
    assert "Error" in done.stderr


def test_a_mistyped_command_is_guessed_and_not_run(host):
    done = host.run("sned", "job", "hello")
    assert (done.returncode, "Did you mean 'send'?" in done.stderr) == (2, True)


def test_an_answer_that_the_locale_cannot_spell_still_prints(live, session):
    done = live.run("send", session.id, "SAY 世界 ok", env={"PYTHONIOENCODING": "latin-1"})
    assert succeeds(done) == "?? ok\n"


def test_escape_sequences_never_reach_the_terminal(live, session, terminal):
    session.do("update", name=f"red{ESCAPES}name")
    session.ask(f"haystack {ESCAPES} needle")
    for arguments in (
        ["ls"],
        ["ls", "--json"],
        ["search", "haystack"],
        ["status", session.id],
        ["export", session.id],
        ["export", session.id, "--json"],
        ["send", session.id, f"TRY printf '{ESCAPES}'"],
    ):
        screen = terminal(live, *arguments)
        assert screen.wait() == 0
        assert screen.text
        assert not re.search(rb"\x1b\]|\x07|\x1b\[2J|\xc2\x9b", screen.raw), arguments


def test_a_table_has_colour_at_a_terminal_unless_no_color(live, session, terminal):
    coloured, plain = terminal(live, "ls"), terminal(live, "ls", NO_COLOR="1")
    for screen in (coloured, plain):
        assert screen.wait() == 0
        assert re.search(rf"{session.id[:8]} +{session.name} +idle +codex", screen.text)
    assert b"\x1b[32m" in coloured.raw
    assert b"\x1b[32m" not in plain.raw


def test_a_closed_pipe_ends_quietly(live, session):
    for arguments in (["ls"], ["send", session.id, "hello"], ["export", session.id]):
        reader, writer = os.pipe()
        os.close(reader)
        with live.popen(*arguments, stdout=writer, stderr=subprocess.PIPE) as process:
            os.close(writer)
            assert process.communicate(timeout=PATIENCE)[1] == b"", arguments


def test_the_shell_completes_session_names(live, session):
    def complete(line):
        request = {"COMP_WORDS": line, "COMP_CWORD": "2", "_OYSTERUN_COMPLETE": "bash_complete"}
        return succeeds(live.run(env=request)).split()

    assert complete("oysterun attach jo") == [f"plain,{session.name}"]
    session.do("update", name="job; touch x")
    assert complete("oysterun attach ") == [f"plain,{session.id}"]
