"""Waiting: for a change, and for a fault to pass."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from host.matrix.client import MatrixError
from sessions.faults import HostError

type Report = Callable[[str | None], Awaitable[None]]

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0
log = logging.getLogger("host.matrix")


class Signal:
    """Wakes whoever is waiting now."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def fire(self) -> None:
        self._event.set()
        self._event = asyncio.Event()

    async def wait(self, seconds: float | None = None) -> bool:
        """False if the time ran out."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self._event.wait()
        return False

    async def until(self, condition: Callable[[], bool], seconds: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._event.wait()


async def keep_trying[T](attempt: Callable[[], Awaitable[T]], report: Report | None = None) -> T:
    """Repeat `attempt` until it returns, whatever it raises.

    `report` is given each problem but the first, since connections drop now and then, and `None`
    once a reported problem is over.
    """
    pause, failures = _FIRST_PAUSE, 0
    while True:
        try:
            result = await attempt()
        except Exception as error:
            failures += 1
            if failures == 1 and not isinstance(error, MatrixError | HostError):
                log.exception("Matrix: unexpected error")
            if report and failures > 1:
                await report(str(error) or type(error).__name__)
            asked = error.retry_after if isinstance(error, MatrixError) else None
            await asyncio.sleep(max(pause, asked or 0))
            pause = min(pause * 2, _LONGEST_PAUSE)
        else:
            if report and failures > 1:
                await report(None)
            return result
