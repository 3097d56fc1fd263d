"""A host with a long history: its boot, and a client that catches up."""

import time
import uuid
from contextlib import closing
from functools import partial

from benchmarks.client import listen
from benchmarks.contenders import Oysterun, Program, light_agent, scratch, text_of
from benchmarks.deltas import CheckFailed, Delivery, delta, last_words
from benchmarks.peer import Peer
from benchmarks.processes import settle
from benchmarks.rows import TIMES, Row, interleave
from benchmarks.shapes import LINEAR
from logs.clock import timestamp
from providers.events import Text
from providers.offer import Choices
from sessions.events import TurnEnd, UserMessage
from sessions.journal import Journal, Timeline
from sessions.records import Room, SessionInfo
from sessions.store.history import SessionRecord
from sessions.store.store import Store


def store_sessions(oysterun, lengths):
    """Write stopped sessions of so many events each, as the host would. Gives their ids."""
    oysterun.host.write_config()
    ids = [str(uuid.uuid4()) for _ in lengths]
    with closing(Store(oysterun.host.home / "host.db").database) as database:
        journal = Journal(database)
        for index, (session_id, length) in enumerate(zip(ids, lengths, strict=True)):
            info = SessionInfo(
                session_id=session_id,
                name=f"session-{index}",
                provider="codex",
                agent_id="default",
                cwd=str(oysterun.host.folder),
                state="stopped",
                room=Room("local", session_id),
                created_at=timestamp(),
                updated_at=timestamp(),
            )
            texts = [*(delta(n, "word") for n in range(length - 3)), last_words(length - 3, 0)]
            events = UserMessage("m", "Go on."), *map(Text, texts), TurnEnd("m", "completed")
            Timeline(journal, SessionRecord(info=info, chosen=Choices())).touch(*events)
            if index % 1000 == 0:
                journal.flush()
        journal.flush()
        # An old history was indexed for search long ago.
        database.write_one("UPDATE sessions SET unindexed = 0", (), 0)
    return ids


def time_boot(server):
    settle()
    seconds = server.boot()
    server.shut_down()
    return seconds * 1000


def boot(quick):
    """Boot, from the launch to the first answer"""
    small, large = (10_000, 20_000) if quick else (10_000, 100_000)
    with scratch() as (root, enter):
        servers = {count: enter(Oysterun(root / str(count), {})) for count in (small, large)}
        for count, host in servers.items():
            store_sessions(host, [4] * count)
        servers["peer"] = enter(Peer(root / "peer", Program("acp", light_agent(root / "agent"))))
        runs = {name: partial(time_boot, server) for name, server in servers.items()}
        times = interleave(2 if quick else 5, runs)
    note = "The peer stores no sessions."
    samples = {"host": times[small], "peer": times["peer"]}
    yield Row(f"With {small:,} sessions stored", "ms", samples, 500, 350, notes=[note])
    yield Row(f"With {large:,} sessions stored", "ms", {"host": times[large]})


def time_catch_up(host, session_id, length):
    settle()
    began = time.monotonic()
    tap = host.http.stream(f"/session/events?session_id={session_id}", b"event: turn_end")
    with tap.source:
        listen([tap])
        ended = time.monotonic()
    events = [event for _, event in tap.messages() if event["type"] != "turn_end"]
    if [event["seq"] for event in events] != [*range(1, length)]:
        raise CheckFailed("The events have a gap.")
    Delivery([(ended, text_of(event) or "") for event in events], "short").require_all()
    return (ended - began) * 1000


def catchup(quick):
    """Catching up on a stored session"""
    small, large = 100_000, 1_000_000
    with scratch() as (root, enter):
        host = enter(Oysterun(root / "host", {}))
        short, *long = store_sessions(host, [small] if quick else [small, large])
        host.boot()
        runs = {"host": partial(time_catch_up, host, short, small)}
        once = Row(f"{small:,} events", "ms", interleave(2 if quick else 7, runs), 300, 150)
        yield once
        for session_id in long:
            times = [time_catch_up(host, session_id, large) for _ in range(3)]
            growth = {"host": [taken / once.median("host") for taken in times]}
            yield Row(f"{large:,} events, as a multiple of that", TIMES, growth, LINEAR)
