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
def owner(synapse):
    person = Person(synapse, "owner")
    yield person
    person.close()


@pytest.fixture
def stranger(synapse):
    person = Person(synapse, "stranger")
    yield person
    person.close()


@pytest.fixture
def proxy(synapse):
    with Proxy(synapse.url) as server:
        yield server
