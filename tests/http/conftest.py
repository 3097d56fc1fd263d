import pytest


@pytest.fixture(scope="module")
def served(make_module_host):
    """A running host with one fake provider, shared by a module's tests."""
    host = make_module_host()
    host.fake("acp")
    return host.start(
        public_url="https://box.example.org",
        allowed_hosts=["box.lan"],
        allowed_origins=["https://chat.example.org"],
    )
