"""The terminal's WebSocket."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial

from aiohttp import WSCloseCode, WSMessage, WSMsgType, web

from host.http.replies import decode
from host.http.routing import HOST, Routes
from host.http.sockets import send, serve_socket
from host.terminal.messages import (
    Control,
    FromClient,
    TerminalAck,
    TerminalAttached,
    TerminalAuth,
    TerminalError,
    TerminalExit,
    TerminalResize,
    ToClient,
)
from host.terminal.shell import login_command, user_shell
from host.terminal.terminals import Terminal, Terminals, Viewer
from sessions.faults import HostError

TERMINALS = web.AppKey("terminals", Terminals)


async def _lifetime(app: web.Application) -> AsyncIterator[None]:
    app[TERMINALS] = Terminals()
    yield
    await app[TERMINALS].aclose()


routes = Routes(lifetime=_lifetime)


@routes.raw("GET", "/terminal/ws", takes=FromClient, gives=ToClient, public=True, status=101)
async def terminal_socket(http: web.Request) -> web.StreamResponse:
    """A WebSocket to the user's shell. Binary frames are keys one way, and output the other."""
    return await serve_socket(http, TerminalAuth, partial(_converse, http.app))


async def _find_or_open(app: web.Application, hello: TerminalAuth) -> Terminal:
    if terminal := app[TERMINALS].find(hello.terminal_id):
        terminal.pty.resize(hello.cols, hello.rows)
        return terminal
    host, first = app[HOST], None
    if hello.login:
        first = await host.crossing.to_trio(login_command, host, hello.login)
    try:
        shell = await asyncio.to_thread(user_shell, host)
        return await app[TERMINALS].open(shell, first, hello.cols, hello.rows)
    except OSError as error:
        raise HostError(
            "internal_error",
            f"No terminal could be opened: {error}",
            hint="`oysterun doctor` checks the disk and the open-file limit.",
        ) from None


async def _converse(app: web.Application, ws: web.WebSocketResponse, hello: TerminalAuth) -> int:
    try:
        terminal = await _find_or_open(app, hello)
    except HostError as error:
        return await _refuse(ws, error)
    viewer = terminal.attach()
    try:
        async with asyncio.TaskGroup() as group:
            reading = group.create_task(_read_input(ws, terminal, viewer))
            sending = group.create_task(_send_output(ws, terminal, viewer))
            reading.add_done_callback(lambda _: sending.cancel())
            sending.add_done_callback(lambda _: reading.cancel())
    finally:
        terminal.detach(viewer)
    return WSCloseCode.OK if sending.cancelled() else sending.result()


async def _read_input(ws: web.WebSocketResponse, terminal: Terminal, viewer: Viewer) -> None:
    with suppress(ConnectionError):
        async for frame in ws:
            try:
                if viewer is terminal.viewer:
                    _obey(frame, terminal, viewer)
            except HostError as error:
                await send(ws, TerminalError(error.body))


def _obey(frame: WSMessage, terminal: Terminal, viewer: Viewer) -> None:
    if frame.type is WSMsgType.BINARY:
        terminal.pty.write(frame.data)
    elif frame.type is WSMsgType.TEXT:
        match decode(frame.data, Control):
            case TerminalResize(cols, rows):
                terminal.pty.resize(cols, rows)
            case TerminalAck(count):
                terminal.acknowledge(viewer, count)


async def _send_output(ws: web.WebSocketResponse, terminal: Terminal, viewer: Viewer) -> int:
    await send(ws, TerminalAttached(terminal.id, viewer.replayed))
    while isinstance(news := await viewer.next(), bytes):
        await send(ws, news)
    if news == "taken_over":
        hint = "Attach again to take it back."
        error = HostError("conflict", "Another window has this terminal.", hint=hint)
        return await _refuse(ws, error)
    await send(ws, TerminalExit(news))
    return WSCloseCode.OK


async def _refuse(ws: web.WebSocketResponse, error: HostError) -> int:
    await send(ws, TerminalError(error.body))
    return 4000 + error.status
