"""The startup log: one line for each step in an agent's start and end."""

import logging
import os
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Literal

import msgspec

from logs.redaction import Redactor

PREFIX = "[provider-startup] "
MAX_BYTES = 5 * 1024 * 1024
BACKUPS = 3

StartupEvent = Literal[
    "session_start_request",
    "preflight_start",
    "preflight_pass",
    "preflight_fail",
    "session_ready",
    "runtime_error_before_ready",
    "early_exit_before_ready",
    "session_start_response",
    "early_exit_after_ready_grace",
    "exit_after_ready",
    "runtime_error_after_ready",
]


class StageTiming(msgspec.Struct, frozen=True):
    name: str
    duration_ms: float


class PathSummary(msgspec.Struct, frozen=True):
    count: int
    first: list[str]

    @classmethod
    def of(cls, path: str) -> PathSummary:
        entries = [entry for entry in path.split(os.pathsep) if entry]
        return cls(len(entries), entries[: min(3, len(entries) - 1)])


class StartupRecord(msgspec.Struct, kw_only=True):
    event: StartupEvent
    time: str
    attempt_id: str
    provider: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    session_id_candidate: str | None = None
    configured_command: str | None = None
    resolved_command: str | None = None
    home: str | None = None
    path_summary: PathSummary | None = None
    provider_home: str | None = None
    phase: str | None = None
    duration_ms: float | None = None
    success: bool | None = None
    error_code: str | None = None
    message: str | None = None
    stdout_tail: str | None = None
    stderr_tail: str | None = None
    exit_code: int | None = None
    signal: str | None = None
    history_written: bool = False
    ready: bool = False
    # Only on the lines that they apply to:
    alias: str | msgspec.UnsetType = msgspec.UNSET
    auth_state: str | msgspec.UnsetType = msgspec.UNSET
    agent_version: str | msgspec.UnsetType = msgspec.UNSET
    stages: list[StageTiming] | msgspec.UnsetType = msgspec.UNSET
    standby: bool | msgspec.UnsetType = msgspec.UNSET
    standby_age_ms: float | msgspec.UnsetType = msgspec.UNSET


class HostLog(RotatingFileHandler):
    """The host's log file: private, rotated, and flushed line by line.

    As a logging handler it also takes the host's own warnings, which it redacts.
    """

    def __init__(self, path: Path, redact: Redactor, max_bytes: int = MAX_BYTES) -> None:
        super().__init__(path, maxBytes=max_bytes, backupCount=BACKUPS)
        self.path = path
        self._redact = redact
        self.setFormatter(logging.Formatter("[host] %(asctime)s %(levelname)s %(message)s"))

    def write(self, record: StartupRecord) -> None:
        for field in ("configured_command", "resolved_command", "message"):
            if text := getattr(record, field):
                setattr(record, field, self._redact.message(text))
        line = PREFIX + msgspec.json.encode(record).decode()
        self.handle(logging.makeLogRecord({"name": PREFIX, "msg": line}))

    def format(self, record: logging.LogRecord) -> str:
        if record.name == PREFIX:  # Redacted by field: a pass over the line could break its JSON.
            return str(record.msg)
        return self._redact(super().format(record))

    def _open(self) -> TextIOWrapper:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        return os.fdopen(descriptor, "a", encoding="utf-8", errors="replace")

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk costs log lines. It must not also cost a traceback for each."""
