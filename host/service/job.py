"""What the service runs, whichever manager runs it."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

lazy from dotenv import dotenv_values, set_key

from host.config import Config
from host.home import Home, write_private

# A service definition is readable by other programs, so only these go into it. None is a secret.
_CARRIED = re.compile(
    r"PATH|SSH_AUTH_SOCK|SHELL|LANG|LANGUAGE|LC_[A-Z]+|TZ|XDG_(CONFIG|DATA|CACHE|STATE)_HOME"
    r"|CODEX_HOME|CLAUDE_CONFIG_DIR|PYTHONPATH|NO_PROXY|no_proxy"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE"
)
# These may hold one (a proxy's URL can have a password), and agents are likely to need them.
_WANTED = re.compile(
    r"(ANTHROPIC|OPENAI|CLAUDE_CODE_USE)_\w+|\w+_API_KEY|CLAUDE_CODE_OAUTH_TOKEN"
    r"|(?i:(https?|all)_proxy)"
)
_ENVIRONMENT_FILE = "# Variables for the host and its agents, such as API keys: NAME=value\n"


@dataclass(frozen=True)
class Job:
    argv: list[str]
    environment: dict[str, str]
    home: Home


def make_job(home: Home, config_path: Path | None, shell: Mapping[str, str]) -> Job:
    argv = [sys.executable, "-P", "-m", "host", "serve"]
    argv += ["--config", str(config_path)] if config_path else []
    environment = {name: value for name, value in shell.items() if _CARRIED.fullmatch(name)}
    # A relative entry would let the folder that a session opens supply its programs.
    folders = filter(os.path.isabs, os.get_exec_path(shell))
    environment["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    environment["OYSTERUN_HOME"] = str(home.path)
    return Job(argv, dict(sorted(environment.items())), home)


def left_behind(home: Home, config: Config, shell: Mapping[str, str]) -> list[str]:
    """The shell's variables that agents are likely to need, and that the service would lack."""
    named = {name for provider in config.providers.values() for name in provider.required_env}
    if config.matrix and config.matrix.access_token_env:
        named.add(config.matrix.access_token_env)
    wanted = {name for name in shell if name in named or _WANTED.fullmatch(name)}
    kept = dotenv_values(home.env_file, interpolate=False, encoding="utf-8-sig")
    return sorted(name for name in wanted - {*kept} if not _CARRIED.fullmatch(name))


def keep_variables(home: Home, variables: Mapping[str, str]) -> None:
    """Make the private environment file if need be, and set these in it."""
    if not home.env_file.exists():
        write_private(home.env_file, _ENVIRONMENT_FILE)
    home.env_file.chmod(0o600)
    for name, value in variables.items():
        set_key(home.env_file, name, value)
