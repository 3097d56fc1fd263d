"""The routes that are about the host as a whole."""

import trio
from aiohttp import web

from host import __version__
from host.context import Host
from host.http import messages as m
from host.http.replies import json_reply
from host.http.routing import HOST, Routes
from sessions.faults import HostError
from sessions.records import Trace

routes = Routes()


@routes.raw("GET", "/healthz", gives=m.Health, public=True)
async def health(http: web.Request) -> web.StreamResponse:
    """The server is up."""
    return json_reply(m.Health(ok=True, version=__version__))


@routes.raw("GET", "/readyz", gives=m.Readiness, public=True)
async def readiness(http: web.Request) -> web.StreamResponse:
    """Whether the database takes a write. If not, the status is 503, with this same body."""
    host = http.app[HOST]
    try:
        await host.crossing.to_trio(host.sessions.check_storage)
    except HostError:
        return json_reply(m.Readiness(ready=False, storage="unavailable"), 503)
    return json_reply(m.Readiness(ready=True, storage="ok"))


@routes.json("GET", "/providers")
async def providers(host: Host, request: m.Nothing) -> m.Providers:
    """Each provider's availability, login and offer, as far as they are known."""
    config, sessions = host.config, host.sessions
    described = [sessions.describe(provider) for provider in sessions.providers.values()]
    return m.Providers(described, config.aliases, config.default_provider, config.default_mode)


@routes.json("GET", "/provider/conversations")
async def conversations(host: Host, request: m.ProviderRef) -> m.Conversations:
    """The conversations in an agent's own history. A start takes one as `import_id`."""
    return m.Conversations(await host.sessions.conversations(request.provider))


@routes.json("GET", "/traces")
async def traces(host: Host, request: m.ListTraces) -> m.Traces:
    """The latest starts, and turns that failed or fell back."""
    return m.Traces(await trio.to_thread.run_sync(host.sessions.store.traces.recent, request.limit))


@routes.json("GET", "/trace")
async def trace(host: Host, request: m.TraceRef) -> Trace:
    """One trace."""
    return host.sessions.store.traces.get(request.trace_id)
