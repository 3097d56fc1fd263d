"""A folder's uncommitted changes, read without writing to its repository or running its code.

A repository's config can name programs for git to run: a file monitor, hooks, filters, diff
drivers, the transport of a partial clone, and all of these again in each submodule. Every one is
turned off here.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import trio

from sessions.faults import HostError

MAX_BYTES = 2 * 1024 * 1024
MAX_UNTRACKED = 2000
TIMEOUT = 20

_SETTINGS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.splitIndex": "false",  # Or writing our copy of the index would add a file to theirs.
    "core.bigFileThreshold": str(MAX_BYTES),  # Larger files are named, and never loaded.
    "core.quotePath": "false",
}
_VARIABLES = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
_DIFF = ("--patch", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")


class Diff(NamedTuple):
    repository: bool
    text: str = ""
    truncated: bool = False


class _GitFailed(Exception):
    pass


class _Git:
    def __init__(self, folder: str, environment: Mapping[str, str]) -> None:
        self.folder = folder
        self.settings = dict(_SETTINGS)
        self.variables = {k: v for k, v in environment.items() if not k.startswith("GIT_")}
        self.variables |= _VARIABLES

    async def __call__(self, *arguments: str, stdin: bytes = b"", check: bool = True) -> bytes:
        """Its output. One that is longer than `MAX_BYTES` is not whole: git was stopped."""
        # Unlike `-c`, variables can carry a key with "=" in it, which a filter's name may have.
        variables = {**self.variables, "GIT_CONFIG_COUNT": str(len(self.settings))}
        for number, (key, value) in enumerate(self.settings.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        output = bytearray()
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as complaints:
            given.write(stdin)
            given.seek(0)
            # With `-C` rather than `cwd`, a "." on PATH cannot find the folder's own `git`.
            child = await trio.lowlevel.open_process(
                ["git", "-C", self.folder, *arguments],
                env=variables,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=complaints,
            )
            assert child.stdout
            try:
                async for chunk in child.stdout:
                    output += chunk
                    if len(output) > MAX_BYTES:
                        return bytes(output)
                await child.wait()
            finally:
                child.kill()
                with trio.CancelScope(shield=True):
                    await child.wait()
                    await child.stdout.aclose()
            if check and child.returncode:
                complaints.seek(0)
                raise _GitFailed(complaints.read(2000).decode(errors="replace").strip())
        return bytes(output)

    async def line(self, *arguments: str, check: bool = True) -> str:
        return os.fsdecode(await self(*arguments, check=check)).removesuffix("\n")


async def uncommitted(folder: str, environment: Mapping[str, str]) -> Diff:
    """The difference between HEAD and the files under `folder`, untracked ones included."""
    try:
        with trio.fail_after(TIMEOUT), tempfile.TemporaryDirectory(prefix="oysterun-") as scratch:
            return await _diff(_Git(folder, environment), Path(scratch))
    except trio.TooSlowError:
        reason = f"git took more than {TIMEOUT} seconds."
    except OSError as error:
        reason = f"{error.filename or 'git'}: {error.strerror}."
    except _GitFailed as error:
        reason = str(error)
        if "fatal: not a git repository" in reason:
            return Diff(repository=False)
    raise HostError(
        "conflict",
        f"The folder's changes cannot be read: {reason}",
        hint="Check that `git status` works in that folder.",
    )


async def _diff(git: _Git, scratch: Path) -> Diff:
    version = (await git.line("version")).split()[2]
    if [int(part) for part in version.split(".")[:2]] < [2, 31]:
        raise _GitFailed(f"git {version} would ignore the settings that make this safe; use 2.31+.")
    if await git.line("rev-parse", "--is-inside-work-tree") != "true":
        return Diff(repository=False)
    await _disarm_filters(git)
    base = await git.line("rev-parse", "--quiet", "--verify", "HEAD^{tree}", check=False)
    base = base or await git.line("hash-object", "-t", "tree", "--stdin")  # No commit yet.

    index = Path(git.folder, await git.line("rev-parse", "--git-path", "index"))
    with suppress(FileNotFoundError):  # With its time, by which git judges whom to trust in it.
        await trio.to_thread.run_sync(shutil.copy2, index, scratch / "index")
    git.variables["GIT_INDEX_FILE"] = str(scratch / "index")
    all_listed = await _list_untracked(git, base)

    patch = await git("diff-index", *_DIFF, base, "--", ".")
    whole = len(patch) <= MAX_BYTES
    if not whole:
        patch = patch[: patch.rfind(b"\n", 0, MAX_BYTES) + 1]
    return Diff(True, patch.decode(errors="replace"), truncated=not (whole and all_listed))


async def _disarm_filters(git: _Git) -> None:
    keys = await git("config", "--list", "--name-only", "--null")
    if len(keys) > MAX_BYTES:
        raise _GitFailed("its git config is too large to check.")
    for key in os.fsdecode(keys).split("\0"):
        if key.startswith("filter."):
            git.settings[key] = ""  # No command; and for `required`, false.


async def _list_untracked(git: _Git, any_object: str) -> bool:
    """Enter untracked files into our copy of the index, and say whether all of them fitted.

    An entry without a size or a time never matches its file, so git reads the file and never
    the object. `git add --intent-to-add` would write an object, and look into submodules.
    """
    listing = await git("ls-files", "-z", "--others", "--exclude-standard", "--full-name")
    paths = [path for path in listing.split(b"\0")[:-1] if not path.endswith(b"/")]
    entries = (b"100644 %b\t%b\0" % (any_object.encode(), path) for path in paths[:MAX_UNTRACKED])
    await git("update-index", "-z", "--index-info", stdin=b"".join(entries))
    return len(paths) <= MAX_UNTRACKED and len(listing) <= MAX_BYTES
