"""Finding Codex, checking that it answers, and reading its settings."""

import json
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from providers.codex.agent import CodexAgent
from providers.codex.modes import MODES
from providers.commands import Launch, find, matches
from providers.errors import ProviderError
from providers.folders import present, project_folders
from providers.launcher import Launcher
from providers.packages import PACKAGES
from providers.provider import Provider
from providers.stages import Stages
from providers.tables import lookup, read_table

_FOLDER_SETTINGS = (".codex/config.toml", ".codex/hooks.json", ".codex/rules")


class CodexProvider(Provider):
    kind = "codex"
    home_variable = "CODEX_HOME"
    usual_modes = tuple(MODES)

    @property
    def home(self) -> Path:
        return Path(self.configured_home or self.user_home / ".codex")

    def find_command(self) -> Launch:
        return self._program().plus("app-server", "--listen", "stdio://")

    def login_command(self) -> Launch:
        with suppress(OSError):  # Codex will say what is wrong with it.
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)  # It refuses a missing one.
        return self._program().plus("login")

    def _program(self) -> Launch:
        if self.settings.command or matches("codex", self.environment):
            return find(self.settings.command or "codex", self.environment)
        package = PACKAGES["codex"]
        # The binary itself: the package's Node wrapper only adds 40 ms and 40 MB.
        if binary := package.binary_in(package.folder(self.site.packages)):
            return find(str(binary), self.environment)
        raise ProviderError(
            "provider_command_missing",
            f"`codex` is not on PATH, and {package.problem(self.site.packages)}",
            hint="Run `oysterun install codex`.",
        )

    def new_agent(self) -> CodexAgent:
        return CodexAgent(self)

    async def preflight(self, launcher: Launcher, launch: Launch, stages: Stages) -> None:
        stage, seconds = "codex_app_server_initialize", self.settings.preflight_timeout
        agent = await self.spawn(launcher, launch, stages, stage=stage, seconds=seconds)
        await agent.wire.close()  # Reaped first, or it could collide with the runtime.

    def collided(self, error: ProviderError) -> bool:
        output = (error.stderr_tail or "").lower()
        # An unwritable home is reported in the same words.
        locked = "database is locked" in output or os.access(self.home, os.W_OK)
        return error.code == "provider_exited" and "sqlite" in output and locked

    def state_files(self) -> list[Path]:
        return [self.home / name for name in ("config.toml", "auth.json", ".env")]

    def endpoint(self, cwd: str | None = None) -> str:
        config = self._config()
        if (service := config.get("model_provider", "openai")) == "openai":
            url = config.get("openai_base_url") or self.environment.get("OPENAI_BASE_URL")
        else:
            url = lookup(config, "model_providers", str(service), "base_url")
        default = "https://api.openai.com/v1"
        if self.login_kind() == "ChatGPT account":
            default = "https://chatgpt.com/backend-api/codex"
        return self.settings.probe_url or str(url or default)

    def login_kind(self) -> str | None:
        config = self._config()
        if name := lookup(config, "model_providers", str(config.get("model_provider")), "env_key"):
            return f"API key in {name}"
        stored = read_table(self.home / "auth.json", json.loads)
        if stored.get("tokens"):
            return "ChatGPT account"
        return "stored API key" if stored.get("OPENAI_API_KEY") else None

    def trusts(self, cwd: str) -> bool:
        projects = self._config().get("projects")
        levels = (lookup(projects, str(folder), "trust_level") for folder in project_folders(cwd))
        return next(filter(None, levels), None) == "trusted"

    def folder_settings(self, cwd: str) -> list[str]:
        folders = [folder for folder in project_folders(cwd) if folder / ".codex" != self.home]
        return present(folders, _FOLDER_SETTINGS)

    def _config(self) -> dict[str, Any]:
        return read_table(self.home / "config.toml", tomllib.loads)
