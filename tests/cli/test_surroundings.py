"""Whatever a command finds around it, it names the cause and the next step."""

import errno
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from host.home import Home
from tests.cli.checks import fails_in_one_line, succeeds

LATIN_1 = "caf\udce9"


def in_shell(host, script):
    script = f'oysterun() {{ {shlex.join(map(str, host.command))} "$@"; }}; {script}'
    options = {"env": host.env, "cwd": host.folder, "capture_output": True, "text": True}
    return subprocess.run(["sh", "-c", script], **options)


@pytest.mark.parametrize("arguments", ["ls", "logs", "debug 3f2a", "install"])
def test_a_home_out_of_reach_is_not_taken_for_an_empty_one(host, arguments):
    """A file is in the way, since no permission stops root."""
    (home := host.root / "file").touch()
    done = host.run(*arguments.split(), env={"OYSTERUN_HOME": str(home)})
    fails_in_one_line(done, f"{home}/", "Not a directory", "set OYSTERUN_HOME")


@pytest.mark.parametrize(
    ("number", "path", "step"),
    [
        (errno.EACCES, "/a/home/token", "permissions, or set OYSTERUN_HOME to another folder."),
        (errno.EROFS, "/a", "Make it writable, or set OYSTERUN_HOME to another folder."),
        (errno.EACCES, "/elsewhere", "Check its owner and permissions."),
        (errno.ENOSPC, None, "Free some space."),
    ],
)
def test_the_next_step_fits_the_files_error(number, path, step):
    said = str(Home(Path("/a/home")).explain(OSError(number, os.strerror(number), path)))
    assert os.strerror(number) in said
    assert said.endswith(step)


def test_a_config_under_an_unknown_user_is_named(host):
    fails_in_one_line(host.run("serve", "--config", "~no-one/c"), "~no-one/c", "Check the path")


@pytest.mark.parametrize("home", ["", "OYSTERUN_HOME=relative"])
def test_a_current_folder_that_was_removed_is_named(live, home):
    done = in_shell(live, f"mkdir gone; cd gone; rmdir ../gone; {home} oysterun start")
    fails_in_one_line(done, "current folder has been removed")


def test_an_export_that_cannot_be_written_is_named(live, session):
    done = live.run("export", session.id, "-o", "absent/chat.md")
    fails_in_one_line(done, "absent/chat.md", "Check the path")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="Needs /dev/full.")
def test_output_to_a_full_disk_fails_once(live, session):
    fails_in_one_line(in_shell(live, "oysterun ls > /dev/full"), "Free some space")


def test_closed_streams_are_taken_for_empty_ones(live, session):
    succeeds(in_shell(live, "oysterun ls <&- >&- 2>&-"))
    fails_in_one_line(in_shell(live, f"oysterun send {session.id} - <&-"), "empty", code=2)


def test_a_name_that_is_not_utf8_is_named(live, host):
    fails_in_one_line(live.run("start", LATIN_1), "/caf", "not UTF-8", "Rename")
    done = host.run("serve", env={"OYSTERUN_HOME": str(host.root / LATIN_1)})
    fails_in_one_line(done, "/caf", "not UTF-8", "OYSTERUN_HOME")
