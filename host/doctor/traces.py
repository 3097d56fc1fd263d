"""Reads one trace straight from the database, and puts it into words.

A trace stays plain JSON here, so that one from any release can be shown.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from host.cli.base import Failure
from host.home import is_absent
from providers.tables import lookup
from sessions.store.schema import check_version, open_untouched

Json = dict[str, Any]

_FACTS = {
    "Code": "code",
    "Stage": "stage",
    "Upstream status": "upstream_status",
    "Endpoint": "endpoint",
    "Exit code": "exit_code",
    "Signal": "signal",
    "The agent said": "provider_message",
    "Its last output": "stderr_tail",
    "Fallback": "fallback",
    "Hint": "hint",
}


def read_trace(database: Path, ref: str) -> Json:
    """`ref` is an id, or the beginning of just one."""
    if is_absent(database):
        raise Failure(f"There is no trace {ref!r}: {database} does not exist. Check OYSTERUN_HOME.")
    statement = "SELECT id, data FROM traces WHERE id >= ? AND id < ? ORDER BY id LIMIT 2"
    rows = []
    try:
        with closing(open_untouched(database)) as connection:
            if check_version(connection) and ref.isprintable() and ref:
                rows = connection.execute(statement, (ref, ref + "\U0010ffff")).fetchall()
    except sqlite3.Error as error:
        reason = str(error).rstrip(".")
        raise Failure(f"Cannot read {database}: {reason}. Run `oysterun doctor`.") from None
    if not rows:
        raise Failure(
            f"There is no trace {ref!r} in {database}. It may have expired "
            "(`trace_retention_days`), or belong to another home."
        )
    trace_id, data = rows[0]
    if len(rows) > 1 and trace_id != ref:
        raise Failure(f"Several traces in {database} begin with {ref!r}. Give more of the id.")
    try:
        return {"trace_id": trace_id, "attempts": [], **json.loads(data)}
    except ValueError, TypeError:
        raise Failure(f"The trace {trace_id} in {database} is damaged.") from None


def summarise(trace: Json) -> str:
    attempts = trace["attempts"] if isinstance(trace["attempts"], list) else []
    diagnostic = trace.get("diagnostic")
    subject = f"The {trace.get('kind') or 'request'}"
    if trace.get("alias"):
        subject += f" on the alias {trace['alias']}"
    if trace.get("time"):
        subject += f" at {trace['time']}"
    if lookup(diagnostic, "code"):
        headline = f"{subject} failed: {lookup(diagnostic, 'message') or 'no reason is recorded.'}"
    elif trace.get("kind") and attempts and not (diagnostic or lookup(attempts[-1], "error")):
        headline = f"{subject} did not fail{', after falling back' if attempts[1:] else ''}."
    else:
        headline = f"{subject} has no structured diagnostic. Read its `attempts`, on stdout."
    lines = [headline]
    lines += (f"  {number}. {_attempt(attempt)}" for number, attempt in enumerate(attempts, 1))
    for label, key in _FACTS.items():
        if (fact := lookup(diagnostic, key)) not in (None, ""):
            lines.append(f"{label}: " + "\n  ".join(str(fact).strip().splitlines()[-10:]))
    return "\n".join(lines)


def _attempt(attempt: Any) -> str:
    who = str(lookup(attempt, "provider") or "an unnamed provider")
    if model := lookup(attempt, "model"):
        who += f" ({model})"
    if not (error := lookup(attempt, "error")):
        return who
    if not isinstance(error, dict):
        return f"{who}: {error}"
    stage = f" in {error['stage']}" if error.get("stage") else ""
    return f"{who}: {error.get('code', 'failed')}{stage}"
