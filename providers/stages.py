"""Names, times and bounds the stages of one start."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import trio

from logs.startup import StageTiming
from providers.errors import ProviderError

StageStatus = Literal["running", "passed", "failed"]


class Stages:
    def __init__(
        self, announce: Callable[[str, StageStatus, float | None], None] = lambda *_: None
    ) -> None:
        self.timings: list[StageTiming] = []
        self.current: str | None = None  # The last stage to begin, of those that can fail.
        self._announce = announce
        self._ceiling = math.inf
        self._allowed = math.inf

    def limit(self, seconds: float) -> None:
        """From now on, all waiting stages together may take this long."""
        self._ceiling, self._allowed = trio.current_time() + seconds, seconds

    @contextmanager
    def step(self, name: str, aside: bool = False) -> Iterator[None]:
        """A stage with no deadline. An error that leaves it is stamped with its name."""
        began = time.perf_counter()
        if not aside:
            self.current = name
        status: StageStatus = "failed"
        self._announce(name, "running", None)
        try:
            yield
            status = "passed"
        except ProviderError as error:
            error.stage = name
            raise
        finally:
            self.timings.append(StageTiming(name, milliseconds_since(began)))
            self._announce(name, status, self.timings[-1].duration_ms)

    @contextmanager
    def waiting(self, name: str, seconds: float | None = None) -> Iterator[None]:
        """A stage that waits for the agent: for `seconds`, or else until the limit."""
        with self.step(name):
            deadline = self._ceiling if seconds is None else trio.current_time() + seconds
            with trio.move_on_at(deadline) as scope:
                yield
            if scope.cancelled_caught:
                message = f"The agent did not finish {name} within {seconds or self._allowed:g} s."
                raise ProviderError("provider_timeout", message)


def milliseconds_since(began: float) -> float:
    return round((time.perf_counter() - began) * 1000, 1)
