"""One session on the host, for asyncio: its events, its latest state, and requests about it."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from host.cli.base import Failure
from host.cli.client import Client, Json, Unreachable

_CHANGES_SESSION = {"state", "delivery", "notice", "user_message"}


class Link:
    def __init__(self, client: Client, session: Json) -> None:
        self._client = client
        self._id: str = session["session_id"]
        self.session = session
        self.offer = client.get("/session/offer", session_id=self._id)
        self.online = True

    async def get(self, route: str, **query: object) -> Json:
        return await _in_thread(partial(self._client.get, route, session_id=self._id, **query))

    async def post(self, route: str, **fields: object) -> None:
        await _in_thread(partial(self._client.post, route, session_id=self._id, **fields))
        if route == "/session/update":  # The one change that no event tells of.
            await self._look()

    async def follow(self, after: int) -> AsyncIterator[list[Json]]:
        """Outlasts a restart of the host. An empty batch says that `online` may have changed."""
        while True:
            batches = self._client.follow(self._id, after)
            try:
                while True:
                    events = await _in_thread(batches.__next__)
                    if not events or any(event["type"] in _CHANGES_SESSION for event in events):
                        await self._look()
                    self.online = True
                    after = events[-1]["seq"] if events else after
                    yield events
            except Unreachable:
                self.online = False
                yield []
                await asyncio.sleep(1)
                with suppress(Failure):
                    self._client = Client.find()  # It may be back on another port.

    async def _look(self) -> None:
        self.session = await self.get("/session/status")
        self.offer = await self.get("/session/offer")


async def _in_thread[T](function: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, a read that is still blocked does not hold up the exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(function())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)
