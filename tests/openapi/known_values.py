"""Schemathesis hooks. Random ids would get only 404s, so most are swapped for real ones."""

import json
import os
import zlib

import schemathesis

KNOWN = json.loads(os.environ["KNOWN_VALUES"])


@schemathesis.hook
def before_call(context, case, **options):
    for fields in (case.query, case.body):
        if not isinstance(fields, dict):
            continue
        for name, value in fields.items():
            valid = isinstance(value, str) and 1 <= len(value) <= 200
            if valid and name in KNOWN and zlib.crc32(ascii(value).encode()) % 4:
                fields[name] = KNOWN[name]
        # Schemathesis also reuses ids from replies. The other routes still need this session.
        if case.path == "/session/delete" and fields.get("session_id") == KNOWN["session_id"]:
            fields["session_id"] = KNOWN["spare"]
        if isinstance(fields.get("text"), str):
            fields["text"] += "\n."  # A fake agent obeys the last line, and can run commands.
