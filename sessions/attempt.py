"""One attempt to start an agent: its lines in the startup log, its trace and its error."""

import shlex
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from msgspec import UNSET

from logs.clock import timestamp
from logs.startup import PathSummary, StartupEvent, StartupRecord
from providers.commands import Launch
from providers.errors import ProviderError
from providers.provider import Provider
from providers.stages import Stages, StageStatus, milliseconds_since
from sessions.faults import ErrorBody
from sessions.jobs import as_host_error, cancelled
from sessions.records import SessionInfo, StageChanged, Trace, TraceAttempt
from sessions.services import Services

Kind = Literal["start", "resume", "restart"]

_HEADLINES: dict[Kind, str] = {
    "start": "Provider startup failed before the session was created.",
    "resume": "Provider startup failed before the session was resumed.",
    "restart": "Provider startup failed before the session was restarted.",
}


class Attempt:
    def __init__(
        self, services: Services, kind: Kind, session: SessionInfo, request_id: str | None = None
    ) -> None:
        self.id = str(uuid.uuid4())
        self.kind = kind
        self.tried: list[TraceAttempt] = []
        self.provider = services.provider(session.provider)
        self.stages = Stages(self._announce)
        # Fields of the log's lines, as they become known.
        self.known: dict[str, Any] = {
            "agent_id": session.agent_id,
            "cwd": session.cwd,
            "session_id_candidate": session.session_id,
        }
        if session.alias:
            self.known["alias"] = session.alias
        self._services = services
        self._session_id, self._alias = session.session_id, session.alias
        self._request_id = request_id
        self._began, self._time = time.perf_counter(), timestamp()

    def turn_to(self, provider: Provider, model: str | None) -> None:
        self.provider, self.stages = provider, Stages(self._announce)
        self.tried.append(TraceAttempt(provider=provider.name, model=model))
        self.tried[-1].stages = self.stages.timings
        self.note_standby(None)
        for key in ("resolved_command", "path_summary"):
            self.known.pop(key, None)

    def note_standby(self, age_ms: float | None) -> None:
        used = self.tried[-1].standby = age_ms is not None
        self.known |= {"standby": used or UNSET, "standby_age_ms": age_ms if used else UNSET}

    def resolved(self, launch: Launch) -> None:
        self.known["resolved_command"] = str(launch)
        self.known["path_summary"] = PathSummary.of(launch.env.get("PATH", ""))

    def log(self, event: StartupEvent, error: ProviderError | None = None, **fields: Any) -> None:
        """`error` must already be redacted."""
        provider = self.provider
        line = {
            "provider": provider.name,
            "configured_command": provider.configured_command,
            "home": provider.environment.get("HOME"),
            "path_summary": PathSummary.of(provider.environment.get("PATH", "")),
            "provider_home": provider.configured_home,
            "duration_ms": milliseconds_since(self._began),
            **self.known,
        }
        if error is not None:
            line |= {
                "phase": error.stage,
                "success": False,
                "error_code": error.code,
                "message": " ".join(filter(None, (error.message, error.reason))),
                "stdout_tail": error.stdout_tail,
                "stderr_tail": error.stderr_tail,
                "exit_code": error.exit_code,
                "signal": error.signal,
            }
        line |= fields
        record = StartupRecord(event=event, time=timestamp(), attempt_id=self.id, **line)
        self._services.log.write(record)

    @contextmanager
    def logged(self) -> Iterator[None]:
        """However the block ends, the log and the trace say what the client was told."""
        self.log("session_start_request", duration_ms=None)
        failure: ErrorBody | None = None
        try:
            yield
        except Exception as raised:
            error = as_host_error(raised)
            failure = self._explain(error.body)
            raise error from None
        except BaseException:
            failure = self._explain(cancelled().body)
            raise
        finally:
            self._respond(failure)

    def _explain(self, body: ErrorBody) -> ErrorBody:
        path = self._services.log.path
        body.trace_id, body.alias, body.provider = self.id, self._alias, self.provider.name
        body.stage = body.stage or self.stages.current
        body.fallback = body.fallback or "stopped_non_retryable"
        body.history_written = self.known.get("history_written", False)
        body.log_path = str(path)
        body.log_query = f"grep '\\[provider-startup\\]' {_for_shell(path)} | tail -n 80"
        details = {
            "Stage": body.stage,
            "Error": body.message,
            "Agent": body.provider_message or (body.stderr_tail or "").strip().rpartition("\n")[2],
            "Hint": body.hint,
        }
        lines = [_HEADLINES[self.kind], "See provider startup diagnostics:", body.log_query, ""]
        body.display = "\n".join([*lines, *(f"{k}: {v}" for k, v in details.items() if v)])
        return body

    def _respond(self, failure: ErrorBody | None) -> None:
        told = {}
        if failure is not None:
            told = {
                "phase": failure.stage,
                "error_code": failure.code,
                "message": " ".join(filter(None, (failure.message, failure.provider_message))),
                "stderr_tail": failure.stderr_tail,
                "exit_code": failure.exit_code,
                "signal": failure.signal,
                "ready": False,
            }
            if self.tried and self.tried[-1].error is None:
                self.tried[-1].error = failure
        self.log("session_start_response", None, success=failure is None, **told)
        self._services.store.traces.save(
            Trace(
                trace_id=self.id,
                kind=self.kind,
                time=self._time,
                session_id=None if failure and self.kind == "start" else self._session_id,
                alias=self._alias,
                attempts=self.tried,
                diagnostic=failure,
            )
        )

    def _announce(self, name: str, status: StageStatus, duration_ms: float | None) -> None:
        self._services.journal.announce(
            StageChanged(
                self.id,
                self._request_id,
                self._session_id,
                self.provider.name,
                name,
                status,
                duration_ms,
            )
        )


def _for_shell(path: Path) -> str:
    default = ".oysterun/logs/oysterun-host.log"
    return f"~/{default}" if path == Path.home() / default else shlex.quote(str(path))
