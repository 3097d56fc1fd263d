"""The aiohttp server, made from the route tables."""

import logging
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError

from host import __version__
from host.app import routes as app_routes
from host.context import Host
from host.doctor import routes as doctor_routes
from host.http import client_socket, event_stream, host_routes, openapi, session_routes
from host.http.access import Gate, bearer, is_accepted, unauthorized
from host.http.connections import OPEN, close_all
from host.http.replies import BODY_LIMIT, error_reply, json_reply, read_request, too_large
from host.http.routing import HOST, ROUTES, Route
from host.terminal import routes as terminal_routes
from sessions.faults import HostError
from sessions.jobs import as_host_error

logger = logging.getLogger(__name__)

type Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

TABLES = [
    session_routes.routes,
    event_stream.routes,
    client_socket.routes,
    host_routes.routes,
    openapi.routes,
    app_routes.routes,
    terminal_routes.routes,
    doctor_routes.routes,
]
_GATE = web.AppKey("gate", Gate)
_CORS = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Last-Event-ID",
    "Access-Control-Expose-Headers": "X-Oysterun-Trace-Id, X-Oysterun-Version",
    "Access-Control-Max-Age": "600",
}


async def start_server(host: Host, listener: socket.socket) -> web.AppRunner:
    app = web.Application(middlewares=[_guard], client_max_size=BODY_LIMIT + 1)
    app[HOST], app[_GATE], app[OPEN] = host, Gate(host), set()
    app[ROUTES] = [route for table in TABLES for route in table]
    for route in app[ROUTES]:
        app.router.add_route(route.method, route.path, _handler(route))
    app.cleanup_ctx.extend(table.lifetime for table in TABLES if table.lifetime)
    app.on_response_prepare.append(_add_headers)
    app.on_shutdown.append(close_all)
    logger.addFilter(_is_our_fault)
    runner = web.AppRunner(
        app,
        handler_cancellation=True,  # Or a client that hangs up would cancel nothing.
        shutdown_timeout=0.25,
        max_line_size=64 * 1024,  # Room for the longest path, percent-encoded.
        access_log=None,
        logger=logger,
    )
    await runner.setup()
    await web.SockSite(runner, listener).start()
    return runner


async def stop_server(runner: web.AppRunner) -> None:
    for site in runner.sites:
        await site.stop()
    await close_all(runner.app)  # By `on_shutdown`, aiohttp no longer reads the clients' answers.
    await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """What is not even HTTP gets its 400, but does not get to write to the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


def _handler(route: Route) -> Handler:
    async def handle(http: web.Request) -> web.StreamResponse:
        if not (route.public or is_accepted(http.app, bearer(http))):
            raise unauthorized()
        takes_request = route.takes and route.status != HTTPStatus.SWITCHING_PROTOCOLS
        arguments = [await read_request(http, route.takes)] if takes_request else []
        if route.raw:
            reply: web.StreamResponse = await route.handler(http, *arguments)
            return reply
        host = http.app[HOST]
        result = await host.crossing.to_trio(partial(route.handler, host, *arguments))
        return json_reply(result, route.status)

    return handle


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Every request passes the gate, and every failure leaves in the one error shape."""
    try:
        request.app[_GATE].check(request)
        if request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers:
            return web.Response(status=HTTPStatus.NO_CONTENT)
        return await handler(request)
    except web.HTTPNotFound:
        hint = "/openapi.json lists the routes."
        return error_reply(HostError("not_found", "There is no such route.", hint=hint))
    except web.HTTPMethodNotAllowed as error:
        reply = error_reply(HostError("method_not_allowed", "This route takes another method."))
        reply.headers["Allow"] = error.headers["Allow"]
        return reply
    except web.HTTPRequestEntityTooLarge:
        return error_reply(too_large())
    except web.HTTPException, ConnectionError:
        raise
    except Exception as error:
        return error_reply(as_host_error(error))


async def _add_headers(http: web.Request, reply: web.StreamResponse) -> None:
    reply.headers["X-Oysterun-Version"] = __version__
    reply.headers["X-Content-Type-Options"] = "nosniff"
    reply.headers.setdefault("Cache-Control", "no-store")
    if "Origin" in http.headers and http.app[_GATE].allows_origin(http):
        reply.headers.update(_CORS)
        reply.headers["Access-Control-Allow-Origin"] = http.headers["Origin"]
        reply.headers.add("Vary", "Origin")
