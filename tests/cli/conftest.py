import itertools

import pytest

from tests.cli.terminal import Terminal

numbers = itertools.count()


@pytest.fixture(scope="module")
def live(make_module_host):
    """A running host that the tests of a module share. Its default provider is a fake Codex."""
    host = make_module_host()
    host.fake("codex")
    host.fake("claude")
    return host.start(public_url="https://box.example.org")


@pytest.fixture
def session(live):
    session = live.session(name=f"job-{next(numbers)}")
    session.name = session.started["name"]
    yield session
    session.post("delete")


@pytest.fixture
def terminal():
    """`terminal(host, *arguments)` runs a command on a pseudo-terminal."""
    opened = []

    def run(host, *arguments, **env):
        opened.append(Terminal(host, arguments, env))
        return opened[-1]

    yield run
    for each in opened:
        each.close()
