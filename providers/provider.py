"""One configured provider: how its agent is found, checked and started."""

import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import trio

from logs.redaction import Redactor, secrets_in
from providers.agent import Agent
from providers.commands import Launch, as_argv
from providers.errors import ProviderError
from providers.events import AuthState, Mode
from providers.launcher import Launcher
from providers.offer import Conversation, Offer
from providers.settings import ProviderSettings
from providers.stages import Stages

_COLLISION_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)


@dataclass(frozen=True)
class Site:
    """What all providers of one host share."""

    environment: dict[str, str]  # What a child inherits.
    packages: Path
    home: Path  # The host's own, which agents are denied.
    redact: Redactor


class Provider(ABC):
    """Apart from `login_command`, its plain methods only read files, so doctor can use them."""

    kind: ClassVar[str]
    home_variable: ClassVar[str | None] = None
    usual_modes: ClassVar[tuple[Mode, ...]] = ()  # To offer until an agent has listed its own.
    login_stage: ClassVar[str | None] = None
    # Whether the agent's process takes its folder from the conversation, not from its own cwd.
    # Such a one is started outside any project, and may be started before it is needed.
    folder_free: ClassVar[bool] = True
    can_ignore_folder_settings: ClassVar[bool] = True

    def __init__(self, name: str, settings: ProviderSettings, site: Site) -> None:
        self.name, self.settings, self.site = name, settings, site
        self.standby = self.folder_free if settings.standby is None else settings.standby
        self.environment = site.environment | settings.env
        self.user_home = Path(self.environment.get("HOME") or Path.home())
        # Only if configured: on macOS even the default value selects another login.
        if settings.home and self.home_variable:
            self.environment[self.home_variable] = str(Path(settings.home).expanduser())
        # As last reported by an agent:
        self.offer = Offer(modes=[*self.usual_modes])
        self.auth_state: AuthState = "unknown"
        argv = [*as_argv(settings.command or []), *as_argv(settings.adapter or [])]
        site.redact.learn(secrets_in(self.environment, argv))
        site.redact.learn(self.environment.get(name, "") for name in settings.required_env)

    @property
    def configured_command(self) -> str | None:
        command = self.settings.command
        return shlex.join(command) if isinstance(command, list) else command

    @property
    def configured_home(self) -> str | None:
        return self.environment.get(self.home_variable or "") or None

    def resolve(self, stages: Stages | None = None) -> Launch:
        """The agent's program, found afresh. Raises if it could not be started."""
        stages = stages or Stages()
        with stages.step("command_resolution"):
            launch = self.find_command()
        if self.settings.required_env:
            with stages.step("credentials"):
                if unset := self.unset_variables():
                    message = f"Not set when the host started: {', '.join(unset)}."
                    raise ProviderError("provider_credentials_unavailable", message)
        return launch

    def unset_variables(self) -> list[str]:
        return [name for name in self.settings.required_env if not self.environment.get(name)]

    @abstractmethod
    def find_command(self) -> Launch: ...

    @abstractmethod
    def new_agent(self) -> Agent: ...

    @abstractmethod
    def login_command(self) -> Launch: ...

    def endpoint(self, cwd: str | None = None) -> str | None:
        """The base URL of the model service. It may hold a password."""
        return self.settings.probe_url

    def login_kind(self) -> str | None:
        """Which kind of credential sessions will use, as far as files and variables tell."""
        return None

    def trusts(self, cwd: str) -> bool:
        """Whether the user has trusted this folder in the agent's own CLI."""
        return False

    def folder_settings(self, cwd: str) -> list[str]:
        """The folder's own hooks, servers and rules, which load only if it is trusted."""
        return []

    def state_files(self) -> list[Path]:
        """The settings and logins that a running process might not notice a change in."""
        return []

    async def preflight(self, launcher: Launcher, launch: Launch, stages: Stages) -> None:
        """Checks that run the program. A spare has already passed them."""
        return

    async def check_login(self, launcher: Launcher, launch: Launch) -> AuthState:
        """The `login_stage`. It runs beside the agent's boot, and never fails."""
        return "unknown"

    def collided(self, error: ProviderError) -> bool:
        """Whether a process failed only because another was starting at the same moment."""
        return False

    async def spawn(
        self,
        launcher: Launcher,
        launch: Launch,
        stages: Stages,
        *,
        cwd: str = "/",
        stage: str = "initialize",
        seconds: float | None = None,
    ) -> Agent:
        """Start a process and shake hands. It has no conversation yet; the caller must close it."""
        agent = self.new_agent()
        try:
            with stages.waiting(stage, seconds):
                for pause in (*_COLLISION_PAUSES, None):
                    try:
                        await agent.wire.start(launcher, launch, "/" if self.folder_free else cwd)
                        await agent.initialize()
                        break
                    except ProviderError as error:
                        if pause is None or not self.collided(error):
                            raise
                    await agent.wire.close()
                    await trio.sleep(pause)
                    agent = self.new_agent()
        except BaseException as error:
            await agent.abandon(error)
            raise
        return agent

    async def conversations(self, launcher: Launcher) -> list[Conversation]:
        stages = Stages()
        stages.limit(self.settings.ready_timeout)
        agent = await self.spawn(launcher, self.resolve(), stages)
        try:
            with stages.waiting("listing its conversations"):
                return await agent.conversations()
        finally:
            await agent.wire.close()
