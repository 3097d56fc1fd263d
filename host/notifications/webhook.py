"""Delivers notifications in order, from a queue that no session ever waits for."""

import asyncio
import logging
from collections import defaultdict
from contextlib import suppress
from typing import Any

import aiohttp
import msgspec

from host import __version__
from host.context import Host
from host.notifications.news import CONVERSATION, OUTCOMES, Notification, Watcher
from host.notifications.settings import NotificationSettings
from sessions.events import SessionEvent, State, Stored
from sessions.faults import HostError

BACKLOG = 200
TIMEOUT = 10
RETRY_DELAYS = (1, 5)

_NTFY_TAGS = {
    "waiting": "raised_hand",
    "completed": "white_check_mark",
    "interrupted": "stop_sign",
    "failed": "warning",
}
_decode = msgspec.json.Decoder(SessionEvent).decode
_log = logging.getLogger(__name__)


class _Outbox:
    """Turns stored events into notifications, and holds them until they are sent."""

    def __init__(self, host: Host, settings: NotificationSettings) -> None:
        self.queue: asyncio.Queue[Notification] = asyncio.Queue(BACKLOG)
        self._host, self._settings = host, settings
        self._types = OUTCOMES | CONVERSATION if settings.include_text else OUTCOMES
        self._watchers: dict[str, Watcher] = defaultdict(Watcher)
        self._loop = asyncio.get_running_loop()

    def observe(self, session_id: str, batch: list[Stored]) -> None:
        """Called on Trio, in the path of every delta, so it only picks and hands over."""
        if batch[0][0] == 1:  # A session's first batch is its start, and any imported past.
            return
        if picked := [data for _, kind, data in batch if kind in self._types]:
            self._loop.call_soon_threadsafe(self._read, session_id, picked)

    def _read(self, session_id: str, encoded: list[bytes]) -> None:
        for event in map(_decode, encoded):
            watcher = self._watchers[session_id]
            if (occasion := watcher.read(event)) and occasion in self._settings.events:
                with suppress(HostError):  # The session has been deleted since.
                    session = self._host.sessions.store.record(session_id)[1].info
                    base_url = self._host.config.public_url or self._host.url
                    self._add(watcher.describe(occasion, event, session, base_url))
            if isinstance(event, State) and event.state in ("stopped", "failed"):
                del self._watchers[session_id]

    def _add(self, notification: Notification) -> None:
        if self.queue.full():
            _log.warning("The webhook is behind, so its oldest notification was dropped.")
            self.queue.get_nowait()
        self.queue.put_nowait(notification)


async def run(host: Host) -> None:
    settings = host.config.notifications
    assert settings
    host.site.redact.learn([settings.url])
    outbox = _Outbox(host, settings)
    host.sessions.observers.append(outbox.observe)
    try:
        async with aiohttp.ClientSession(
            headers={"User-Agent": f"oysterun-host/{__version__}", **settings.headers},
            timeout=aiohttp.ClientTimeout(total=TIMEOUT),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=True,
        ) as client:
            while True:
                await _deliver(client, settings, await outbox.queue.get())
    finally:
        host.sessions.observers.remove(outbox.observe)


async def _deliver(
    client: aiohttp.ClientSession, settings: NotificationSettings, notification: Notification
) -> None:
    request = _for_ntfy(notification) if settings.format == "ntfy" else _as_json(notification)
    for delay in (0, *RETRY_DELAYS):
        await asyncio.sleep(delay)
        try:
            # A redirect could take the headers, and the text, to somebody else.
            async with client.post(settings.url, allow_redirects=False, **request) as reply:
                if reply.status < 300:
                    return
                problem = f"HTTP {reply.status}"
                if reply.status < 500 and reply.status != 429:
                    break
        except (aiohttp.ClientError, OSError, ValueError) as error:
            problem = type(error).__name__  # Its text may quote the URL.
    _log.warning("The webhook did not take a notification (%s).", problem)


def _as_json(notification: Notification) -> dict[str, Any]:
    body = msgspec.json.encode(notification)
    return {"data": body, "headers": {"Content-Type": "application/json"}}


def _for_ntfy(notification: Notification) -> dict[str, Any]:
    """ntfy reads these from headers too, but only a query carries any name unharmed."""
    return {
        "data": "\n\n".join(filter(None, (notification.message, notification.text))),
        "params": {
            "title": notification.name,
            "click": notification.url,
            "tags": _NTFY_TAGS[notification.event],
            "priority": "high" if notification.event in ("waiting", "failed") else "default",
        },
    }
