"""The pinned agent packages that the host manages. Nothing else ever downloads."""

import fcntl
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from logs.redaction import Redactor, secrets_in

_INSTALL_TIMEOUT = 1800


class InstallError(Exception):
    """The message says why, and what to do."""


@dataclass(frozen=True)
class Package:
    """`script` and `binary` lie under `node_modules`; `binary` is a glob over platforms."""

    name: str
    npm_name: str
    version: str
    binary: str
    script: str | None = None

    @property
    def spec(self) -> str:
        return f"{self.npm_name}@{self.version}"

    def folder(self, packages_dir: Path) -> Path:
        return packages_dir / f"{self.name}-{self.version}"

    def binary_in(self, folder: Path) -> Path | None:
        modules = folder / "node_modules"
        found = sorted(modules.glob(self.binary)) if os.path.isdir(modules) else []
        return next((path for path in found if os.access(path, os.X_OK)), None)

    def problem(self, packages_dir: Path) -> str | None:
        """Why the package is not whole, if it is not."""
        return self._problem(self.folder(packages_dir))

    def _problem(self, folder: Path) -> str | None:
        if not os.path.isdir(folder):
            return f"{self.spec} is not installed in {folder.parent}."
        if self.script and not os.path.isfile(folder / "node_modules" / self.script):
            return f"{self.spec} in {folder} is incomplete: {self.script} is missing."
        if self.binary_in(folder) is None:
            return f"{self.spec} in {folder} is incomplete: its native binary is missing."
        return None

    def install(self, packages_dir: Path) -> Path:
        """Make the package whole. A start sees all of it or none, and installs take turns."""
        folder = self.folder(packages_dir)
        if self._problem(folder) is None:
            return folder
        draft = folder.with_name(f".{folder.name}.draft")
        try:
            packages_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (packages_dir / f".{self.name}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if self._problem(folder) is not None:
                    try:
                        self._download(draft)
                        shutil.rmtree(folder, ignore_errors=True)
                        draft.rename(folder)
                    finally:
                        shutil.rmtree(draft, ignore_errors=True)
        except OSError as error:
            raise InstallError(
                f"Cannot install into {packages_dir}: {error.strerror}. "
                "Set `packages_dir` in the config file to a folder that you can write."
            ) from None
        return folder

    def _download(self, draft: Path) -> None:
        npm = shutil.which("npm")
        if npm is None:
            raise InstallError("npm is not on PATH. Install Node 26 or newer, then try again.")
        shutil.rmtree(draft, ignore_errors=True)  # Left by an install that was killed.
        draft.mkdir(mode=0o700)
        flags = ["--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"]
        argv = [npm, "install", "--prefix", str(draft), *flags, self.spec]
        try:
            run = subprocess.run(
                argv, cwd=draft, capture_output=True, errors="replace", timeout=_INSTALL_TIMEOUT
            )
        except subprocess.TimeoutExpired:
            raise InstallError(f"npm stalled on {self.spec}. Check the network.") from None
        if run.returncode != 0:
            reason = Redactor(secrets_in(os.environ)).message(run.stderr)
            raise InstallError(
                f"npm could not install {self.spec}:\n{reason}\nIt needs its registry, and a "
                "cache that it can write (`npm_config_cache` moves that)."
            )
        if problem := self._problem(draft):
            raise InstallError(f"{problem} It may have no build for this system.")


PACKAGES = {
    "claude": Package(
        "claude",
        "@agentclientprotocol/claude-agent-acp",
        "0.119.2",
        binary="@anthropic-ai/claude-agent-sdk-*/claude",
        script="@agentclientprotocol/claude-agent-acp/dist/index.js",
    ),
    "codex": Package("codex", "@openai/codex", "0.182.0", "@openai/codex-*/vendor/*/bin/codex"),
}
