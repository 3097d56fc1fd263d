"""Who may call: the token, and the Host and Origin checks that keep web pages out."""

import hmac
from urllib.parse import urlsplit

from aiohttp import web

from host.app.credentials import accepts
from host.context import Host
from host.http.routing import HOST
from sessions.faults import HostError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def bearer(http: web.Request) -> str | None:
    scheme, _, token = http.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def is_accepted(app: web.Application, token: str | None) -> bool:
    if not token or not token.isascii():
        return False
    return hmac.compare_digest(token, app[HOST].token) or accepts(app, token)


def unauthorized() -> HostError:
    return HostError("unauthorized", "The token is missing or wrong.")


class Gate:
    def __init__(self, host: Host) -> None:
        config, port = host.config, urlsplit(host.url).port
        public = [config.public_url] if config.public_url else []
        names = [config.listen, *config.allowed_hosts, *public]
        self._hosts = {*_LOOPBACK, *filter(None, map(_hostname, names))}
        own = [f"http://{name}:{port}" for name in ("localhost", "127.0.0.1", "[::1]")]
        self._origins = {_origin(url) for url in (*own, *public, *config.allowed_origins)}

    def check(self, http: web.Request) -> None:
        """A name that is not ours is how a page rebinds its own DNS name to this machine."""
        authority = http.headers.get("Host", "")
        name, local = _hostname(authority), http.get_extra_info("sockname", ("",))[0]
        if "@" in authority or "/" in authority or name not in {*self._hosts, local}:
            raise HostError("forbidden", "The Host header is not one of this host's names.")
        if "Origin" in http.headers and not self.allows_origin(http):
            raise HostError("forbidden", "This web origin is not allowed.")

    def allows_origin(self, http: web.Request) -> bool:
        origin = http.headers.get("Origin", "").lower()
        same = origin.partition("://")[2] == http.headers.get("Host", "?").lower()
        return same or origin in self._origins


def _hostname(text: str) -> str | None:
    try:
        return urlsplit(text if "://" in text else f"//{text}").hostname
    except ValueError:
        return None


def _origin(url: str) -> str:
    """As a browser writes it."""
    scheme, _, rest = url.lower().partition("://")
    default = ":443" if scheme == "https" else ":80"
    return f"{scheme}://{rest.partition('/')[0].removesuffix(default)}"
