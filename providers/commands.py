"""Finding a command and its interpreter, without running either."""

import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from providers.errors import ProviderError


@dataclass(frozen=True)
class Launch:
    """A program that is ready to run. No shell is involved."""

    argv: list[str]
    env: dict[str, str]

    def plus(self, *arguments: str) -> Launch:
        return Launch([*self.argv, *arguments], self.env)

    def __str__(self) -> str:
        return shlex.join(self.argv)


def as_argv(command: str | list[str]) -> list[str]:
    return [command] if isinstance(command, str) else command


def matches(program: str, environment: Mapping[str, str]) -> list[str]:
    """Every executable that `program` could mean, best first. Shims are left as they are."""
    if program.startswith("~/"):
        program = str(Path(environment.get("HOME") or Path.home(), program[2:]))
    # A relative PATH entry would let whatever folder we are in supply the program.
    folders = [folder for folder in os.get_exec_path(environment) if folder.startswith("/")]
    found = (shutil.which(program, path=folder) for folder in folders or ["/"])
    return list(dict.fromkeys(str(Path(path).absolute()) for path in found if path))


def interpreter(program: str) -> str | None:
    """The name or path of what runs a script, from its `#!` line."""
    try:
        with Path(program).open("rb") as file:
            line = file.readline(512)
    except OSError:
        return None  # A binary may be executable without being readable.
    words = os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []
    if words and Path(words[0]).name == "env":
        words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    return words[0] if words else None


def find(command: str | list[str], environment: Mapping[str, str]) -> Launch:
    program, *arguments = as_argv(command)
    found = matches(program, environment)
    if not found:
        raise ProviderError("provider_command_missing", _why_missing(program))
    # Under a service manager's short PATH, a script's `node` is often only found beside it.
    folders = dict.fromkeys([*os.get_exec_path(environment), str(Path(found[0]).parent)])
    env = {**environment, "PATH": os.pathsep.join(folders)}
    if (needed := interpreter(found[0])) and not matches(needed, env):
        raise ProviderError(
            "provider_command_missing",
            f"{found[0]} was found, but its interpreter `{needed}` was not.",
            hint=f"Install `{needed}`, or add its folder to the host's PATH and restart the host.",
        )
    return Launch([found[0], *arguments], env)


def _why_missing(program: str) -> str:
    if os.path.exists(program) and "/" in program:
        return f"{program} is not an executable file."
    problem = f"{program} does not exist." if "/" in program else f"`{program}` is not on PATH."
    if " " in program:
        problem += " To pass arguments, write the command as a list."
    return problem
