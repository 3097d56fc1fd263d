"""The one crossing between Trio, which runs the sessions, and asyncio, which runs aiohttp.

A call in either direction blocks neither loop, and cancelling the caller cancels the call.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple

import trio

T = TypeVar("T")
Args = TypeVarTuple("Args")


class Crossing:
    """Made on the Trio thread. Calls into Trio run in `nursery`, which must outlive `loop`."""

    def __init__(self, nursery: trio.Nursery, loop: asyncio.AbstractEventLoop) -> None:
        self._nursery = nursery
        self._token = trio.lowlevel.current_trio_token()
        self._loop = loop

    async def to_trio(self, function: Callable[[*Args], Awaitable[T]], *args: *Args) -> T:
        future: asyncio.Future[T] = self._loop.create_future()
        scope = trio.CancelScope()

        def settle(setter: Callable[[Any], None], value: object) -> None:
            with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
                self._loop.call_soon_threadsafe(lambda: future.done() or setter(value))

        async def run() -> None:
            with scope:
                try:
                    settle(future.set_result, await function(*args))
                except Exception as error:
                    settle(future.set_exception, error)

        self._token.run_sync_soon(self._nursery.start_soon, run)
        try:
            return await future
        except asyncio.CancelledError:
            self._token.run_sync_soon(scope.cancel)
            raise

    async def to_asyncio(
        self, function: Callable[[*Args], Coroutine[Any, Any, T]], *args: *Args
    ) -> T:
        done = trio.Event()
        future = asyncio.run_coroutine_threadsafe(function(*args), self._loop)
        future.add_done_callback(lambda _: self._token.run_sync_soon(done.set))
        try:
            await done.wait()
        finally:
            future.cancel()
        return future.result()
