"""Shows the stages of a start or restart as the host announces them."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

import aiohttp

from host.cli.client import Client, Json
from host.cli.output import busy, remark


def post_with_stages(client: Client, route: str, fields: Json, key: str) -> Json:
    """`key` names the field that tells this request's stages from those of others."""
    shown: set[str] = set()
    listening, ended = threading.Event(), threading.Lock()

    def show(name: str, duration_ms: float, mark: str = "✓") -> None:
        shown.add(name)
        remark(f"{mark} {name:<30}{duration_ms:>7.0f} ms", "bright_black" if mark == "✓" else "red")

    def on_stage(stage: Json) -> None:
        if stage[key] != fields[key] or not ended.acquire(blocking=False):
            return
        try:
            if stage["status"] == "running":
                relabel(f"{stage['provider']}: {stage['name']}")
            else:
                show(
                    stage["name"], stage["duration_ms"], "✓" if stage["status"] == "passed" else "✗"
                )
        finally:
            ended.release()

    def listen() -> None:
        # Without the socket (a proxy may refuse it) the start works, and the stages come last.
        with suppress(aiohttp.ClientError, OSError):
            asyncio.run(_listen(client, listening, on_stage))
        listening.set()

    with busy("Starting", quiet=True) as relabel:
        threading.Thread(target=listen, daemon=True).start()
        listening.wait(5)
        try:
            result = client.post(route, **fields)
        finally:
            ended.acquire()  # The reply can overtake the last announcements: they stay unprinted.
    for stage in result["stages"]:
        if stage["name"] not in shown:
            show(stage["name"], stage["duration_ms"])
    return result


async def _listen(
    client: Client, listening: threading.Event, on_stage: Callable[[Json], None]
) -> None:
    async with (
        aiohttp.ClientSession(headers=client.headers) as http,
        http.ws_connect(f"{client.url}/ws") as socket,
    ):
        async for frame in socket:
            listening.set()  # The first is the greeting, after which nothing is missed.
            if (
                frame.type is aiohttp.WSMsgType.TEXT
                and (message := frame.json())["type"] == "stage"
            ):
                on_stage(message)
