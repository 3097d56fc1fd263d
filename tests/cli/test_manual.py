"""The manual's commands exist, and its examples run as they are printed."""

import re
import shlex
import subprocess

import click
import pytest

from host.cli import main
from tests.support import PATIENCE, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = (ROOT / "docs" / "commands.md").read_text()


def test_the_manual_names_every_command():
    assert [name for name in main.list_commands(None) if f"`{name}" not in COMMANDS] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_on_a_page_exists_with_its_options(page):
    for line in re.findall(r"(?<![\w.-])oysterun ([a-z][^`#|)\n]*)", page.read_text()):
        command, words = main, line.split()
        while isinstance(command, click.Group) and words:
            command = command.get_command(None, words.pop(0))
        assert command, line
        options = {flag for p in command.params for flag in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if re.match(r"--?\w", word)} <= {*options, "--help"}, line


def test_the_examples_of_the_commands_page_run(host):
    host.fake("codex")
    host.start()
    (shop := host.user_home / "code" / "shop").mkdir(parents=True)
    stand_ins = {
        "oysterun": f'exec {shlex.join(host.command)} "$@"',
        "git": "echo a diff",
        "ssh": f"cat {host.home}/token",
    }
    for name, body in stand_ins.items():
        (program := host.root / "bin" / name).unlink(missing_ok=True)
        program.write_text(f"#!/bin/sh\n{body}\n")
        program.chmod(0o755)
    script = "".join(re.findall(r"```sh\n(.*?)```", COMMANDS, re.DOTALL))
    script = script.replace("https://box.example.org", host.url)
    script = script.replace("oysterun attach shop\n", "")  # It needs a terminal.
    options = {"env": host.env, "cwd": host.folder, "timeout": PATIENCE, "input": b""}
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], check=True, **options)
    assert "echo: a diff" in (host.folder / "review.md").read_text()
    assert [info["cwd"] for info in host.history()] == [str(shop)] * 2
