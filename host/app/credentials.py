"""One-time login links, and the credentials that browsers exchange them for.

Only digests are kept. They are looked up by plain equality, which is safe here: how long a
comparison takes says something about a digest, and nothing about the secret behind it.
"""

import asyncio
import hashlib
import logging
import secrets
from datetime import timedelta
from pathlib import Path

import msgspec
from aiohttp import web

from host.app.messages import Credential, CredentialList, Granted, UnusedLink
from host.home import write_private
from logs.clock import timestamp
from sessions.faults import HostError

LINK_LIFETIME = timedelta(minutes=5)
MAX_LINKS = 100

_log = logging.getLogger(__name__)


class _Saved(msgspec.Struct):
    issuer: str  # The host token's digest: whoever replaces that token logs every browser out.
    credentials: dict[str, Credential]


class Credentials:
    """Lives on the asyncio thread. Links are kept in memory only, so a restart ends them."""

    def __init__(self, file: Path, host_token: str) -> None:
        self._file = file
        self._issuer = _digest(host_token)
        self._credentials = self._load()
        self._links: dict[str, UnusedLink] = {}
        self._saving = asyncio.Lock()

    def accepts(self, token: str) -> bool:
        return _digest(token) in self._credentials

    def listing(self) -> CredentialList:
        self._forget_expired()
        return CredentialList([*self._credentials.values()], [*self._links.values()])

    def new_code(self, lifetime: timedelta = LINK_LIFETIME) -> tuple[str, UnusedLink]:
        if len(self._links) >= MAX_LINKS:
            del self._links[next(iter(self._links))]
        code = secrets.token_urlsafe(24)
        link = UnusedLink(secrets.token_hex(6), timestamp(), timestamp(ago=-lifetime))
        self._links[_digest(code)] = link
        return code, link

    async def exchange(self, code: str, label: str) -> Granted:
        self._forget_expired()
        link = self._links.pop(_digest(code), None)
        if link is None:
            raise HostError(
                "unauthorized",
                "This login link was already used, has expired or was revoked.",
                param="code",
                hint="Run `oysterun open` for a new one.",
            )
        token = secrets.token_urlsafe(32)
        self._credentials[_digest(token)] = Credential(link.credential_id, label, timestamp())
        try:
            await self._save("The login could not be stored")
        except HostError:
            self._credentials.pop(_digest(token), None)
            raise
        return Granted(token, link.credential_id)

    async def revoke(self, credential_id: str) -> None:
        """Takes effect before the write, so that a full disk cannot keep anybody logged in."""
        for digest, link in self._links.items():
            if link.credential_id == credential_id:
                del self._links[digest]
                return
        for digest, credential in self._credentials.items():
            if credential.credential_id == credential_id:
                del self._credentials[digest]
                await self._save("The credential is revoked, but only until the host restarts")
                return
        raise HostError(
            "not_found",
            "There is no such credential or login link.",
            param="credential_id",
            hint="`GET /auth/credentials` lists them.",
        )

    def _forget_expired(self) -> None:
        # By the wall clock, which unlike the monotonic one runs on while a laptop sleeps.
        now = timestamp()
        self._links = {key: link for key, link in self._links.items() if link.expires_at > now}

    def _load(self) -> dict[str, Credential]:
        try:
            saved = msgspec.json.decode(self._file.read_bytes(), type=_Saved)
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            _log.warning("Browsers must log in again: %s is unreadable: %s", self._file, error)
            return {}
        return saved.credentials if saved.issuer == self._issuer else {}

    async def _save(self, otherwise: str) -> None:
        async def write() -> None:
            async with self._saving:
                text = msgspec.json.encode(_Saved(self._issuer, self._credentials)).decode()
                await asyncio.to_thread(write_private, self._file, text)

        try:
            # A client that hangs up must neither skip the write nor free the lock during it.
            await asyncio.shield(write())
        except OSError as error:
            raise HostError("storage_unavailable", f"{otherwise}: {error.strerror}.") from None


CREDENTIALS = web.AppKey("credentials", Credentials)


def accepts(app: web.Application, token: str) -> bool:
    return app[CREDENTIALS].accepts(token)


def _digest(secret: str) -> str:
    """The secrets are random and long, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()
