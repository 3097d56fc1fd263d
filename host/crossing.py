"""The one crossing between Trio, which runs the sessions, and asyncio, which runs aiohttp.

A call in either direction blocks neither loop, and cancelling the caller cancels the call.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any

import trio

_READER_THREADS = 4


class Crossing:
    """Made on the Trio thread. Calls into Trio run in `nursery`, which must outlive `loop`."""

    def __init__(self, nursery: trio.Nursery, loop: asyncio.AbstractEventLoop) -> None:
        self._nursery = nursery
        self._token = trio.lowlevel.current_trio_token()
        self._loop = loop

    def call_soon[*Args](self, function: Callable[[*Args], object], *args: *Args) -> None:
        """From Trio's thread, call a plain function on asyncio's."""
        with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
            self._loop.call_soon_threadsafe(function, *args)

    async def to_trio[*Args, T](self, function: Callable[[*Args], Awaitable[T]], *args: *Args) -> T:
        future: asyncio.Future[T] = self._loop.create_future()
        scope = trio.CancelScope()

        def settle(setter: Callable[[Any], None], value: object) -> None:
            self.call_soon(lambda: None if future.done() else setter(value))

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

    async def to_asyncio[*Args, T](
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


@asynccontextmanager
async def open_crossing() -> AsyncIterator[Crossing]:
    """Run an asyncio loop on a thread of its own, for as long as the block."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(_READER_THREADS))
    stop = asyncio.Event()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(stop.wait())

    thread = threading.Thread(target=run, name="asyncio")
    thread.start()
    async with trio.open_nursery() as nursery:
        crossing = Crossing(nursery, loop)
        try:
            yield crossing
        finally:
            # The loop goes first: a call into a nursery that has closed would crash Trio.
            crossing.call_soon(stop.set)
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(thread.join)
        nursery.cancel_scope.cancel()
