"""Requests into typed values, and values and errors into replies."""

import re
from collections.abc import Callable, Iterable
from typing import Any, cast, get_args

import msgspec
from aiohttp import web

from host.http.messages import ErrorReply
from providers.events import Decision, Mode
from sessions.events import SessionEvent
from sessions.faults import HostError, invalid

BODY_LIMIT = 32 * 1024 * 1024
_CHOICES: dict[str | None, Any] = {"mode": Mode, "decision": Decision}
_BOM = b"\xef\xbb\xbf"
_FIELD = re.compile(r"at `\$\.(\w+)|field `(.{0,100})`$")


def json_reply(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")


def events_json(events: Iterable[bytes]) -> list[SessionEvent]:
    """Events go out as they were stored, without being decoded. For encoding only."""
    return cast(list[SessionEvent], msgspec.Raw(b"[%b]" % b",".join(events)))


def error_reply(error: HostError) -> web.Response:
    reply = json_reply(ErrorReply(error.body), error.status)
    if error.body.trace_id:
        reply.headers["X-Oysterun-Trace-Id"] = error.body.trace_id
    if error.status == 401:
        reply.headers["WWW-Authenticate"] = "Bearer"
    return reply


def too_large() -> HostError:
    return HostError("too_large", f"The request is larger than {BODY_LIMIT >> 20} MiB.")


async def read_request[T](http: web.Request, shape: type[T]) -> T:
    if http.method == "GET":
        return _checked(lambda: msgspec.convert(dict(http.query), shape, strict=False))
    if (http.content_length or 0) > BODY_LIMIT:
        raise too_large()
    try:
        body = await http.read()
    except web.RequestPayloadError:
        raise invalid(None, "The body is cut short or wrongly encoded.") from None
    request: T = decode(body.removeprefix(_BOM) or b"{}", shape)
    return request


def decode(text: str | bytes, shape: Any) -> Any:
    return _checked(lambda: msgspec.json.decode(text, type=shape))


def _checked[T](parse: Callable[[], T]) -> T:
    try:
        return parse()
    except msgspec.ValidationError as error:
        text = str(error).encode(errors="replace").decode()
        text = text.replace("Expected `str` of length >= 1 ", "It is empty ")
        text = re.sub(r"^Expected `str` of length <= (\d+)", r"It is over \1 characters", text)
        fields = [name or field for name, field in _FIELD.findall(text)]
        param = fields[-1] if fields else None
        listed = (
            f" Use one of: {', '.join(get_args(_CHOICES[param]))}." if param in _CHOICES else ""
        )
        raise invalid(param, f"{text[:300]}.{listed}") from None
    except (ValueError, RecursionError) as error:
        raise invalid(None, f"The request is not valid JSON in UTF-8 ({error}).") from None
