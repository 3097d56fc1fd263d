"""Reading the host log across its rotations, and showing its lines."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from logs.startup import BACKUPS, PREFIX

_POLL = 0.2
_DETAILS = {"message": "", "stdout_tail": "stdout| ", "stderr_tail": "stderr| "}


def read_lines(path: Path, count: int, containing: str, follow: bool) -> Iterator[str]:
    """The last `count` lines that contain the text; with `follow`, then each new one."""
    wanted = os.fsencode(containing)
    files = _open_newer(path, None)
    try:
        lines: list[bytes] = []
        for file in files:
            lines[:0] = _whole_lines(file, wanted)
            if len(lines) >= count:
                break
        yield from _decoded(lines[max(0, len(lines) - count) :])
        while follow:
            while len(files) > 1:
                files.pop().close()
            time.sleep(_POLL)
            # Opened before reading: once a newer file exists, the older one grows no more.
            files[:0] = _open_newer(path, files[0] if files else None)
            for file in reversed(files):
                yield from _decoded(_whole_lines(file, wanted))
    finally:
        for file in files:
            file.close()


def _open_newer(path: Path, known: BinaryIO | None) -> list[BinaryIO]:
    """The log's files since `known`, newest first.

    A rotation moves files the way that this walks, so it may meet one twice but misses none.
    """
    files: list[BinaryIO] = []
    for name in (path, *(Path(f"{path}.{age}") for age in range(1, BACKUPS + 1))):
        with suppress(FileNotFoundError), name.open("rb") as file:
            if known and os.path.sameopenfile(file.fileno(), known.fileno()):
                break
            if not any(os.path.sameopenfile(file.fileno(), other.fileno()) for other in files):
                files.append(os.fdopen(os.dup(file.fileno()), "rb", buffering=0))
    return files


def _whole_lines(file: BinaryIO, wanted: bytes) -> list[bytes]:
    """A line that is still being written is left for the next call."""
    if os.fstat(file.fileno()).st_size < file.tell():  # Someone emptied it.
        file.seek(0)
    *lines, unfinished = file.read().split(b"\n")
    file.seek(-len(unfinished), os.SEEK_CUR)
    return [line for line in lines if wanted in line]


def _decoded(lines: list[bytes]) -> Iterator[str]:
    return (line.decode(errors="replace") for line in lines)


def parse(line: str) -> dict[str, Any] | None:
    """The record on a startup line. The host's own warnings have none."""
    with suppress(ValueError, TypeError):
        if line.startswith(PREFIX):
            return {**json.loads(line.removeprefix(PREFIX))}
    return None


def readable(record: dict[str, Any]) -> str:
    when = str(record.get("time"))
    with suppress(ValueError):
        when = f"{datetime.fromisoformat(when).astimezone():%Y-%m-%d %H:%M:%S}"
    event = record.get("event")
    facts = [record.get("error_code")]
    if event == "session_start_request":
        facts += (record.get("alias"), record.get("cwd"))
    elif record.get("success") is False and record.get("phase"):
        facts.append(f"in {record['phase']}")
    if event in ("preflight_pass", "preflight_fail"):
        facts.append(record.get("resolved_command") or record.get("configured_command"))
    facts += (record.get("auth_state"), record.get("signal"), record.get("standby") and "standby")
    if record.get("exit_code") is not None:
        facts.append(f"exit code {record['exit_code']}")
    if event == "session_start_response" and isinstance(record.get("duration_ms"), int | float):
        facts.append(
            f"{'ok ' if record.get('success') else ''}after {record['duration_ms']:.0f} ms"
        )
    with suppress(TypeError, KeyError, ValueError):
        facts.append(", ".join(f"{s['name']} {s['duration_ms']:.0f} ms" for s in record["stages"]))
    head = (when, str(record.get("attempt_id"))[:8], record.get("provider"), event, *facts)
    lines = ["  ".join(str(part) for part in head if part)]
    for key, label in _DETAILS.items():
        lines += (f"    {label}{line}" for line in str(record.get(key) or "").splitlines())
    return "\n".join(lines)
