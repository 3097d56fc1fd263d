"""The host's share of the homeserver's rate limit.

Synapse counts messages and new rooms against one allowance, so a long answer could use up what
a start needs. This keeps a copy of that allowance. The less urgent a request, the more of it
must be left over, and the most urgent request that is waiting goes first.
"""

import math
import time
from collections.abc import Awaitable, Callable
from enum import IntEnum

from host.matrix.client import MatrixError
from host.matrix.waiting import Signal


class Need(IntEnum):
    """The value is the number of requests that must be left afterwards."""

    START = 0
    OWNER = 1  # The owner is waiting: for a command's reply, or to be asked.
    ANSWER = 2
    DETAIL = 5


class Budget:
    def __init__(self, burst: int, per_second: float) -> None:
        self._burst, self._rate = burst, per_second
        self._empty_at = -math.inf  # The allowance is what has trickled in since then.
        self._held_until = -math.inf
        self._waiting: dict[object, Callable[[], Need]] = {}
        self._changed = Signal()

    async def spend[T](
        self,
        need: Callable[[], Need],
        request: Callable[[], Awaitable[T]],
        patience: float = math.inf,
    ) -> T:
        """Make `request` in its turn, and again after a 429 that asks for at most `patience`."""
        while True:
            await self._take(need)
            try:
                return await request()
            except MatrixError as error:
                self._empty_at -= 1 / self._rate  # What failed was not counted.
                if error.retry_after is None or error.retry_after > patience:
                    raise
                self._held_until = time.monotonic() + error.retry_after
                self._empty_at = self._held_until - 1 / self._rate
            finally:
                self.reconsider()

    def reconsider(self) -> None:
        """Call when the need of a waiting request may have changed."""
        self._changed.fire()

    async def _take(self, need: Callable[[], Need]) -> None:
        ticket = object()
        self._waiting[ticket] = need
        try:
            while True:
                first = min(self._waiting, key=lambda other: self._waiting[other]())
                delay = self._due(need()) - time.monotonic() if first is ticket else None
                if delay is not None and delay <= 0:
                    break
                await self._changed.wait(delay)
        finally:
            del self._waiting[ticket]
            self.reconsider()
        now = time.monotonic()
        self._empty_at = min(
            now, max(self._empty_at, now - self._burst / self._rate) + 1 / self._rate
        )

    def _due(self, need: Need) -> float:
        if need is Need.START:  # Only the homeserver's own word delays a start.
            return self._held_until
        return max(self._held_until, self._empty_at + min(need + 1, self._burst) / self._rate)
