"""`make` and the demo say what is missing, and what to do about it."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.support import PATIENCE, ROOT, wait_until


def put_program(path, script):
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "my clöne"
    (folder / "host/app/web").mkdir(parents=True)
    for name in ("Makefile", "pyproject.toml", "hatch_build.py"):
        shutil.copy(ROOT / name, folder)
    return folder


def make(clone, *arguments, path=os.defpath):
    argv = [shutil.which("make"), *arguments]
    return subprocess.run(argv, cwd=clone, env={"PATH": str(path)}, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("python", "needed"), [("false", "Python 3.15 or newer"), (sys.executable, "with npm")]
)
def test_a_missing_tool_is_named_before_anything_is_made(clone, tmp_path, python, needed):
    (tools := tmp_path / "tools").mkdir()
    put_program(tools / "node", "exit 0")
    done = make(clone, "run", f"PYTHON={python}", path=tools)
    assert (done.returncode, needed in done.stdout) == (2, True)
    assert not (clone / ".venv").exists()


def test_the_environment_of_a_clone_that_was_moved_is_refused(clone, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], cwd=clone, check=True)
    (clone / ".venv/bin/pip").touch()
    assert make(clone, "venv").returncode == 0
    done = make(clone.rename(tmp_path / "moved"), "run")
    assert (done.returncode, "Remove it" in done.stdout) == (2, True)


def demo(host, packages):
    return subprocess.Popen(
        [sys.executable, "-m", "fixtures.demo", "--no-open"],
        cwd=ROOT,
        env=host.env | {"TEST_PACKAGES_DIR": str(packages)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def test_a_demo_that_cannot_keep_the_agents_says_how_to_move_them(host):
    (host.root / "file").touch()
    with demo(host, host.root / "file" / "packages") as process:
        said = process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, "Set TEST_PACKAGES_DIR" in said) == (1, True)


def test_ctrl_c_during_the_demos_download_ends_it_quietly(host):
    put_program(host.root / "bin" / "npm", f"touch {host.root}/begun; exec sleep 60")
    with demo(host, host.root / "packages") as process:
        wait_until((host.root / "begun").exists)
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, "Traceback" in said) == (1, False)
