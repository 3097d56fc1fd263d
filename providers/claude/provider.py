"""Finding the Claude adapter and its CLI, checking the login, and reading Claude's settings."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import trio

from providers.child import read
from providers.claude.agent import ClaudeAgent
from providers.commands import Launch, as_argv, find, matches
from providers.errors import ProviderError
from providers.events import AuthState, Mode
from providers.folders import present, project_folders
from providers.launcher import Launcher
from providers.packages import PACKAGES
from providers.provider import Provider
from providers.stages import Stages
from providers.tables import lookup, read_table

_PACKAGE = PACKAGES["claude"]
_FOLDER_SETTINGS = (".claude/settings.local.json", ".claude/settings.json")
_STATUS_LIMIT = 64 * 1024
# In Claude's order of precedence. Each wins over a stored login.
_CREDENTIALS = {
    "CLAUDE_CODE_USE_BEDROCK": "Amazon Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Google Vertex AI",
    "CLAUDE_CODE_USE_FOUNDRY": "Microsoft Foundry",
    "ANTHROPIC_AUTH_TOKEN": "token in ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_API_KEY": "API key in ANTHROPIC_API_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN": "token in CLAUDE_CODE_OAUTH_TOKEN",
}
# Claude reports plans and reasoning summaries only when asked to.
_SWITCHES = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_THINKING_DISPLAY": "summarized"}


class ClaudeProvider(Provider):
    kind = "claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    # Claude refuses root its bypass mode.
    usual_modes = tuple(mode for mode in get_args(Mode) if os.geteuid() or mode != "full_access")
    login_stage = "claude_auth_status"

    @property
    def home(self) -> Path:
        return Path(self.configured_home or self.user_home / ".claude")

    def resolve(self, stages: Stages | None = None) -> Launch:
        stages = stages or Stages()
        launch = super().resolve(stages)
        with stages.step("claude_acp_package_readiness"):
            problem = None if self.settings.adapter else _PACKAGE.problem(self.site.packages)
            if not (problem or matches(launch.argv[0], launch.env)):
                problem = f"The adapter {launch.argv[0]} is missing or not executable."
            if problem:
                raise ProviderError("claude_acp_package_readiness", problem)
        return launch

    def find_command(self) -> Launch:
        env = _SWITCHES | self.environment
        if self.settings.command:
            cli = find(self.settings.command, env)
            env = cli.env | {"CLAUDE_CODE_EXECUTABLE": cli.argv[0]}
        script = _PACKAGE.folder(self.site.packages) / "node_modules" / str(_PACKAGE.script)
        argv = as_argv(self.settings.adapter or str(script))
        # A missing adapter is the next stage's to report.
        return find(argv, env) if matches(argv[0], env) else Launch(argv, env)

    def _cli(self, launch: Launch) -> Launch | None:
        """The claude that the adapter runs. Going through the adapter would cost 350 ms."""
        if command := self.settings.command or launch.env.get("CLAUDE_CODE_EXECUTABLE"):
            return find(command, launch.env)
        binaries = map(_PACKAGE.binary_in, Path(launch.argv[0]).resolve().parents)
        return next((Launch([str(binary)], launch.env) for binary in binaries if binary), None)

    def login_command(self) -> Launch:
        launch = self.resolve()
        return (self._cli(launch) or launch.plus("--cli")).plus("auth", "login")

    def new_agent(self) -> ClaudeAgent:
        return ClaudeAgent(self)

    async def check_login(self, launcher: Launcher, launch: Launch) -> AuthState:
        printed = b""
        with suppress(ProviderError), trio.move_on_after(self.settings.preflight_timeout):
            if cli := self._cli(launch):
                async with launcher.open(cli.plus("auth", "status")) as child:
                    child.patience = 0
                    while len(printed) < _STATUS_LIMIT and (chunk := await read(child.stdout)):
                        printed += chunk
                        if _status(printed):  # Logged out it exits 1, so its exit says nothing.
                            break
        status = _status(printed)
        if status.get("loggedIn") is True:
            return "authenticated"
        # With a cloud provider's credentials, Claude has no login of its own to report.
        own_service = status.get("apiProvider", "firstParty") == "firstParty"
        return "auth_required" if status.get("loggedIn") is False and own_service else "unknown"

    def state_files(self) -> list[Path]:
        return [self.home / "settings.json", self.home / ".credentials.json"]

    def endpoint(self, cwd: str | None = None) -> str:
        url = self._variables(self._state(), cwd).get("ANTHROPIC_BASE_URL")
        return self.settings.probe_url or url or "https://api.anthropic.com"

    def login_kind(self) -> str | None:
        state = self._state()
        stored = state.get("oauthAccount") or os.path.exists(self.home / ".credentials.json")
        variables = self._variables(state)
        for name, kind in _CREDENTIALS.items():
            if name in variables:
                return f"{kind}, which overrides the stored Claude account" if stored else kind
        return "Claude account" if stored else None

    def trusts(self, cwd: str) -> bool:
        projects = self._state().get("projects")
        return any(lookup(projects, str(f), "hasTrustDialogAccepted") for f in project_folders(cwd))

    def folder_settings(self, cwd: str) -> list[str]:
        folders = [folder for folder in project_folders(cwd) if folder / ".claude" != self.home]
        kinds = (*_FOLDER_SETTINGS, ".mcp.json", ".claude/skills", ".claude/commands")
        return present(folders, kinds)

    def _state(self) -> dict[str, Any]:
        return read_table(Path(self.configured_home or self.user_home) / ".claude.json", json.loads)

    def _variables(self, state: dict[str, Any], cwd: str | None = None) -> dict[str, str]:
        """Those that have a value. Claude's settings files win over its environment."""
        files = [Path(cwd, file) for file in _FOLDER_SETTINGS] if cwd and self.trusts(cwd) else []
        tables = [read_table(path, json.loads) for path in (*files, self.home / "settings.json")]
        layers = [*(table.get("env") for table in (*tables, state)), self.environment]
        pairs = (pair for env in reversed(layers) if isinstance(env, dict) for pair in env.items())
        return {name: str(value) for name, value in pairs if value}


def _status(printed: bytes) -> dict[str, Any]:
    """The JSON object in what the CLI printed, which a banner may precede."""
    text = printed.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        return dict(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    return {}
