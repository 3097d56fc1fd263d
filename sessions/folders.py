"""The folder that a session works in: whether it is one, and whether the user trusts it."""

import os
from contextlib import suppress
from pathlib import Path

from providers.provider import Provider
from sessions.faults import invalid
from sessions.store.store import Store

_TRUSTED = "trusted:"


def check_folder(cwd: str) -> str:
    """Codex would accept a missing folder, and other agents would blame their own program."""
    with suppress(ValueError, OSError, RuntimeError):
        if (path := Path(cwd).expanduser()).is_absolute() and path.is_dir():
            if not os.access(path, os.R_OK | os.X_OK):
                raise invalid("cwd", f"The host may not read the folder {cwd}.")
            return str(path.resolve()).encode().decode()
    if cwd.startswith(("/", "~")):
        raise invalid("cwd", f"There is no folder at {cwd}.")
    raise invalid("cwd", "`cwd` must be an absolute path, or begin with ~.")


def is_trusted(store: Store, provider: Provider, cwd: str) -> bool:
    return store.get_value(_TRUSTED + cwd) is not None or provider.trusts(cwd)


def grant_trust(store: Store, cwd: str) -> None:
    store.put_value(_TRUSTED + cwd, b"")


async def withdraw_trust(store: Store, cwd: str) -> None:
    if store.get_value(_TRUSTED + cwd) is not None:
        await store.delete_value(_TRUSTED + cwd)
