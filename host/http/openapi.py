"""`/openapi.json`, made from the route tables and the types that validate requests."""

import functools
import inspect
import re
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

import msgspec
from aiohttp import web

from host import __version__
from host.http.messages import ErrorReply
from host.http.routing import ROUTES, Route, Routes
from sessions.faults import FAULTS

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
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
    if takes and route.method != "GET":
        return {"requestBody": {"required": True, "content": _content("application/json", takes)}}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", route.path)
    ]
    if takes:
        query = schemas[takes["$ref"].removeprefix(_SCHEMAS)]
        parameters += (
            {
                "name": name,
                "in": "query",
                "required": name in query["required"],
                "schema": _without_null(field),
            }
            for name, field in query["properties"].items()
        )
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
    errors = {str(s): {"$ref": f"#/components/responses/Error{s}"} for s in _ERROR_STATUSES}
    return {str(route.status): success, **errors}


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
