"""The product as others install it: in an environment of its own, away from the checkout."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import ROOT


def run(*argv, **options):
    result = subprocess.run(argv, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def pip(*arguments):
    run(sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments)


@pytest.fixture
def repository(tmp_path):
    """What a clone would hold if the working tree were committed now."""
    copy = tmp_path / "repository"
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        run(*git, *arguments)
    return copy


def check_installed(host, requirement):
    environment = host.root / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    pip("--python", environment / "bin" / "python", "install", "--no-compile", requirement)
    host.command = [environment / "bin" / "oysterun"]
    del host.env["PYTHONPATH"]
    host.fake("codex")
    host.fake("claude")

    for provider in ("codex", "claude"):
        session = host.session(provider)
        assert session.ask("hello").text == "echo: hello"
    assert "count: 1" in host.run("send", session.id, "COUNT").stdout
    assets = re.findall(r'(?:src|href)="(/app/static/[^"]+)"', host.get("/app").text)
    assert any(".js" in asset for asset in assets)
    assert {host.get(asset).status_code for asset in assets} == {200}

    # Each module, so that one whose dependency only the tests declare is found.
    modules = environment.glob("lib/*/site-packages")
    names = [
        ".".join(path.relative_to(site).with_suffix("").parts)
        for site in modules
        for path in site.glob("host/**/[a-z]*.py")
    ]
    run(environment / "bin" / "python", "-c", f"import {', '.join(names)}", cwd=host.folder)


def test_a_wheel_runs_a_session(host, repository, tmp_path):
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
    (wheel,) = tmp_path.glob("*.whl")
    shutil.rmtree(repository)
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    packages = {name.partition("/")[0] for name in names if ".dist-info/" not in name}
    assert packages == {"host", "sessions", "providers", "logs"}
    assert not [name for name in names if "node_modules" in name]
    check_installed(host, wheel)


def test_an_install_from_a_git_url_runs_a_session(host, repository):
    check_installed(host, f"git+{repository.as_uri()}")
