"""What an owner can do in the host's control room. Runs on Trio."""

import os
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

import trio

from host.context import Host
from host.matrix.settings import MatrixSettings
from sessions.faults import HostError
from sessions.records import SessionInfo, StartRequest

HELP = """\
!start FOLDER [PROVIDER] — start a session, in a room of its own
!ls — list the latest sessions"""
_LISTED = 20


async def control(
    host: Host, settings: MatrixSettings, command: str, rest: str, request_id: str
) -> str:
    providers = [*host.config.all_providers, *host.config.aliases]
    if command == "start" and rest:
        return await _start(host, settings, *_arguments(rest, providers), request_id)
    if command == "ls":
        latest = await host.sessions.history(limit=_LISTED)
        return "\n\n".join(_entry(info, settings) for info, _ in latest) or "There are no sessions."
    folders = ", ".join(settings.folders) or "none; set `folders` under [matrix]"
    return f"{HELP}\nFolders: {folders}\nProviders: {', '.join(providers)}"


def _arguments(text: str, providers: Collection[str]) -> tuple[str, str | None]:
    """A folder may have spaces in its name, and needs no quotes, which phones would curl."""
    words = text.rsplit(None, 1)
    folder, provider = words if len(words) == 2 and words[1] in providers else (text, None)
    return (folder or "").strip("\"'“”"), provider


async def _start(
    host: Host, settings: MatrixSettings, folder: str, provider: str | None, request_id: str
) -> str:
    cwd = await trio.to_thread.run_sync(allowed_folder, folder, settings.folders)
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
        return f"{started.provider} starts with full access, so it cannot be started from here."
    return f"Started {_entry(started, settings)}"


def allowed_folder(folder: str, roots: list[str]) -> Path:
    """Where `folder` really is. A relative one is looked for in each of the `roots`."""
    if "\0" not in folder:
        real_roots = [Path(os.path.realpath(os.path.expanduser(root))) for root in roots]
        named = os.path.expanduser(folder)
        for root in real_roots:
            path = Path(os.path.realpath(root / named))
            if any(map(path.is_relative_to, real_roots)) and os.path.isdir(path):
                return path
    listed = ", ".join(roots) or "which is empty"
    # One answer whether or not it exists, so that the room learns nothing about other folders.
    raise HostError(
        "invalid_request",
        f"“{folder}” is not a folder under matrix.folders ({listed}).",
        hint="!help lists the folders and the providers.",
    )


def _entry(info: SessionInfo, settings: MatrixSettings) -> str:
    entry = f"{info.name} ({info.provider}, {info.state}) in {info.cwd}"
    if info.room.kind != "matrix":
        return entry
    server = settings.user_id.partition(":")[2]
    return f"{entry}\nhttps://matrix.to/#/{quote(info.room.id, safe='!:')}?via={quote(server)}"
