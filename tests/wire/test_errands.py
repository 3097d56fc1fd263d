import trio

from logs.redaction import Redactor
from providers.codex.provider import CodexProvider
from providers.launcher import Launcher
from providers.provider import Site
from providers.settings import ProviderSettings


def test_no_fault_in_an_errand_reaches_the_other_runtimes(tmp_path):
    provider = CodexProvider("codex", ProviderSettings(), Site({}, tmp_path, tmp_path, Redactor()))

    async def errand():
        raise RecursionError  # As from a reply that is nested too deeply to quote.

    async def main():
        async with trio.open_nursery() as nursery:
            agent = provider.new_agent()
            agent.wire.launcher = Launcher(nursery, "")
            await agent.aside(errand).wait()
            assert not nursery.cancel_scope.cancel_called

    trio.run(main)
