"""Routes as data: the server and `/openapi.json` are both made from these tables."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from aiohttp import web

from host.context import Host

type Handler = Callable[..., Awaitable[Any]]

HOST = web.AppKey("host", Host)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handler: Callable[..., Awaitable[Any]]  # Its docstring describes the route.
    takes: Any  # A struct: the query of a GET, the body of a POST.
    gives: Any
    status: int = 200
    public: bool = False  # Needs no Authorization header.
    raw: bool = False
    content_type: str = "application/json"


ROUTES = web.AppKey("routes", list[Route])


class Routes(list[Route]):
    def __init__(
        self, lifetime: Callable[[web.Application], AsyncIterator[None]] | None = None
    ) -> None:
        """`lifetime` yields once, around the server's life, to keep state for these routes."""
        self.lifetime = lifetime

    def json[H: Handler](
        self, method: str, path: str, *, status: int = 200, public: bool = False
    ) -> Callable[[H], H]:
        """For `async def handler(host: Host, request: Takes) -> Gives`, which runs on Trio."""

        def add(handler: H) -> H:
            hints = get_type_hints(handler)
            self.append(
                Route(method, path, handler, hints["request"], hints["return"], status, public)
            )
            return handler

        return add

    def raw[H: Handler](
        self, method: str, path: str, *, gives: Any = None, **details: Any
    ) -> Callable[[H], H]:
        """For `async def handler(http: web.Request[, request: Takes]) -> web.StreamResponse`.

        It runs on asyncio, and finds the host at `http.app[HOST]`. `details` are fields of `Route`.
        """

        def add(handler: H) -> H:
            takes = get_type_hints(handler).get("request", details.pop("takes", None))
            self.append(Route(method, path, handler, takes, gives, raw=True, **details))
            return handler

        return add
