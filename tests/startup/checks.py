"""Shared by the tests of starting."""

import json
import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

KEYS = {
    *("event", "time", "attempt_id", "provider", "agent_id", "cwd", "session_id_candidate"),
    *("configured_command", "resolved_command", "home", "path_summary", "provider_home"),
    *("phase", "duration_ms", "success", "error_code", "message", "stdout_tail", "stderr_tail"),
    *("exit_code", "signal", "history_written", "ready"),
}
FAILED_PREFLIGHT = ["session_start_request", "preflight_start", "preflight_fail"]
PASSED_PREFLIGHT = ["session_start_request", "preflight_start", "preflight_pass"]


def attempt_log(host, attempt_id):
    """An attempt's records, each checked for every key."""
    records = host.startup_log(attempt_id=attempt_id)
    for record in records:
        assert record.keys() >= KEYS
    return records


def events_of(records):
    return [record["event"] for record in records]


@contextmanager
def hanging_up(host, path, **body):
    """Send a request, and close the connection when the block ends."""
    address, data = urlsplit(host.url), json.dumps(body)
    head = f"Host: {address.netloc}\r\nAuthorization: Bearer {host.token}\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n"
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n{data}".encode())
        yield
