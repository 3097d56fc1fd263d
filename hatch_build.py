"""Bundles the web app into host/app/static when the package is built or installed."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NO_NODE = (
    "Building Oysterun's web app needs Node.js 26 or later, and `npm` is not on PATH. "
    "Install Node.js (https://nodejs.org) and try again, or install a built wheel."
)
NPM_FAILED = (
    "Could not bundle the web app: `npm {}` failed, as it says above. It needs Node.js 26 or "
    "later, its registry, and a cache that it can write (`npm_config_cache` moves that)."
)


class BundleApp(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        web = Path(self.root, "host/app/web")
        npm = shutil.which("npm")
        if npm is None:
            raise SystemExit(NO_NODE)
        commands = [["run", "build"]]
        if not _is_installed(web):
            # A developer also needs the checkers, and `npm ci` removes what it does not install.
            developing = version == "editable" or (web / "node_modules").exists()
            extent = "--include=dev" if developing else "--omit=dev"
            commands.insert(0, ["ci", extent, "--ignore-scripts", "--no-audit", "--no-fund"])
        for command in commands:
            if subprocess.run([npm, *command], cwd=web, check=False).returncode:
                raise SystemExit(NPM_FAILED.format(" ".join(command)))
        # Git ignores the bundle, so hatchling would leave it out.
        build_data["artifacts"].append("/host/app/static")


def _is_installed(web: Path) -> bool:
    """Whether node_modules has the locked version of everything that the bundle needs."""
    record = web / "node_modules/.package-lock.json"
    if not record.exists():
        return False
    installed = json.loads(record.read_bytes())["packages"]
    locked = json.loads((web / "package-lock.json").read_bytes())["packages"]
    return all(
        installed.get(path, {}).get("version") == package["version"]
        for path, package in locked.items()
        if path and not (package.get("dev") or package.get("optional"))
    )
