import shlex
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def shared(make_module_host):
    """A host with imitations of Gemini CLI and opencode, each behind a command of its name."""
    host = make_module_host()
    host.conversations = host.root / "conversations"
    host.conversations.mkdir()
    for name in ("gemini", "opencode"):
        script = Path(__file__).with_name("imitation.py")
        argv = map(str, (sys.executable, "-S", script, name, host.conversations))
        program = host.root / "bin" / name
        program.write_text(f"#!/bin/sh\nexec {shlex.join(argv)}\n")
        program.chmod(0o755)
        host.add(name, {"kind": "acp", "command": [name, "acp"]})
    candidates = [{"provider": "gemini"}, {"provider": "opencode"}]
    return host.start(aliases={"either": {"candidates": candidates}})
