"""The calls that the host makes to a homeserver. Every failure is a `MatrixError`."""

import os
import re
import urllib.request
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

import aiohttp
import msgspec
from yarl import URL

from host import __version__
from host.matrix import wire
from host.matrix.checks import is_loopback
from logs.redaction import Redactor

_SILENCE = 40  # Seconds without a byte, after which a request has failed.
_LONG_POLL = 30
_JSON_LIMIT = 128 << 20
_MEDIA = re.compile(r"mxc://((?!\.)[\w.:\[\]-]+)/([\w-]+)", re.ASCII)


class MatrixError(Exception):
    """`code` is set only if the homeserver itself answered, and not a proxy in front of it."""

    def __init__(
        self, reason: str, status: int = 0, code: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(reason)
        self.status, self.code, self.retry_after = status, code, retry_after

    @property
    def final(self) -> bool:
        """The request itself is at fault, so repeating it would not help."""
        return bool(self.code) and self.status in (400, 403, 404, 413)


class Client:
    def __init__(self, http: aiohttp.ClientSession, homeserver: str, token: str | None) -> None:
        self._http = http
        self._base = URL(homeserver)
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._redact = Redactor([token] if token else [])

    async def call[T](
        self, method: str, *path: str, gives: type[T], body: object = None, **query: str | None
    ) -> T:
        return await self.fetch(
            method,
            "_matrix",
            "client",
            "v3",
            *path,
            gives=gives,
            body=body,
            query={k: v for k, v in query.items() if v is not None},
        )

    async def do(self, method: str, *path: str, **body: object) -> None:
        await self.call(method, *path, gives=dict, body=body)

    async def fetch[T](
        self,
        method: str,
        *path: str,
        gives: type[T],
        body: object = None,
        query: dict[str, str] | None = None,
    ) -> T:
        data = await self._request(method, path, _JSON_LIMIT, json=body, params=query)
        try:
            return msgspec.json.decode(data, type=gives)
        except msgspec.DecodeError, UnicodeError:
            raise MatrixError(f"{self._base} answered, but not as a Matrix homeserver.") from None

    async def sync(self, since: str | None, selection: object, *, wait: bool) -> wire.Sync:
        return await self.call(
            "GET",
            "sync",
            gives=wire.Sync,
            since=since,
            filter=_json(selection),
            timeout=str(_LONG_POLL * 1000 if wait else 0),
        )

    async def earlier(
        self, room: str, selection: object, start: str | None = None, stop: str | None = None
    ) -> wire.Page:
        """A page of a room's events, newest first."""
        query = {"from": start, "to": stop, "dir": "b", "limit": "50", "filter": _json(selection)}
        return await self.call("GET", "rooms", room, "messages", gives=wire.Page, **query)

    async def send(self, room: str, transaction: str, content: wire.Content) -> None:
        path = "rooms", room, "send", "m.room.message", transaction
        body = {**content, wire.TRANSACTION: transaction}
        await self.call("PUT", *path, gives=wire.Sent, body=body)

    async def download(self, uri: str, limit: int) -> bytes:
        if not (media := _MEDIA.fullmatch(uri)):
            raise MatrixError("It is not on a homeserver.", 400, "M_INVALID_PARAM")
        path = "_matrix", "client", "v1", "media", "download", *media.groups()
        # Media may be on a CDN. aiohttp does not take the token along to another origin.
        return await self._request("GET", path, limit, allow_redirects=True)

    async def _request(
        self, method: str, path: tuple[str, ...], limit: int, **options: Any
    ) -> bytes:
        url = self._base.joinpath(*(quote(part, safe="") for part in path), encoded=True)
        options = {"allow_redirects": False, "headers": self._headers, **options}
        data = bytearray()
        try:
            async with self._http.request(method, url, **options) as response:
                async for chunk in response.content.iter_any():
                    data += chunk
                    if len(data) > limit:
                        raise MatrixError(f"It is over {limit >> 20} MiB.", 413, "M_TOO_LARGE")
        except TimeoutError:
            raise MatrixError(f"{self._base} did not answer in time.") from None
        except (aiohttp.ClientError, OSError) as error:
            reason = self._redact.message(_cause(error))
            raise MatrixError(f"{self._base} cannot be reached: {reason}.") from None
        if response.status != 200:
            raise self._refusal(response, data)
        return bytes(data)

    def _refusal(self, response: aiohttp.ClientResponse, data: bytearray) -> MatrixError:
        status = response.status
        try:
            refusal = msgspec.json.decode(data, type=wire.Refusal)
            said = self._redact.message(f"{refusal.errcode}: {refusal.error}").rstrip(".: ")
            reason = f"The homeserver answered {status} {said}."
        except msgspec.DecodeError, UnicodeError:
            refusal = wire.Refusal("")
            reason = f"{self._base} answered {status}, but not as a Matrix homeserver."
        wait = None
        if status == 429:
            header = response.headers.get("Retry-After", "")
            wait = (refusal.retry_after_ms or 0) / 1000 or (
                int(header) if header.isdecimal() else 5
            )
            reason += f" It allows another try in {wait:.0f} s."
        elif status == 401 and refusal.errcode:
            reason += " Run `oysterun matrix login`, then restart the host."
        return MatrixError(reason, status, refusal.errcode, wait)


@asynccontextmanager
async def open_client(homeserver: str, token: str | None = None) -> AsyncIterator[Client]:
    url = URL(homeserver)
    # Not `trust_env`, which would also put a password from ~/.netrc in place of the token.
    direct = is_loopback(homeserver) or urllib.request.proxy_bypass(url.host or "")
    async with aiohttp.ClientSession(
        proxy=None if direct else urllib.request.getproxies().get(url.scheme),
        timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=_SILENCE),
        headers={"User-Agent": f"oysterun/{__version__}"},
        json_serialize=_json,
    ) as http:
        yield Client(http, homeserver, token)


def _cause(error: Exception) -> str:
    cause = getattr(error, "os_error", error)
    if isinstance(cause, ConnectionError) and cause.errno:  # asyncio says only "call failed".
        return os.strerror(cause.errno)
    return str(cause)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
