"""The client in docs/clients.md, run as it is printed."""

import re
import subprocess
import sys

from tests.support import PATIENCE, ROOT

[EXAMPLE] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/clients.md").read_text(), re.DOTALL)


def ask(host, text, typed=""):
    argv = [sys.executable, "-I", "-S", "-c", EXAMPLE, text]
    options = {"env": host.env, "cwd": host.folder, "timeout": PATIENCE}
    return subprocess.run(argv, input=typed, capture_output=True, text=True, **options)


def test_the_example_streams_approves_and_stops(host, kind):
    host.fake(kind)
    result = ask(host.start(), "STREAM 3 THEN RUN touch made THEN ASK", typed="y\n")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("0 1 2 Allow ") and result.stdout.endswith("skipped")
    assert (host.folder / "made").exists()
    assert [session["state"] for session in host.history()] == ["stopped"]


def test_the_example_says_why_a_turn_or_a_start_failed(host):
    agent = host.fake("codex")
    result = ask(host.start(), "FAIL 429")
    assert result.returncode == 1 and "HTTP 429" in result.stderr
    agent.set_faults("exit-at-once")
    result = ask(host, "hello")
    assert result.returncode == 1 and result.stderr.startswith("Provider startup failed before")
