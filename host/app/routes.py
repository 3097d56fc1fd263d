"""The app's routes. All but its files are as open to another client as to ours."""

from collections.abc import AsyncIterator
from pathlib import Path

import trio
from aiohttp import web

from host.app import files
from host.app.changes import uncommitted
from host.app.credentials import CREDENTIALS, Credentials
from host.app.folders import MAX_FOLDERS, browse
from host.app.messages import (
    Changes,
    CredentialList,
    CredentialRef,
    Exchange,
    FolderRef,
    Folders,
    Granted,
    LoginLink,
)
from host.context import Host
from host.http.connections import close_revoked
from host.http.messages import Done, Nothing, SessionRef
from host.http.replies import json_reply
from host.http.routing import HOST, Routes


async def _lifetime(app: web.Application) -> AsyncIterator[None]:
    host = app[HOST]
    app[CREDENTIALS] = Credentials(host.home.path / "credentials.json", host.token)
    yield


routes = Routes(lifetime=_lifetime)


@routes.raw("GET", "/", public=True, status=302)
async def go_to_app(http: web.Request) -> web.StreamResponse:
    """Redirect to the app."""
    return web.Response(status=302, headers={"Location": "/app"})


@routes.raw("GET", "/app/terminal", public=True, content_type="text/html")
@routes.raw("GET", "/app", public=True, content_type="text/html")
async def app_page(http: web.Request) -> web.StreamResponse:
    """The web app."""
    return files.page()


@routes.raw("GET", "/app/static/{name}", public=True, content_type="*/*")
async def app_file(http: web.Request) -> web.StreamResponse:
    """One of the web app's files."""
    return files.asset(http.match_info["name"])


@routes.raw("POST", "/auth/code", gives=LoginLink)
async def make_login_link(http: web.Request, request: Nothing) -> web.StreamResponse:
    """Make a login link, which works once and for five minutes."""
    host = http.app[HOST]
    code, link = http.app[CREDENTIALS].new_code()
    path, public = f"/app#code={code}", host.config.public_url
    return json_reply(
        LoginLink(host.url + path, public and public.rstrip("/") + path, link.expires_at)
    )


@routes.raw("POST", "/auth/exchange", gives=Granted, public=True)
async def exchange_code(http: web.Request, request: Exchange) -> web.StreamResponse:
    """Exchange a login link's code for a credential, which lasts until it is revoked."""
    return json_reply(await http.app[CREDENTIALS].exchange(request.code, request.label))


@routes.raw("GET", "/auth/credentials", gives=CredentialList)
async def list_credentials(http: web.Request, request: Nothing) -> web.StreamResponse:
    """List the credentials and the unused login links, oldest first."""
    return json_reply(http.app[CREDENTIALS].listing())


@routes.raw("POST", "/auth/revoke", gives=Done)
async def revoke_credential(http: web.Request, request: CredentialRef) -> web.StreamResponse:
    """Revoke a credential or an unused login link, and close its sockets and event streams."""
    try:
        await http.app[CREDENTIALS].revoke(request.credential_id)
    finally:
        close_revoked(http.app)
    return json_reply(Done())


@routes.json("GET", "/folders")
async def list_folders(host: Host, request: FolderRef) -> Folders:
    """List the folders inside a folder, and those that sessions have used."""
    folder, names = await trio.to_thread.run_sync(browse, request.path, abandon_on_cancel=True)
    return Folders(
        path=str(folder),
        parent=None if folder.parent == folder else str(folder.parent),
        folders=names[:MAX_FOLDERS],
        truncated=len(names) > MAX_FOLDERS,
        recent=host.sessions.store.recent_folders(),
    )


@routes.json("GET", "/session/changes")
async def show_changes(host: Host, request: SessionRef) -> Changes:
    """The git diff of a session's folder against HEAD, untracked files included."""
    cwd = host.sessions.get(request.session_id).info().cwd
    diff = await uncommitted(cwd, host.site.environment)
    folder = Path(cwd).resolve()
    others = [
        other
        for other in host.sessions.running()
        if other.session_id != request.session_id
        and Path(other.cwd).resolve().is_relative_to(folder)
    ]
    return Changes(diff.repository, diff.text, diff.truncated, others)
