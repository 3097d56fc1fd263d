"""Doctor and debug as whole processes, beside a large database: `python -m benchmarks.doctor`."""

import compileall
import random
import shutil
import statistics
import time
from contextlib import closing
from uuid import UUID

import msgspec

from fixtures.offline import scratch_folder
from logs.clock import timestamp
from sessions.faults import HostError
from sessions.records import Trace, TraceAttempt
from sessions.store.database import Database
from tests.support import ROOT, Host

TRACES = 100_000
DATABASE_BYTES = 10**9
EVENT_BYTES = 100_000
RUNS = 9


def fill(path):
    """Gives the id of a trace in the middle."""
    chance = random.Random(0)
    ids = [str(UUID(int=chance.getrandbits(128))) for _ in range(TRACES)]
    error = HostError("provider_exited", "The agent exited with code 1.").body
    known = {"kind": "start", "time": timestamp(), "session_id": None, "alias": None}
    known |= {"attempts": [TraceAttempt(provider="codex", error=error)], "diagnostic": error}
    with closing(Database(path)) as database:
        database.writer.execute("PRAGMA journal_mode = OFF")  # Or all of it is written twice.
        with database.transaction() as connection:
            rows = (
                (i, known["time"], msgspec.json.encode(Trace(trace_id=i, **known))) for i in ids
            )
            connection.executemany("INSERT INTO traces VALUES (?, ?, ?, NULL)", rows)
        events = (DATABASE_BYTES - path.stat().st_size) // EVENT_BYTES + 1
        with database.transaction() as connection:
            statement = "INSERT INTO events VALUES (?, 'text', zeroblob(?))"
            connection.executemany(statement, ((n, EVENT_BYTES) for n in range(events)))
        database.writer.execute("PRAGMA journal_mode = WAL")
    return ids[TRACES // 2]


def measure(host, label, *arguments):
    times = []
    for _ in range(RUNS):
        began = time.perf_counter()
        done = host.run(*arguments)
        times.append((time.perf_counter() - began) * 1000)
        assert done.returncode == 0, done.stdout + done.stderr
    print(f"  {label:<16}{statistics.median(times):5.0f} ms (slowest {max(times):.0f})")


def main():
    for package in ("host", "sessions", "providers", "logs"):  # As an installed copy is.
        compileall.compile_dir(ROOT / package, quiet=1, maxlevels=2)
    host = Host(scratch_folder())
    try:
        host.fake("codex")
        host.fake("claude")
        host.write_config()
        print(f"No database (median of {RUNS})")
        measure(host, "doctor", "doctor")
        trace_id = fill(database := host.home / "host.db")
        for state in ("no host", "host running"):
            print(f"{TRACES:,} traces in {database.stat().st_size / 1e9:.2f} GB, {state}")
            if state == "host running":
                host.start()
                measure(host, "doctor --host", "doctor", "--host")
            measure(host, "doctor", "doctor")
            measure(host, "debug", "debug", trace_id)
    finally:
        host.close()
        shutil.rmtree(host.root)


if __name__ == "__main__":
    main()
