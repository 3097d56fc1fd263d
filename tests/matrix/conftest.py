from contextlib import closing

import pytest

from tests.matrix.person import Person
from tests.matrix.proxy import Proxy
from tests.matrix.synapse import Synapse


@pytest.fixture(scope="package")
def shared_synapse(tmp_path_factory):
    with Synapse(tmp_path_factory.mktemp("synapse")) as server:
        yield server


@pytest.fixture
def synapse(shared_synapse):
    """Running, even if the test before left it stopped."""
    shared_synapse.start()
    return shared_synapse


@pytest.fixture
def logins(synapse):
    """Synapse allows one address five logins, and forgets them when it restarts."""
    synapse.stop()
    synapse.start()


@pytest.fixture
def owner(synapse):
    with closing(Person(synapse, "owner")) as person:
        yield person


@pytest.fixture
def stranger(synapse):
    with closing(Person(synapse, "stranger")) as person:
        yield person


@pytest.fixture
def proxy(synapse):
    with Proxy(synapse.url) as server:
        yield server
