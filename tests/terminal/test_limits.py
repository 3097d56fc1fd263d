"""How many terminals there may be and how long they last, with real shells and small limits."""

import asyncio
import os
from contextlib import aclosing

import psutil
import pytest

from host.terminal.pty import Command
from host.terminal.terminals import Terminals
from sessions.faults import HostError

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def open_attached(terminals, script):
    shell = Command(["/bin/sh", "-c", script], {"PATH": os.defpath})
    terminal = await terminals.open(shell, None, 80, 24)
    assert b"ready" in await terminal.attach().next()
    return terminal


IDLE = "echo ready; read line"
BUSY = "sleep 600 & echo ready; wait"


async def test_only_a_detached_terminal_expires():
    async with aclosing(Terminals(detached_seconds=0.05)) as terminals:
        watched, left = [await open_attached(terminals, IDLE) for _ in range(2)]
        left.detach(left.viewer)
        await left.finished
        assert terminals.find(left.id) is None
        assert terminals.find(watched.id) is watched


async def test_at_the_limit_only_a_forgotten_prompt_makes_room():
    async with aclosing(Terminals(limit=3)) as terminals:
        watched, busy, idle = [await open_attached(terminals, s) for s in (IDLE, BUSY, IDLE)]
        for terminal in (busy, idle):
            terminal.detach(terminal.viewer)
        await open_attached(terminals, IDLE)
        assert [terminals.find(t.id) for t in (watched, busy, idle)] == [watched, busy, None]
        with pytest.raises(HostError, match="3 terminals are in use"):
            await open_attached(terminals, IDLE)


async def test_a_shell_that_ignores_the_hang_up_is_killed():
    async with aclosing(Terminals()) as terminals:
        terminal = await open_attached(terminals, "trap '' HUP; echo ready; exec sleep 600")
        viewer = terminal.viewer
    while isinstance(ending := await viewer.next(), bytes):
        pass
    assert ending == 137


async def test_a_terminal_leaves_no_descriptor_even_if_its_opening_is_cancelled():
    before = psutil.Process().num_fds()
    async with aclosing(Terminals()) as terminals:
        await open_attached(terminals, IDLE)
        opening = asyncio.create_task(open_attached(terminals, IDLE))
        await asyncio.sleep(0)
        opening.cancel()
        await asyncio.wait([opening])
    assert psutil.Process().num_fds() <= before
