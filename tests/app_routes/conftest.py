import pytest


@pytest.fixture(scope="module")
def shared(make_module_host):
    host = make_module_host()
    host.fake("acp")
    return host.start(public_url="https://box.example.org/")
