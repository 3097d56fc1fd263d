"""What an owner can do in the host's control room. Runs on Trio."""

import os
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

import trio

from host.context import Host
from host.matrix.settings import MatrixSettings
from sessions.records import SessionInfo, StartRequest

HELP = """\
!start FOLDER [PROVIDER] — start a session, in a room of its own
!ls — list the latest sessions"""
_NO_FOLDERS = "none. Set `folders` under [matrix] in the config file, then restart the host."
_LISTED = 20


async def control(
    host: Host, settings: MatrixSettings, command: str, rest: str, request_id: str
) -> str:
    providers = [*host.config.all_providers, *host.config.aliases]
    folders = ", ".join(settings.folders) or _NO_FOLDERS
    choices = f"Folders: {folders}\nProviders: {', '.join(providers)}"
    if command == "start" and rest:
        folder, provider = _arguments(rest, providers)
        if cwd := await trio.to_thread.run_sync(allowed_folder, folder, settings.folders):
            return await _start(host, settings, cwd, provider, request_id)
        # One answer whether or not it exists, so that the room learns nothing about other folders.
        nor = ", nor does it end in a provider" if not provider and " " in folder else ""
        return f"⚠️ “{folder}” is not a folder under matrix.folders{nor}.\n{choices}"
    if command == "ls":
        latest = await host.sessions.history(limit=_LISTED)
        return "\n\n".join(_entry(info, settings) for info, _ in latest) or "There are no sessions."
    return f"{HELP}\n{choices}"


def _arguments(text: str, providers: Collection[str]) -> tuple[str, str | None]:
    """A folder may have spaces in its name, and needs no quotes, which phones would curl."""
    *rest, last = text.rsplit(None, 1)
    provider = next((name for name in (last, last.lower()) if rest and name in providers), None)
    return (rest[0] if provider else text).strip("\"'“”"), provider


async def _start(
    host: Host, settings: MatrixSettings, cwd: Path, provider: str | None, request_id: str
) -> str:
    request = StartRequest(
        cwd=str(cwd),
        provider=provider,
        # Whoever runs the homeserver can speak as an owner, and must not get full access.
        mode="ask" if host.config.default_mode == "full_access" else None,
        request_id=request_id,
    )
    started = await host.sessions.start(request)
    if started.mode == "full_access":  # An agent's own default, where it lacks the mode asked for.
        await host.sessions.delete(started.session_id)
        return f"{started.provider} starts with full access, so start it in the app instead."
    return f"Started {_entry(started, settings)}"


def allowed_folder(folder: str, roots: list[str]) -> Path | None:
    """Where `folder` really is. A relative one is in a root, or begins with a root's name."""
    if "\0" in folder:
        return None
    listed = [Path(os.path.expanduser(root)) for root in roots]
    real_roots = [os.path.realpath(root) for root in listed]
    for base in (*listed, *(root.parent for root in listed)):
        path = Path(os.path.realpath(base / os.path.expanduser(folder)))
        if any(map(path.is_relative_to, real_roots)) and os.path.isdir(path):
            return path
    return None


def _entry(info: SessionInfo, settings: MatrixSettings) -> str:
    entry = f"{info.name} ({info.provider}, {info.state}) in {info.cwd}"
    if info.room.kind != "matrix":
        return entry
    server = settings.user_id.partition(":")[2]
    return f"{entry}\nhttps://matrix.to/#/{quote(info.room.id, safe='!:')}?via={quote(server)}"
