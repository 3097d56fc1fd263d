"""Work that may outlive whoever asked for it."""

import logging
from collections.abc import Awaitable, Callable

import trio

from sessions.faults import HostError

logger = logging.getLogger(__name__)


class Job[T]:
    """Runs in a shared nursery, which its failure never cancels. Many may await its result."""

    def __init__(self, nursery: trio.Nursery, work: Callable[[], Awaitable[T]]) -> None:
        self.done = trio.Event()
        self._scope = trio.CancelScope()
        self._result: list[T] = []
        self._error = cancelled()
        nursery.start_soon(self._run, work)

    def cancel(self) -> None:
        self._scope.cancel()

    async def abort(self) -> None:
        self.cancel()
        with trio.CancelScope(shield=True):
            await self.done.wait()

    async def result(self) -> T:
        await self.done.wait()
        if not self._result:
            raise self._error
        return self._result[0]

    async def _run(self, work: Callable[[], Awaitable[T]]) -> None:
        try:
            with self._scope:
                self._result.append(await work())
        except Exception as error:
            self._error = as_host_error(error)
        finally:
            self.done.set()


def cancelled() -> HostError:
    return HostError("conflict", "It was cancelled before it had finished.", hint=None)


def as_host_error(error: Exception) -> HostError:
    if isinstance(error, HostError):
        return error
    logger.error("An unexpected fault.", exc_info=error)
    return HostError("internal_error", f"An unexpected {type(error).__name__} in the host.")
