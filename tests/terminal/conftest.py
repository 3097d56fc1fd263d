from contextlib import ExitStack

import pytest

from tests.terminal.screen import Screen, dial


@pytest.fixture(scope="module")
def shared(make_module_host):
    host = make_module_host()
    host.env |= {"SHELL": "/bin/bash", "OYSTERUN_SECRET": "the host's", "MINE": "kept"}
    host.claude = host.fake("claude", env={"ONLY_CLAUDE": "yes"})
    host.fake("acp")
    host.add("codex", {"command": "/no/such/codex"})
    return host.start()


@pytest.fixture
def attach():
    with ExitStack() as stack:
        yield lambda host, **hello: Screen(stack.enter_context(dial(host)), host.token, **hello)


@pytest.fixture
def screen(shared, attach):
    return attach(shared)
