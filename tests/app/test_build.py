import os
import re
import subprocess
import sys
import zipfile

from tests.support import ROOT


def build_wheel(folder, **environment):
    argv = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    options = {"cwd": ROOT, "env": os.environ | environment, "capture_output": True, "text": True}
    return subprocess.run(argv, **options, check=False)


def test_the_wheel_holds_the_bundle_and_not_its_sources(bundled, tmp_path):
    built = build_wheel(tmp_path)
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        page = wheel.read("host/app/static/index.html").decode()
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(addresses) >= 3
    assert {f"host{address}" for address in addresses} <= {*names}
    assert not [name for name in names if name.startswith("host/app/web")]


def test_a_build_without_node_says_what_is_missing(tmp_path):
    built = build_wheel(tmp_path, PATH=str(tmp_path))
    assert built.returncode == 1
    assert "needs Node.js 26 or later" in built.stderr
    assert "Traceback" not in built.stderr


def test_the_first_load_is_under_150_kb(chat):
    chat.session.ask("hello")
    chat.page.reload()
    chat.answers.wait_for()
    files = chat.page.evaluate("""performance.getEntries()
        .filter(({ name, encodedBodySize }) => encodedBodySize && name.includes("/app"))
        .map(({ encodedBodySize }) => encodedBodySize)""")
    assert len(files) >= 3
    assert sum(files) < 150_000
