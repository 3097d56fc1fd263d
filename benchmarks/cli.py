"""The command line's speed, as whole processes against a real host: `python -m benchmarks.cli`."""

import compileall
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from string import ascii_lowercase
from uuid import UUID

import trio

from fixtures.offline import scratch_folder
from logs.clock import timestamp
from providers.events import Text
from providers.offer import Choices
from sessions.events import TurnEnd, UserMessage
from sessions.journal import Journal, Timeline
from sessions.records import Room, SessionInfo
from sessions.store.history import SessionRecord
from sessions.store.store import Store
from tests.support import ROOT, Host, ok

SESSIONS = 10_000
TURNS = 3
RUNS = 9
EXPORTS = (3000, 300_000)
chance = random.Random(0)
WORDS = ["".join(chance.choices(ascii_lowercase, k=chance.randint(3, 9))) for _ in range(20_000)]
# As in prose, the word of rank N is used 1/N times as often as the first.
PROSE = chance.choices(WORDS, [1 / rank for rank in range(1, len(WORDS) + 1)], k=300_000)
SEARCHES = {
    "a rare word": max(PROSE[:100], key=WORDS.index),
    "a word in every session": WORDS[0],
    "three common words": " ".join(WORDS[:3]),
    "the start of a common word": WORDS[0][:3],
    "Japanese": "議事録",
}
# A child inherits its parent's peak memory, so a small parent has to take the measurement.
PEAK_MEMORY = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak * (1 if sys.platform == "darwin" else 1024))
"""


def prose(words):
    at = chance.randrange(len(PROSE) - words)
    return " ".join(PROSE[at : at + words]) + " "


async def fill(path):
    def add_session(name):
        session_id, now = str(UUID(int=chance.getrandbits(128))), timestamp()
        info = SessionInfo(
            session_id=session_id,
            name=name,
            provider="codex",
            agent_id="shop",
            cwd="/code/shop",
            state="stopped",
            room=Room("local", session_id),
            created_at=now,
            updated_at=now,
        )
        return Timeline(journal, SessionRecord(info=info, chosen=Choices()))

    store = Store(path)
    journal = Journal(store.database)
    with closing(store.database):
        for count in EXPORTS:
            timeline = add_session(f"long-{count}")
            for _ in range(count // 1000):
                timeline.touch(*(Text(text=prose(2)) for _ in range(1000)))
                journal.flush()
        for number in range(SESSIONS):
            timeline = add_session(f"job-{number}")
            for turn in map(str, range(TURNS)):
                asked = UserMessage(turn, prose(20) + "昨日の議事録" * (number % 10 == 0))
                answer = (Text(text=prose(20)) for _ in range(5))
                timeline.touch(asked, *answer, TurnEnd(turn, "completed"))
            journal.flush()
        await store.search.catch_up()


def timed(action):
    times = []
    for _ in range(1 + RUNS):
        began = time.perf_counter()
        action()
        times.append((time.perf_counter() - began) * 1000)
    return f"median {statistics.median(times[1:]):.0f} ms, worst {max(times[1:]):.0f} ms"


def run(host, *arguments):
    assert host.run(*arguments).returncode == 0


def at_a_terminal(host, *arguments):
    master, slave = os.openpty()
    with os.fdopen(master, "rb", buffering=0) as screen:
        process = host.popen(*arguments, env={"TERM": "xterm"}, stdout=slave)
        os.close(slave)
        with suppress(OSError):  # Linux reports the end of a terminal as an error.
            screen.read()
    assert process.wait() == 0


def search(host, words):
    assert ok(host.get("/sessions", q=words, limit=50))["sessions"], words


def figures(host):
    yield "oysterun --help", timed(partial(run, host, "--help"))
    yield "oysterun ls into a pipe", timed(partial(run, host, "ls"))
    yield "oysterun ls at a terminal", timed(partial(at_a_terminal, host, "ls"))
    for what, words in SEARCHES.items():
        yield f"GET /sessions?q=, {what}", timed(partial(search, host, words))
    yield (
        "oysterun search for a word in every session",
        timed(partial(run, host, "search", WORDS[0])),
    )
    for count in EXPORTS:
        argv = [sys.executable, "-S", "-c", PEAK_MEMORY, *host.command, "export", f"long-{count}"]
        began = time.perf_counter()
        peak = int(subprocess.check_output(argv, env=host.env))
        took = time.perf_counter() - began
        yield f"oysterun export of {count:,} events", f"{took:.1f} s, {peak / 1e6:.1f} MB at most"


def main():
    for package in ("host", "logs"):  # As an installer would have.
        compileall.compile_dir(ROOT / package, maxlevels=2, quiet=1)
    root = scratch_folder()
    host = Host(root)
    try:
        host.write_config()
        trio.run(fill, host.home / "host.db")
        print(f"With {SESSIONS:,} sessions of {TURNS * 120} words each:")
        for name, figure in figures(host.start()):
            print(f"{name:<44} {figure}", flush=True)
    finally:
        host.close()
        shutil.rmtree(root)


if __name__ == "__main__":
    main()
