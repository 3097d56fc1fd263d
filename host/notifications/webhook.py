"""Delivers notifications in order, from a queue that no session ever waits for."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

import aiohttp
import msgspec

from host import __version__
from host.context import Host
from host.notifications.news import Notification, Watcher
from host.notifications.settings import NotificationSettings
from providers.events import Event
from sessions.events import State

BACKLOG = 200
TIMEOUT = 10
RETRY_DELAYS = (1, 5)

_NTFY_TAGS = {
    "waiting": "raised_hand",
    "completed": "white_check_mark",
    "interrupted": "stop_sign",
    "failed": "warning",
}
_log = logging.getLogger(__name__)


async def run(host: Host) -> None:
    settings = host.config.notifications
    assert settings
    host.site.redact.learn([settings.url])
    loop = asyncio.get_running_loop()
    queue: asyncio.Queue[Notification] = asyncio.Queue(BACKLOG)
    watchers: dict[str, Watcher] = {}

    def enqueue(notification: Notification) -> None:
        if queue.full():
            _log.warning("The webhook is behind, so its oldest notification was dropped.")
            queue.get_nowait()
        queue.put_nowait(notification)

    def observe(session_id: str, events: Sequence[Event]) -> None:
        """Called on Trio."""
        watcher = watchers.pop(session_id, None) or Watcher(
            host.config.public_url or host.url, settings.include_text
        )
        for event in events:
            if (occasion := watcher.read(event)) and occasion in settings.events:
                session = host.sessions.get(session_id).info()
                loop.call_soon_threadsafe(enqueue, watcher.describe(occasion, event, session))
        if not (isinstance(last := events[-1], State) and last.state in ("stopped", "failed")):
            watchers[session_id] = watcher

    host.sessions.observers.append(observe)
    try:
        async with aiohttp.ClientSession(
            headers={"User-Agent": f"oysterun-host/{__version__}", **settings.headers},
            timeout=aiohttp.ClientTimeout(total=TIMEOUT),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=True,
        ) as client:
            while True:
                await _deliver(client, settings, await queue.get())
    finally:
        host.sessions.observers.remove(observe)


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
