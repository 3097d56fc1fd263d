"""One host serves many tests. Each gets its fakes as good as new, and has its timelines checked."""

import pytest

from tests.conftest import scratch_hosts
from tests.conversation.promises import check_at_rest
from tests.support import Session

make_lasting_host = pytest.fixture(scratch_hosts, name="make_lasting_host", scope="session")


@pytest.fixture(scope="session")
def lasting_host(make_lasting_host):
    host = make_lasting_host()
    host.fakes = {kind: host.fake(kind) for kind in ("codex", "claude", "acp")}
    return host.start()


@pytest.fixture
def shared(lasting_host):
    """A running host, whose `fakes` are named codex, claude and acp."""
    host = lasting_host
    yield host
    sessions = [Session(host, info) for info in host.history()]
    for fake in host.fakes.values():
        fake.set_faults()
    try:
        for session in sessions:
            session.do("stop")
            check_at_rest(session)
    finally:
        for session in sessions:
            session.do("delete")
        for fake in host.fakes.values():
            for path in (*fake.state.glob("launch-*"), *fake.state.glob("gate")):
                path.unlink()


@pytest.fixture
def fake(shared, kind):
    return shared.fakes[kind]


@pytest.fixture
def session(shared, kind, tmp_path):
    """A new session in `tmp_path`, once for each protocol."""
    return shared.session(kind, cwd=str(tmp_path))
