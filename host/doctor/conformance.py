"""Exercises one agent's process and wire contract, through the code that sessions use."""

import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
import trio

from host.doctor.report import Check, Status, hint_for
from providers import sweep
from providers.agent import Agent, Opening
from providers.asks import Ask
from providers.commands import Launch
from providers.errors import ProviderError
from providers.events import AgentEvent, Text
from providers.launcher import Launcher, open_launcher
from providers.offer import Choices, Prompt
from providers.provider import Provider
from providers.rpc import Refusal
from providers.stages import Stages
from sessions.turn import INTERRUPT_GRACE

Verdict = tuple[Status, str] | tuple[Status, str, str]

_SHORT_PROMPT = "Without using any tool, count from one to ten in words."
_LONG_PROMPT = "Without using any tool, count from one to a thousand in words."
_EXIT_GRACE = 3  # For the agent, and then again for what it started.


class _Audience:
    """Notes what the agent says, and allows it nothing."""

    def __init__(self) -> None:
        self.has_text = False
        self.last_retry: ProviderError | None = None

    def output(self, events: list[AgentEvent]) -> None:
        self.has_text |= any(isinstance(event, Text) for event in events)

    def asked(self, ask: Ask) -> None:
        if ask.respond is not None:
            ask.respond(None)

    def retrying(self, error: ProviderError) -> None:
        self.last_retry = error

    def withdrawn(self, ask_id: str) -> None: ...
    def changed(self) -> None: ...
    async def wait_for_room(self) -> None: ...


async def run_kit(
    provider: Provider, turns: bool, long_prompt: str | None, progress: Callable[[str], None]
) -> list[Check]:
    with tempfile.TemporaryDirectory(prefix="oysterun-", ignore_cleanup_errors=True) as folder:
        async with open_launcher() as launcher:  # Leaving it ends every agent that it started.
            kit = _Kit(provider, launcher, str(Path(folder).resolve()), progress)
            await kit.run(turns, long_prompt or _LONG_PROMPT)
    return kit.checks


class _Kit:
    """Each check is a method of the same name, which gives a verdict or raises."""

    launch: Launch
    agent: Agent

    def __init__(
        self, provider: Provider, launcher: Launcher, cwd: str, progress: Callable[[str], None]
    ) -> None:
        self.checks: list[Check] = []
        self._provider, self._launcher, self._progress = provider, launcher, progress
        self._opening = Opening(cwd, Choices(mode="ask"))
        self._audience = _Audience()
        self._answered = False
        self._exited = False
        self._left: list[str] = []

    async def run(self, turns: bool, long_prompt: str) -> None:
        """A check that an earlier failure has made meaningless is left out."""
        if not (await self._check(self.command) and await self._check(self.handshake)):
            return
        wire = self.agent.wire
        if opened := await self._check(self.session):
            await self._check(self.model)
        if wire.open:
            await self._check(self.unknown_method)
        if turns and opened and wire.open and await self._check(self.prompt):
            await self._check(self.streaming)
            await self._check(self.cancel, long_prompt)
        if wire.open and await self._check(self.exit_on_closed_stdin):
            await self._check(self.nothing_left_running)
        await wire.close()
        await self._check(self.clean_stdout)
        if opened:
            await self._check(self.resume)

    async def _check(self, method: Callable[..., Awaitable[Verdict]], *arguments: Any) -> bool:
        name = method.__name__
        self._progress(name)
        try:
            check = Check(name, *await method(*arguments))
        except ProviderError as error:
            error.redact(self._provider.site.redact)
            output = error.stderr_tail and f"Its last output: {error.stderr_tail.strip()}"
            message = " ".join(filter(None, (error.message, error.reason, output)))
            hint = hint_for(error, self._provider.name)
            # The kit writes no log.
            check = Check(name, "fail", message, None if "oysterun logs" in hint else hint)
        self.checks.append(check)
        return check.status != "fail"

    def _stages(self) -> Stages:
        stages = Stages()
        stages.limit(self._provider.settings.ready_timeout)
        return stages

    async def _spawn(self) -> Agent:
        cwd = self._opening.cwd
        return await self._provider.spawn(self._launcher, self.launch, self._stages(), cwd=cwd)

    async def command(self) -> Verdict:
        self.launch = self._provider.resolve()
        return "pass", f"Found {self.launch.argv[0]}."

    async def handshake(self) -> Verdict:
        await self._provider.preflight(self._launcher, self.launch, Stages())
        self.agent = await self._spawn()
        return "pass", f"It answered initialize, as version {self.agent.version or 'unknown'}."

    async def session(self) -> Verdict:
        await self.agent.open(self._opening, self._stages())
        self.agent.listen(self._audience)
        mode = self.agent.choices.mode
        return "pass", f"It opened a session{f' in the mode `{mode}`' if mode else ''}."

    async def model(self) -> Verdict:
        agent, configured = self.agent, self._provider.settings.model
        original = agent.choices.model
        other = next((model.id for model in agent.offer.models if model.id != original), None)
        if not (wanted := configured or other):
            return "pass", "It offers no choice of model, so a session cannot name one."
        with self._stages().waiting("model"):
            await agent.configure(Choices(wanted))
            # It may know a configured model by another name, but not one from its own list.
            if not configured and agent.choices.model != wanted:
                return "fail", f"Asked for {wanted}, it reports {agent.choices.model}."
            if not configured:  # Turns are to spend no more than a session's would.
                await agent.configure(Choices(original))
        return "pass", f"It accepted the model {wanted}."

    async def unknown_method(self) -> Verdict:
        seconds = self._provider.settings.preflight_timeout
        try:
            with Stages().waiting("refusing an unknown method", seconds):
                await self.agent.wire.call("conformance/unknown", {}, object)
        except Refusal as refusal:
            return "pass", f"It refused an unknown method, with the code {refusal.number}."
        return "fail", "It answered an unknown method with a result.", "It must answer -32601."

    async def prompt(self) -> Verdict:
        self._audience.has_text = False
        try:
            with self._stages().waiting("a turn"):
                self._answered = await self.agent.prompt(Prompt(_SHORT_PROMPT))
        except ProviderError as error:
            if error.code == "provider_timeout" and self._audience.last_retry:
                raise self._audience.last_retry from None  # It says why the turn never ended.
            raise
        if not self._answered:
            return "fail", "It ended a turn as cancelled, which nobody had asked for."
        return "pass", "It completed a turn."

    async def streaming(self) -> Verdict:
        if self._audience.has_text:
            return "pass", "Its answer came as updates during the turn."
        return "fail", "No text arrived during the turn.", "It must send its answer as updates."

    async def cancel(self, text: str) -> Verdict:
        async def interrupt() -> None:  # Runs as soon as the prompt is under way.
            self.agent.interrupt()

        self._launcher.nursery.start_soon(interrupt)
        with Stages().waiting("cancelling a turn", INTERRUPT_GRACE):
            completed = await self.agent.prompt(Prompt(text))
        if completed:
            hint = "It may only have been quick. Give `--long-prompt` something that takes longer."
            return "warn", "The turn completed although it was cancelled.", hint
        return "pass", "It ended a turn when it was told to."

    async def exit_on_closed_stdin(self) -> Verdict:
        child = self.agent.wire.child

        async def look(earlier: set[psutil.Process]) -> None:
            self._exited = child.process.returncode is not None
            if self._exited:
                tree = earlier | await child.tree()
                await trio.to_thread.run_sync(sweep.wait, tree, _EXIT_GRACE)
                for process in filter(sweep.alive, tree):
                    with suppress(psutil.Error):
                        self._left.append(process.name())

        child.before_sweep = look
        await self.agent.wire.close(patience=_EXIT_GRACE)
        if self._exited:
            return "pass", "It exited when its stdin was closed."
        message = f"It was still running {_EXIT_GRACE} s after its stdin was closed."
        return "fail", message, "It must exit at the end of its input, or each stop is a kill."

    async def nothing_left_running(self) -> Verdict:
        if not self._left:
            return "pass", "Nothing that it had started outlived it."
        message = f"It left processes running, which were ended: {', '.join(sorted(self._left))}."
        return "fail", message, "It must end its own children before it exits."

    async def clean_stdout(self) -> Verdict:
        if noise := self.agent.wire.stdout.text().strip():
            hint = "Banners and logs belong on stderr. Look at any wrapper script too."
            return "fail", f"Its stdout held more than protocol messages: {noise}", hint
        return "pass", "Its stdout held only protocol messages."

    async def resume(self) -> Verdict:
        agent = await self._spawn()
        opening = replace(self._opening, conversation_id=self.agent.conversation_id)
        try:
            await agent.open(opening, self._stages())
        except ProviderError as error:
            if error.code != "provider_resume_unavailable":
                raise
            if error.reason is None:  # It was not even asked.
                return "warn", "It cannot resume, so a stopped session loses its context."
            if self._answered:
                return "fail", f"A new process did not find the conversation. {error.reason}"
            message = "A new process said properly that it keeps no conversation without a turn."
            return "pass", message, "With `--turns`, a real one is resumed."
        finally:
            await agent.wire.close()
        return "pass", "A new process resumed the conversation."
