"""While nothing can be stored, nothing is acknowledged, shown or changed."""

import resource
import sqlite3
from contextlib import closing, contextmanager

import psutil
import pytest

from tests.conversation.promises import begin, check_at_rest, of, pending
from tests.support import error_of, ok, wait_until

# The database's log is longer than this from the first boot on. The fakes' files are shorter.
FILE_LIMIT = 32 * 1024


@contextmanager
def size_limit(host):
    process = psutil.Process(host.process.pid)
    before = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (FILE_LIMIT, before[1]))
    try:
        yield
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def write_lock(host):
    with closing(sqlite3.connect(host.home / "host.db", isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


# Only Linux lets one process change the limits of another.
OUTAGES = [size_limit, write_lock] if hasattr(psutil.Process, "rlimit") else [write_lock]


@pytest.mark.parametrize("outage", OUTAGES)
def test_new_work_is_refused_and_the_host_recovers_when_there_is_room(host, outage):
    fake = host.fake("codex")
    session = host.session()
    first, held = begin(session), session.send("held")
    session.do("interrupt")
    session.turn(first)
    asking = session.send("APPROVALS 1")
    approval_id = pending(session)[0]["approval_id"]
    before = session.transcript(), session.status(), fake.alive()
    requests = {
        "send": {"text": "refused", "message_id": "retried"},
        "approve": {"approval_id": approval_id, "decision": "allow"},
        "release": {},
        "withdraw": {},
        "update": {"mode": "full_access"},
        "restart": {},
    }
    with outage(host):
        for verb, body in (*requests.items(), ("update", {"name": "renamed"})):
            assert error_of(session.post(verb, **body), 503)["code"] == "storage_unavailable", verb
        assert error_of(host.try_start(), 503)["code"] == "storage_unavailable"
        assert host.get("/readyz").status_code == 503
        assert (session.transcript(), session.status(), fake.alive()) == before
        assert len(host.history()) == 1

    assert ok(host.get("/readyz"))["ready"]
    session.do("approve", approval_id=approval_id, decision="deny")
    assert session.turn(asking).text == "done: deny"
    assert session.ask("MODE", message_id="retried").text == "mode: readOnly"
    session.do("stop")
    assert check_at_rest(session).having("held") == [held]


def test_output_waits_for_room_and_none_is_lost(host, kind):
    fake = host.fake(kind)
    session = host.session()
    first, second = begin(session, "WAIT THEN FLOOD 20000"), session.send("next")
    before = session.transcript()
    with OUTAGES[0](host):
        fake.open_gate()
        wait_until(lambda: "Output waits" in host.log())
        assert session.transcript() == before
        assert len(fake.prompts()) == 1
    assert session.turn(first).text == "begun" + "x" * 20000
    assert session.turn(second).status == "completed"


def test_a_session_can_be_stopped_and_the_host_too(host):
    fake = host.fake("codex")
    stopped, running = host.session(), host.session()
    for session in (stopped, running):
        begin(session)
        session.send("queued")
    with write_lock(host):
        stopped.do("stop")
        assert len(fake.alive()) == 1
        assert host.stop() == 0
        assert fake.alive() == []
    host.start()
    for session in (stopped, running):
        assert [*check_at_rest(session).fates.values()] == ["interrupted", "held"]
        assert len(of("turn_end", session.transcript())) == 1
