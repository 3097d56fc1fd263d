"""The environment that every child gets: checks, agents and the terminal alike."""

import re
from collections.abc import Collection, Mapping

# Marks a runtime's processes, so that a sweep can prove whose they are. Codex can filter out
# names that hold KEY, SECRET or TOKEN, and ours beginning with OYSTERUN_ are not passed on.
MARKER = "AGENT_HOST_RUNTIME"

# Set by a tool that launched the host, about that tool's own run. The user's settings for the
# agents (CLAUDE_CODE_USE_BEDROCK, CODEX_HOME), proxies and CAs are not among them.
_LAUNCHER = re.compile(
    rf"OYSTERUN_.*|{MARKER}"
    r"|CLAUDECODE|CLAUDE_(PID|PROJECT_DIR|ENV_FILE|AGENT_SDK_.*)"
    r"|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|EXECPATH|SESSION_.*|CHILD_SESSION|PARENT_.*)"
    r"|CODEX_(SANDBOX.*|THREAD_ID|SESSION_ID|CI|MANAGED_.*|INTERNAL_.*)|GEMINI_CLI"
    r"|npm_(command|execpath|node_execpath|lifecycle_.*|package_.*)|INIT_CWD"
    r"|MAKEFLAGS|MAKELEVEL|MFLAGS|MAKE_TERM(OUT|ERR)|UV_RUN_RECURSION_DEPTH"
    r"|NOTIFY_SOCKET|INVOCATION_ID|JOURNAL_STREAM|LISTEN_(FDS|PID|FDNAMES)"
    r"|PWD|OLDPWD|_"
)


def inherited(environment: Mapping[str, str], withheld: Collection[str] = ()) -> dict[str, str]:
    return {
        name: value
        for name, value in environment.items()
        if name not in withheld and not _LAUNCHER.fullmatch(name)
    }
