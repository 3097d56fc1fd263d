import itertools
import shutil
import signal
import threading
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from fixtures import offline
from fixtures.mock_model import MockModel

pytest.register_assert_rewrite("tests.support")

from tests.support import Host  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")
# A run in the background or under nohup ignores these. Children inherit that, but not a handler.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def scratch_hosts():
    """Yields a maker of hosts; afterwards stops and checks each."""
    root = offline.scratch_folder()
    hosts, numbers = [], itertools.count()

    def make():
        hosts.append(Host(root / str(next(numbers))))
        return hosts[-1]

    yield make
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, root, ignore_errors=True)
        for host in hosts:
            stack.callback(host.close)
            print(host.output(), host.log()[-6000:], sep="\n")  # Shown when the test fails.


make_host = pytest.fixture(scratch_hosts, name="make_host")
make_module_host = pytest.fixture(scratch_hosts, name="make_module_host", scope="module")


@pytest.fixture
def host(make_host):
    """A host that has not been started."""
    return make_host()


@pytest.fixture(params=["codex", "claude"])
def kind(request):
    """Runs a test once for each protocol."""
    return request.param


@pytest.fixture(scope="session")
def mock_model():
    with MockModel() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model_log(mock_model, tmp_path):
    """A file with one JSON line for each request that the mock model gets during the test."""
    mock_model.log = tmp_path / "requests.jsonl"
    yield mock_model.log
    mock_model.log = None


@pytest.fixture(scope="session")
def packages():
    """The folder in which `oysterun install` has put the real agents."""
    return offline.install_agents()


@pytest.fixture(scope="session")
def add_real_agents(packages, mock_model):
    """Gives a host the real claude and codex, which talk to the mock model and never retry."""

    def add(host):
        host.config["packages_dir"] = packages
        no_spare = {"standby": False, "preflight_timeout": 60}
        host.add("claude", offline.claude_settings(mock_model.url) | no_spare)
        host.add("codex", offline.codex_settings(mock_model.url, host.root / "codex") | no_spare)
        return host

    return add


@pytest.fixture
def real_host(host, add_real_agents):
    """A host with the real agents, not yet started."""
    return add_real_agents(host)
