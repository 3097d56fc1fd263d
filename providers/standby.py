"""Keeps one spare, initialized process for each provider that has been used."""

import logging
import math
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import trio

from providers.agent import Agent
from providers.commands import Launch, interpreter, matches
from providers.launcher import Launcher
from providers.provider import Provider
from providers.stages import Stages
from providers.sweep import UNREADABLE

logger = logging.getLogger(__name__)

# The reply goes out, and a first message gets under way, before a new spare takes the CPU.
_REFILL_DELAY = 0.1

Fingerprint = dict[Path, tuple[int, ...] | None]


@dataclass
class Spare:
    agent: Agent
    launch: Launch
    fingerprint: Fingerprint
    born: float = field(default_factory=time.perf_counter)
    taken: bool = False
    leaving: trio.Event = field(default_factory=trio.Event)


class Standby:
    """Only a successful start brings a refill, so a spare that keeps dying cannot loop."""

    def __init__(self, launcher: Launcher, idle_timeout: float) -> None:
        self._launcher = launcher
        self._lifetime = idle_timeout or math.inf
        self._spares: dict[str, Spare] = {}
        self._filling: set[str] = set()

    def take(self, provider: Provider, launch: Launch) -> Spare | None:
        """The spare, if it is as good as a process started now. The caller must close it."""
        spare = self._spares.pop(provider.name, None)
        if spare is None:
            return None
        spare.leaving.set()
        spare.taken = (
            spare.agent.wire.open
            and spare.agent.wire.child.process.poll() is None
            and spare.launch == launch
            and spare.fingerprint == _fingerprint([*spare.fingerprint])
            and spare.fingerprint.keys() >= {*_sources(provider, launch)}
        )
        spare.agent.auth_state = "unknown"  # Some logins change with no file to show it.
        return spare if spare.taken else None

    def refill(self, provider: Provider) -> None:
        if provider.standby and provider.name not in {*self._spares, *self._filling}:
            self._filling.add(provider.name)
            self._launcher.nursery.start_soon(self._keep, provider)

    async def _keep(self, provider: Provider) -> None:
        try:
            await trio.sleep(_REFILL_DELAY)
            spare = self._spares[provider.name] = await self._prepare(provider)
        except Exception as error:  # The next start runs in full, and reports it.
            logger.warning("No spare for %s: %s", provider.name, error)
            return
        finally:
            self._filling.discard(provider.name)
        with trio.move_on_after(self._lifetime):
            await spare.leaving.wait()
        if self._spares.get(provider.name) is spare:
            del self._spares[provider.name]
        if not spare.taken:
            await spare.agent.wire.close()

    async def _prepare(self, provider: Provider) -> Spare:
        stages, launch = Stages(), provider.resolve()
        # Taken before the process reads these files, so that a change meanwhile shows.
        fingerprint = _fingerprint(_sources(provider, launch))
        await provider.preflight(self._launcher, launch, stages)
        stages.limit(provider.settings.ready_timeout)
        agent = await provider.spawn(self._launcher, launch, stages)
        running = []
        for process in await agent.wire.child.tree():  # A shim hides the real program's name.
            with suppress(*UNREADABLE):
                running += [Path(process.exe()), *_programs(process.cmdline()[:2])]
        return Spare(agent, launch, _fingerprint(running) | fingerprint)


def _sources(provider: Provider, launch: Launch) -> list[Path]:
    runner = matches(interpreter(launch.argv[0]) or launch.argv[0], launch.env)[:1]
    return [*_programs([*launch.argv, *runner]), *provider.state_files()]


def _programs(words: list[str]) -> list[Path]:
    return [Path(word) for word in words if word.startswith("/") and os.path.isfile(word)]


def _fingerprint(paths: list[Path]) -> Fingerprint:
    fingerprint: Fingerprint = dict.fromkeys(paths)
    for path in paths:
        with suppress(OSError):
            found = path.stat()
            fingerprint[path] = (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    return fingerprint
