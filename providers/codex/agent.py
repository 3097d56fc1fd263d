"""A Codex app server with one thread."""

import base64
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec
import trio

from providers.agent import ASIDE_TIMEOUT, CLIENT, Agent, Json, Opening
from providers.codex import modes
from providers.codex.failures import resume_error, turn_error
from providers.codex.items import Item
from providers.codex.notifications import NOTIFICATIONS
from providers.codex.requests import REQUESTS
from providers.errors import ProviderError
from providers.events import Tool
from providers.offer import Choices, Command, Conversation, Model, Prompt, not_offered
from providers.provider import Provider
from providers.rpc import Refusal
from providers.stages import Stages
from providers.tables import lookup

_PROOF_TIMEOUT = 5
_COMPACT = Command("compact", "Summarize the conversation, to free context")


class Thread(msgspec.Struct, rename="camel"):
    id: str
    cwd: str = ""
    name: str | None = None
    preview: str = ""
    updated_at: int = 0


class Opened(msgspec.Struct, rename="camel"):
    thread: Thread
    model: str = ""
    reasoning_effort: str | None = None
    approval_policy: Any = None
    sandbox: Any = None


class Turn(msgspec.Struct):
    items: list[Item] = []


class ListedModel(msgspec.Struct, rename="camel"):
    id: str
    display_name: str | None = None
    supported_reasoning_efforts: list[Json] = []


class CodexAgent(Agent):
    notifications = NOTIFICATIONS
    requests = REQUESTS
    turn_keeps_its_mode = True

    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        self.offer.modes, self.offer.commands = [*modes.MODES], [_COMPACT]
        self.running_tools: dict[str, Tool] = {}
        self.last_warning = ""
        self.cwd = ""
        self._skills: dict[str, str] = {}
        self._permissions: tuple[Any, Any] = (None, None)  # As Codex last reported them.
        self._turn_id: str | None = None  # Only once Codex has said that the turn started.
        self._outcome: Json | None = None
        self._interrupted = False

    async def initialize(self) -> None:
        params = {"clientInfo": CLIENT, "capabilities": {"experimentalApi": True}}
        result = await self.wire.call("initialize", params, Json)
        self.version = str(result.get("userAgent", "")).partition("/")[2].partition(" ")[0] or None
        self.wire.send(method="initialized")

    # Opening

    async def open(self, opening: Opening, stages: Stages) -> None:
        self.cwd = opening.cwd
        side_calls = self.aside(self._read_account), self.aside(self._list_models)
        opened = await self._open_thread(opening, stages)
        for finished in side_calls:
            await finished.wait()
        self.conversation_id = opened.thread.id
        self.choices = Choices(opened.model or opening.choices.model, opened.reasoning_effort)
        self._permissions = (opened.approval_policy, lookup(opened.sandbox, "type"))
        with stages.waiting("mode"):
            await self.configure(opening.choices)

    async def _open_thread(self, opening: Opening, stages: Stages) -> Opened:
        config: Json = {
            "tools.update_plan.enabled": True,
            "features.default_mode_request_user_input": True,
            "suppress_unstable_features_warning": True,
        }
        if opening.trusted:  # For this thread only; Codex does not save it.
            config["projects"] = {opening.cwd: {"trust_level": "trusted"}}
        # Read-only whatever the mode: a writable start would save the folder as trusted.
        params: Json = {
            "cwd": opening.cwd,
            "model": opening.choices.model,
            "approvalPolicy": "on-request",
            "approvalsReviewer": "user",
            "sandbox": "read-only",
            "config": config,
        }
        if opening.conversation_id is not None:
            method = "thread/fork" if opening.copy else "thread/resume"
            existing = {"threadId": opening.conversation_id, "excludeTurns": True}
            with stages.waiting(method):
                try:
                    opened = await self.wire.call(method, params | existing, Opened)
                    if opening.copy:
                        await self._read_history(opened.thread.id)
                    return opened
                except Refusal as refusal:
                    opening.tolerate(resume_error(refusal))
        with stages.waiting("thread/start"):
            return await self.wire.call("thread/start", params, Opened)

    async def _read_history(self, thread_id: str) -> None:
        params = {"threadId": thread_id, "itemsView": "full", "sortDirection": "asc"}
        for turn in await self.wire.pages("thread/turns/list", params, "data", Turn):
            self.past += filter(None, (item.as_history() for item in turn.items))

    async def _read_account(self) -> None:
        result = await self.wire.call("account/read", {}, Json)
        if "account" in result:
            logged_out = result["account"] is None and result.get("requiresOpenaiAuth")
            self.auth_state = "auth_required" if logged_out else "authenticated"

    async def _list_models(self) -> None:
        models = await self.wire.pages("model/list", {}, "data", ListedModel)
        efforts = (e.get("reasoningEffort") for m in models for e in m.supported_reasoning_efforts)
        self.offer.models = [Model(model.id, model.display_name or model.id) for model in models]
        self.offer.efforts = [*dict.fromkeys(str(effort) for effort in efforts if effort)]

    async def refresh_offer(self) -> None:
        await self.aside(self._list_skills).wait()

    async def _list_skills(self) -> None:
        listed = await self.wire.call("skills/list", {"cwds": [self.cwd]}, Json)
        skills = [s for entry in listed["data"] for s in entry["skills"] if s.get("enabled", True)]
        self._skills = {str(skill["name"]): skill["path"] for skill in skills}
        described = (Command(str(s["name"]), str(s.get("description", ""))) for s in skills)
        self.offer.commands = [_COMPACT, *described]

    # Settings

    async def configure(self, choices: Choices) -> None:
        if choices.effort and self.offer.efforts and choices.effort not in self.offer.efforts:
            raise not_offered("effort", choices.effort, self.offer.efforts)
        wanted = self.choices.updated(choices)
        mode = wanted.mode or "ask"
        update = modes.settings(mode, wanted.model or "", wanted.effort)
        await self._call("thread/settings/update", **update)
        # The reply only says that the update was queued. What Codex then reports is the proof.
        if self._permissions[1] is not None:
            with trio.move_on_after(_PROOF_TIMEOUT):
                await self.wire.until(lambda: self._permissions == modes.MODES[mode])
            if self._permissions != modes.MODES[mode]:
                kept = " and ".join(map(str, self._permissions))
                message = f"Codex did not enter the mode `{mode}`: it kept {kept}."
                raise ProviderError("provider_request_rejected", message)
        self.choices = wanted.updated(Choices(mode=mode))

    def settings_reported(self, settings: Json) -> None:
        self._permissions = (settings["approvalPolicy"], settings["sandboxPolicy"]["type"])

    # Turns

    async def prompt(self, prompt: Prompt) -> bool:
        self._outcome, self._interrupted = None, False
        self.begin_turn()
        earlier_commands = set(self.running_tools)
        try:
            if prompt.text.strip() == f"/{_COMPACT.name}":
                await self._call("thread/compact/start")
            else:
                await self._call("turn/start", input=await self._input(prompt))
        except ProviderError:
            self._outcome = {"status": "failed"}  # A steer may be waiting for the turn's id.
            self.wire.recheck()
            raise
        await self.wire.until(lambda: self._outcome is not None)
        status = lookup(self._outcome, "status")
        if self._interrupted or status == "interrupted":
            await self.aside(lambda: self._end_commands(earlier_commands)).wait()
        if status == "failed":
            raise turn_error(lookup(self._outcome, "error"))
        return bool(status != "interrupted")

    async def steer(self, prompt: Prompt) -> bool:
        try:
            await self.wire.until(lambda: bool(self._turn_id or self._outcome))
        except ProviderError:
            return False
        if (turn_id := self._turn_id) and self.wire.open and not self._interrupted:
            with suppress(Refusal):
                await self._call(
                    "turn/steer", expectedTurnId=turn_id, input=await self._input(prompt)
                )
                return True
        return False

    def interrupt(self) -> None:
        self._interrupted = True
        if self._turn_id is not None:  # Any earlier, Codex refuses it and the turn runs on.
            params = {"threadId": self.conversation_id, "turnId": self._turn_id}
            self.wire.post("turn/interrupt", params)

    def turn_started(self, turn_id: str) -> None:
        self._turn_id = turn_id
        if self._interrupted and self._outcome is None:
            self.interrupt()

    def turn_completed(self, turn: Json) -> None:
        if self._turn_id in (turn.get("id"), None):
            self._turn_id, self._outcome = None, turn

    async def _input(self, prompt: Prompt) -> list[Json]:
        blocks: list[Json] = [{"type": "text", "text": prompt.text}] if prompt.text else []
        for image in prompt.images:
            url = f"data:{image.mime_type};base64,{base64.b64encode(image.data).decode()}"
            blocks.append({"type": "image", "url": url})
        if prompt.text.startswith("/"):
            await self.refresh_offer()
            if path := self._skills.get(name := prompt.text.split()[0][1:]):
                blocks.append({"type": "skill", "name": name, "path": path})
        return blocks

    async def _end_commands(self, spared: set[str]) -> None:
        """An interrupt leaves the turn's commands running. Those of earlier turns may stay."""
        if not spared:
            await self._call("thread/backgroundTerminals/clean")
            return
        for terminal in (await self._call("thread/backgroundTerminals/list"))["data"]:
            if terminal["itemId"] not in spared:
                process_id = terminal["processId"]
                await self._call("thread/backgroundTerminals/terminate", processId=process_id)

    async def has_background_work(self) -> bool:
        with trio.move_on_after(ASIDE_TIMEOUT), suppress(ProviderError):
            return bool((await self._call("thread/backgroundTerminals/list")).get("data"))
        return False

    async def conversations(self) -> list[Conversation]:
        params = {"sourceKinds": ["cli", "vscode", "exec"], "modelProviders": [], "limit": 100}
        return [
            Conversation(
                thread.id,
                thread.cwd,
                thread.name or thread.preview,
                f"{datetime.fromtimestamp(thread.updated_at, UTC):%Y-%m-%dT%H:%M:%SZ}",
            )
            for thread in await self.wire.pages("thread/list", params, "data", Thread)
        ]

    async def _call(self, method: str, **params: Any) -> Json:
        return await self.wire.call(method, {"threadId": self.conversation_id, **params}, Json)
