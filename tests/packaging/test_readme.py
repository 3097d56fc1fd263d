import os
import re
import signal
import subprocess
import sys

from tests.support import ROOT, wait_until


def test_the_readmes_first_session_works_as_written(host):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    script = "".join(block for block in blocks if "curl" in block)
    assert "/session/start" in script
    host.fake("claude")
    (host.root / "bin" / "python3").symlink_to(sys.executable)
    script = script.replace("127.0.0.1:8802", host.start().url.removeprefix("http://"))
    printed = host.root / "printed"
    options = {"env": host.env, "cwd": host.folder, "start_new_session": True}
    with (
        printed.open("w") as output,
        subprocess.Popen(["bash", "-e", "-c", script], stdout=output, **options) as shell,
    ):
        try:
            wait_until(lambda: "turn_end" in printed.read_text() or shell.poll() is not None)
        finally:
            if shell.poll() is None:  # The event stream stays open.
                os.killpg(shell.pid, signal.SIGTERM)
    assert "echo: " in printed.read_text()
    assert '"completed"' in printed.read_text()


def test_every_link_between_the_pages_leads_somewhere():
    broken = [
        f"{page.name}: {target}"
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
        for target in re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []
