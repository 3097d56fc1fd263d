"""`/openapi.json`, made from the route tables and the types that validate requests."""

import functools
import inspect
import re
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import Any, get_args

import msgspec
from aiohttp import web

from host import __version__
from host.http.messages import ErrorReply, Readiness
from host.http.routing import ROUTES, Route, Routes
from sessions.faults import FAULTS

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_EVENT_STREAM = "text/event-stream"
_ERROR_STATUSES = sorted({fault.status for fault in FAULTS.values()})

routes = Routes()


@routes.raw("GET", "/openapi.json", gives=Json, public=True)
async def describe_api(http: web.Request) -> web.StreamResponse:
    """This document."""
    return web.Response(body=_encoded(tuple(http.app[ROUTES])), content_type="application/json")


@functools.cache
def _encoded(table: tuple[Route, ...]) -> bytes:
    return msgspec.json.encode(document(table))


def document(table: Sequence[Route]) -> Json:
    types = [ErrorReply, *(kind for r in table for kind in (r.takes, r.gives) if kind is not None)]
    references, schemas = msgspec.json.schema_components(types, ref_template=_SCHEMAS + "{name}")
    schema_of = dict(zip(types, references, strict=True))
    schemas["ErrorBody"]["properties"]["code"]["enum"] = list(FAULTS)
    _require_what_is_always_sent(table, schemas)
    paths: dict[str, Json] = {}
    for route in table:
        operation = _describe(route) | _request(route, schema_of.get(route.takes), schemas)
        operation["responses"] = _responses(route, schema_of.get(route.gives))
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Oysterun Host",
            "version": __version__,
            "description": "Runs coding agents. Ignore events and fields that you do not know.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": {
                f"Error{status}": _error(status, schema_of[ErrorReply])
                for status in _ERROR_STATUSES
            },
            "securitySchemes": {
                "token": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "The home's `token` file, or a token from `/auth/exchange`.",
                }
            },
        },
    }


def _require_what_is_always_sent(table: Sequence[Route], schemas: Json) -> None:
    """msgspec calls a field with a default optional, which holds only for what a client sends."""
    taken = {struct for route in table for struct in _structs(route.takes)}
    given = {
        struct for kind in (ErrorReply, *(r.gives for r in table)) for struct in _structs(kind)
    }
    whole = {s.__name__ for s in given - taken if not s.__struct_config__.omit_defaults}
    for schema in schemas.values():
        if schema["title"] in whole:
            schema["required"] = list(schema["properties"])


def _structs(kind: Any) -> Iterator[type[msgspec.Struct]]:
    parts = get_args(kind)
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        yield kind
        parts = tuple(field.type for field in msgspec.structs.fields(kind))
    for part in parts:
        yield from _structs(part)


def _describe(route: Route) -> Json:
    summary, _, more = (inspect.getdoc(route.handler) or "").partition("\n\n")
    words = re.findall(r"[a-z]+", route.path) or ["root"]
    operation: Json = {"operationId": "_".join([route.method.lower(), *words]), "summary": summary}
    if more:
        operation["description"] = more
    if route.public:
        operation["security"] = []
    return operation


def _request(route: Route, takes: Json | None, schemas: Json) -> Json:
    if route.status == HTTPStatus.SWITCHING_PROTOCOLS:
        return {"x-client-messages": takes}
    struct = schemas[takes["$ref"].removeprefix(_SCHEMAS)] if takes else {"properties": {}}
    if takes and route.method != "GET":
        content = _content("application/json", takes)
        return {"requestBody": {"required": bool(struct["required"]), "content": content}}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", route.path)
    ]
    parameters += (
        {
            "name": name,
            "in": "query",
            "required": name in struct["required"],
            "schema": _without_null(field),
        }
        for name, field in struct["properties"].items()
    )
    if route.content_type == _EVENT_STREAM:
        parameters.append({"name": "Last-Event-ID", "in": "header", "schema": {"type": "integer"}})
    return {"parameters": parameters}


def _without_null(field: Json) -> Json:
    """A query has no null: the field is left out instead."""
    if "anyOf" not in field:
        return field
    (choice,) = (choice for choice in field["anyOf"] if choice != {"type": "null"})
    return dict(choice)


def _responses(route: Route, gives: Json | None) -> Json:
    success: Json = {"description": HTTPStatus(route.status).phrase}
    if route.status == HTTPStatus.SWITCHING_PROTOCOLS:
        success["x-server-messages"] = gives
    elif route.status < HTTPStatus.MULTIPLE_CHOICES:
        success["content"] = _content(route.content_type, gives or {})
    if route.content_type == _EVENT_STREAM:
        success["description"] = "Endless. The schema is that of each event's `data`."
    errors = {str(s): {"$ref": f"#/components/responses/Error{s}"} for s in _ERROR_STATUSES}
    responses = {str(route.status): success, **errors}
    if route.gives is Readiness:  # The one failure that is a report, and not an error.
        responses["503"] = success | {"description": "Not ready."}
    return responses


def _error(status: int, schema: Json) -> Json:
    lines = [f"- `{code}`: {f.meaning}" for code, f in FAULTS.items() if f.status == status]
    trace = {"description": "For a traced error.", "schema": {"type": "string"}}
    return {
        "description": "\n".join(lines),
        "headers": {"X-Oysterun-Trace-Id": trace},
        "content": _content("application/json", schema),
    }


def _content(media_type: str, schema: Json) -> Json:
    return {media_type: {"schema": schema}}
