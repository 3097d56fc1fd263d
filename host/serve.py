"""Puts a host together, runs it, and takes it apart in the right order."""

import gc
import logging
import os
import resource
import secrets
import signal
import socket
import sqlite3
import sys
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import trio

from host.config import Config, load_config
from host.context import Host
from host.crossing import Crossing, open_crossing
from host.feed import Feed
from host.home import Home, SetupError, write_private
from host.http.server import start_server, stop_server
from host.site import make_providers, make_site
from logs.startup import HostLog
from providers.provider import Site
from sessions.manager import open_sessions
from sessions.rooms import LocalRooms, Rooms
from sessions.services import Policy
from sessions.store.store import Store
lazy from host.matrix.bridge import Bridge
lazy from host.matrix.token import read_token
lazy from host.notifications import webhook

logger = logging.getLogger(__name__)

# A task that runs on asyncio for the host's life.
type Companion = Callable[[Host], Coroutine[Any, Any, None]]

_OPEN_FILES = 10_240  # The most that macOS grants.
_COMPANION_PAUSE = 5
_GC_THRESHOLD = 2000  # The command line raises it for the imports.


@dataclass(frozen=True)
class _Parts:
    """What a host needs that can be had, or refused, before any loop runs."""

    home: Home
    config_path: Path | None
    config: Config
    environment: dict[str, str]
    site: Site
    listener: socket.socket
    token: str
    log: HostLog
    store: Store


def serve(home: Home, config_path: Path | None, on_ready: Callable[[str], None]) -> None:
    """Run until SIGINT, SIGTERM or SIGHUP. Raises `SetupError` if the host cannot begin."""
    _raise_open_file_limit()
    sys.setswitchinterval(0.001)  # Two loops share the interpreter; neither should wait 5 ms.
    with ExitStack() as stack:
        try:
            parts = _gather(home, config_path, stack)
        except OSError as error:
            raise home.explain(error) from None
        except sqlite3.Error as error:
            raise SetupError(f"Cannot open {home.database}: {error}") from None
        try:
            trio.run(_main, parts, stack, on_ready)
        except ExceptionGroup as group:
            raise _only(group) from None


def _gather(home: Home, config_path: Path | None, stack: ExitStack) -> _Parts:
    config, environment = load_config(home, config_path), home.environment()
    site = make_site(config, home, environment)
    home.create()
    stack.enter_context(home.locked())
    home.address.unlink(missing_ok=True)
    listener = stack.enter_context(_listen(config))
    token = _token(home)
    site.redact.learn([token])
    log = stack.enter_context(closing(HostLog(home.log, site.redact)))
    logging.getLogger().addHandler(log)
    stack.callback(logging.getLogger().removeHandler, log)
    store = Store(home.database)
    stack.callback(store.database.close)
    return _Parts(home, config_path, config, environment, site, listener, token, log, store)


async def _main(parts: _Parts, stack: ExitStack, on_ready: Callable[[str], None]) -> None:
    config, site = parts.config, parts.site
    policy = Policy(
        config.aliases,
        config.default_provider,
        config.default_mode,
        config.max_sessions,
        config.idle_timeout,
        config.trace_retention_days,
    )
    providers = make_providers(config, parts.home, site)
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        signals.append(signal.SIGHUP)
    with trio.open_signal_receiver(*signals) as received:
        async with open_crossing() as crossing:
            rooms, companions = _optional_parts(parts, crossing)
            async with (
                open_sessions(policy, site, providers, parts.store, rooms, parts.log) as sessions,
                trio.open_nursery() as nursery,
            ):
                feed = Feed(crossing)
                sessions.observers.append(feed.stored)
                sessions.listeners.append(feed.announce)
                host = Host(
                    config=config,
                    config_path=parts.config_path,
                    home=parts.home,
                    url=_url(parts.listener),
                    token=parts.token,
                    environment=parts.environment,
                    site=site,
                    sessions=sessions,
                    crossing=crossing,
                    feed=feed,
                )
                for companion in companions:
                    nursery.start_soon(_keep_running, host, companion)
                server = await crossing.to_asyncio(start_server, host, parts.listener)
                gc.freeze()  # All that exists by now is permanent, and need never be scanned.
                gc.set_threshold(_GC_THRESHOLD)
                with suppress(OSError):  # A full disk must not keep the history from being read.
                    stack.enter_context(parts.home.advertising(host.url))
                nursery.start_soon(
                    partial(trio.to_thread.run_sync, on_ready, host.url, abandon_on_cancel=True)
                )
                await anext(received)
                await crossing.to_asyncio(stop_server, server)  # First, so no new work comes in.
                await sessions.stop_all()  # Before Matrix goes, which gives up unfinished rooms.
                nursery.cancel_scope.cancel()


def _optional_parts(parts: _Parts, crossing: Crossing) -> tuple[Rooms, list[Companion]]:
    """Each is imported only if it is configured."""
    rooms: Rooms = LocalRooms()
    companions: list[Companion] = []
    if settings := parts.config.matrix:
        token = read_token(settings, parts.home, parts.environment)
        parts.site.redact.learn([token])
        rooms = bridge = Bridge(settings, token, parts.store, crossing)
        companions.append(bridge.run)
    if parts.config.notifications:
        companions.append(webhook.run)
    return rooms, companions


async def _keep_running(host: Host, companion: Companion) -> None:
    while True:
        try:
            await host.crossing.to_asyncio(companion, host)
        except Exception:
            logger.exception("%s failed, and will be started again.", companion.__module__)
        await trio.sleep(_COMPANION_PAUSE)


def _listen(config: Config) -> socket.socket:
    name, port = config.address
    family = socket.AF_INET6 if ":" in name else socket.AF_INET
    try:
        return socket.create_server((name, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise SetupError(
            f"Cannot listen on {config.listen}: {reason}. "
            "Stop what uses that port, or set `listen` in the config file."
        ) from None


def _url(listener: socket.socket) -> str:
    name, port = listener.getsockname()[:2]
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(name, name)
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def _token(home: Home) -> str:
    with suppress(FileNotFoundError):
        if token := home.read_token():
            if not (token.isascii() and token.isprintable()):
                raise SetupError(
                    f"{home.token} must be one line of ASCII. Delete it for a new one."
                )
            home.token.chmod(0o600)
            return token
    write_private(home.token, secrets.token_urlsafe(32))
    return home.read_token()


def _raise_open_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _only(error: Exception) -> Exception:
    """The one exception inside the groups that nurseries have wrapped it in."""
    while isinstance(error, ExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error
