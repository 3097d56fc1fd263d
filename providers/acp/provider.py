"""An ACP agent that the user has configured."""

from providers.acp.agent import AcpAgent
from providers.commands import Launch, find
from providers.folders import present, project_folders
from providers.provider import Provider


class AcpProvider(Provider):
    kind = "acp"
    folder_free = False
    can_ignore_folder_settings = False  # ACP has no way to ask for that.

    def find_command(self) -> Launch:
        return find(self.settings.command or self.name, self.environment)

    def folder_settings(self, cwd: str) -> list[str]:
        """opencode has no notion of trust, and runs a folder's plugins whatever it is told."""
        if "opencode" not in (self.configured_command or ""):
            return []
        return present(project_folders(cwd), ("opencode.json", "opencode.jsonc", ".opencode"))

    def new_agent(self) -> AcpAgent:
        return AcpAgent(self)

    def login_command(self) -> Launch:
        """ACP names no login command, but an agent's own interface offers one."""
        launch = self.find_command()
        switches = ("acp", "--acp", "--experimental-acp")
        return Launch([word for word in launch.argv if word not in switches], launch.env)
