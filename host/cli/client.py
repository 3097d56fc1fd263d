"""Finds the running host and talks to it, over its public API alone.

Replies stay plain dictionaries: a newer host may add fields and events, and the server's own
types would cost more to import than a whole `ls` takes.
"""

import http.client
import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, Any
from urllib.parse import urlencode, urlsplit

from host import __version__
from host.cli.base import Failure
from host.cli.output import one_line, remark
from host.home import Home

Json = dict[str, Any]

_CONNECT_TIMEOUT = 5.0
_READ_TIMEOUT = 120.0  # Of a GET. A POST, such as a start, has deadlines of the host's own.
_STREAM_TIMEOUT = 50.0  # Three missed heartbeats.


class Unreachable(Failure):
    """No host answered, or the connection broke."""


class Refused(Failure):
    """The host answered with an error."""

    def __init__(self, error: Json) -> None:
        super().__init__(describe(error))
        self.error = error
        self.code: str = error["code"]

    def show(self, file: IO[Any] | None = None) -> None:
        if self.error.get("display"):
            remark(self.message)  # Its first lines are exact, so nothing goes before them.
        else:
            super().show(file)


def describe(error: Json) -> str:
    """One line for a refused request; for an agent's failure, all that is known of it."""
    hint = error.get("hint") or ""
    if error["code"] == "conflict":  # Advice for a program, not a person.
        hint = ""
    if not error.get("trace_id"):
        problem, located, _ = error["message"].partition(" - at `$")
        message = f"{error['param']}: {problem}." if located else problem
        return one_line(f"{message} {hint}")
    # What the agent last wrote says nothing about a choice that it does not offer.
    output = "" if error["code"] == "invalid_request" else error.get("stderr_tail") or ""
    facts = {
        "Reason": f"{error['message']} ({error['code']})",
        "Stage": error.get("stage"),
        "The agent said": error.get("stage") != "binding" and error.get("provider_message"),
        "Its last output": "\n  ".join(output.splitlines()[-10:]),
        "Next": hint,
        "Details": f"oysterun debug {error['trace_id']}",
    }
    lines = (error.get("display") or "").splitlines()[:3]
    return "\n".join(lines + [f"{label}: {fact}" for label, fact in facts.items() if fact])


class Client:
    def __init__(self, url: str, token: str, *, remote: bool = False) -> None:
        self.url = url.rstrip("/")
        self.remote = remote
        self.headers = {"Authorization": f"Bearer {token}"}
        self._version = __version__

    @classmethod
    def find(cls) -> Client:
        """The host that OYSTERUN_URL names, or else the one that serves the home."""
        token = os.environ.get("OYSTERUN_TOKEN", "").strip()
        url = os.environ.get("OYSTERUN_URL", "").strip()
        if not url:
            return cls.local(token)
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError(url)
        except ValueError:
            raise Failure("OYSTERUN_URL must be a URL, such as https://box.example.org.") from None
        if not token and Home().running_url() == url.rstrip("/"):
            return cls.local()
        if not token:  # The home's token is never sent to another host.
            raise Failure(f"Set OYSTERUN_TOKEN to the `token` file of the host at {url}.")
        return cls(url, _usable(token), remote=True)

    @classmethod
    def local(cls, token: str = "") -> Client:
        home = Home()
        if not (url := home.running_url()):
            raise Unreachable(f"No host is running in {home.path}. Start one: oysterun serve")
        try:
            return cls(url, _usable(token or home.read_token()))
        except OSError as error:
            raise Failure(
                f"Cannot read {home.token}: {error.strerror}. Restart the host."
            ) from None

    def get(self, path: str, **query: object) -> Json:
        with self._request("GET", _target(path, query), None, _READ_TIMEOUT) as response:
            return _decode(response.read())

    def post(self, path: str, **fields: object) -> Json:
        given = {name: value for name, value in fields.items() if value is not None}
        try:
            body = json.dumps(given, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            near = error.object[: error.end].rpartition('"')[2][-60:]
            raise Failure(f"{near!r} is not UTF-8. Rename it, or check your locale.") from None
        with self._request("POST", path, body, None) as response:
            return _decode(response.read())

    def session(self, ref: str) -> Json:
        """The one session with this id, name or id prefix."""
        found: list[Json] = self.get("/sessions", ref=ref, limit=6)["sessions"] if ref else []
        if not found:
            raise Failure(f"There is no session {ref!r}. List them: oysterun ls")
        if len(found) > 1:
            ids = [f"{session['session_id']} ({session['state']})" for session in found]
            ids[5:] = ["..."] * len(ids[5:])
            raise Failure(f"{ref!r} fits several sessions. Use an id: {', '.join(ids)}")
        return found[0]

    def follow(self, session_id: str, after: int) -> Iterator[list[Json]]:
        """Batches of the events after `after`, for ever. An empty one says "connected"."""
        while True:  # A proxy may end a healthy stream. If the host has gone, this raises.
            target = _target("/session/events", {"session_id": session_id, "after": after})
            with self._request("GET", target, None, _STREAM_TIMEOUT) as response:
                yield []
                unfinished = bytearray()
                while chunk := response.read1(1 << 16):
                    unfinished += chunk
                    if b"\n" not in chunk:
                        continue
                    *lines, unfinished = unfinished.split(b"\n")
                    data = (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))
                    if events := [event for event in data if "seq" in event]:
                        after = events[-1]["seq"]
                        yield events

    @contextmanager
    def _request(
        self, method: str, target: str, body: bytes | None, timeout: float | None
    ) -> Iterator[http.client.HTTPResponse]:
        parts = urlsplit(self.url)
        kind = (
            http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        )
        headers = self.headers | {"Content-Type": "application/json"}
        trouble = "No host answers at"
        try:
            with closing(kind(parts.netloc, timeout=_CONNECT_TIMEOUT)) as connection:
                connection.connect()
                connection.sock.settimeout(timeout)
                trouble = "Lost the host at"
                connection.request(method, parts.path + target, body, headers)
                with connection.getresponse() as response:
                    self._check(response)
                    yield response
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise self._unreachable(f"{trouble} {self.url} ({one_line(reason)}).") from None

    def _check(self, response: http.client.HTTPResponse) -> None:
        version = response.getheader("X-Oysterun-Version")
        if version is None:
            raise self._unreachable(f"{self.url} is not an Oysterun host (HTTP {response.status}).")
        if version != self._version:
            self._version = version
            remark(
                f"The running host is version {version} and this command is {__version__}. "
                "Restart the host after an upgrade.",
                "yellow",
            )
        if response.status < 300:
            return
        error = _decode(response.read())["error"]
        if error["code"] == "unauthorized":
            error["message"] = f"The host at {self.url} refused the token."
            error["hint"] = (
                "Set OYSTERUN_TOKEN to the `token` file of its home."
                if os.environ.get("OYSTERUN_TOKEN")
                else f"If {Home().token} has changed, restart the host."
            )
        raise Refused(error)

    def _unreachable(self, what: str) -> Unreachable:
        step = "Check OYSTERUN_URL." if self.remote else "Start one: oysterun serve"
        return Unreachable(f"{what} {step}")


def _usable(token: str) -> str:
    if not (token.isascii() and token.isprintable()):
        raise Failure(
            "That is not a token. Use the one line of the `token` file of the host's home."
        )
    return token


def _target(path: str, query: dict[str, object]) -> str:
    given = {
        name: json.dumps(value) if isinstance(value, bool) else value
        for name, value in query.items()
        if value is not None
    }
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def _decode(body: bytes) -> Json:
    reply: Json = json.loads(body)
    return reply
