"""An ACP agent with one session."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

import msgspec

from providers.acp import updates
from providers.acp.options import Options, Setting
from providers.agent import CLIENT, MALFORMED, Agent, Json, Opening
from providers.errors import ProviderError, upstream_error
from providers.events import Mode, PlanStep, Text, Thought, Tool, Usage
from providers.offer import Choices, Conversation, Prompt, not_offered
from providers.rpc import Refusal
from providers.stages import Stages
from providers.tables import lookup
lazy from providers.provider import Provider

AUTH_REQUIRED, NOT_FOUND = -32000, -32002
_UNKNOWN = re.compile(r"(?i)invalid session|session not found|no previous sessions")
_MODE_REPORT = "[MODE_UPDATE] "  # How Gemini CLI tells of a new mode: as a chunk of its answer.


class Listed(msgspec.Struct, rename="camel"):
    session_id: str
    cwd: str = ""
    title: str | None = None
    updated_at: str | None = None


class AcpAgent(Agent):
    notifications: ClassVar = {
        "session/update": updates.session_update,
        "$/cancel_request": lambda agent, params: agent.withdraw(params["requestId"]),
    }
    requests: ClassVar = {
        "session/request_permission": updates.request_permission,
        "elicitation/create": updates.elicit,
    }
    has_all_modes: ClassVar[bool] = False  # If so, it is never left in a mode of its own.

    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        self.options = Options()
        self.tools: dict[str, Tool] = {}
        self.plan: list[PlanStep] = []
        self.usage = Usage()
        self._handshake: Json = {}
        self._where: Json = {}  # What session/new and session/load have in common.
        self._opening = Opening("", Choices())
        self._blank = True  # Whether no prompt has been taken yet.
        self._interrupted = False

    async def initialize(self) -> None:
        capabilities: Json = {"elicitation": {"form": {}}}
        params = {"protocolVersion": 1, "clientCapabilities": capabilities, "clientInfo": CLIENT}
        self._handshake = await self._call("initialize", params)
        if (version := self._handshake.get("protocolVersion", 1)) != 1:
            message = f"The agent speaks version {version} of ACP, and the host version 1."
            raise ProviderError("provider_request_rejected", message)
        self.version = str(lookup(self._handshake, "agentInfo", "version") or "") or None
        self.can_resume = self._can("loadSession") or self._can("sessionCapabilities", "resume")

    def _can(self, *capability: str) -> bool:
        return lookup(self._handshake, "agentCapabilities", *capability) not in (None, False)

    # Opening

    async def open(self, opening: Opening, stages: Stages) -> None:
        self._opening, self.conversation_id = opening, None
        self._where = {"cwd": opening.cwd, "mcpServers": [], **await self.extensions(opening)}
        if opening.conversation_id is not None:
            with stages.waiting("session/load"):
                try:
                    await self._load(opening.conversation_id, opening.copy)
                except ProviderError as error:
                    opening.tolerate(error)
        if self.conversation_id is None:
            with stages.waiting("session/new"):
                result = await self._call("session/new", self._where)
                self.conversation_id = _session_id(result)
                self.options_reported(result)
        with stages.waiting("model"):
            await self.open_model(opening)
        with stages.waiting("mode"):
            mode = opening.choices.mode
            if mode and (opening.mode_required or self.has_all_modes or mode in self.offer.modes):
                await self._set_mode(mode)
            elif own := self.options.mode.current:
                self.notice("mode", f"This agent has no `{mode}` mode. It is in its own: {own}.")

    async def extensions(self, opening: Opening) -> Json:
        """More parameters for session/new and session/load."""
        return {}

    async def open_model(self, opening: Opening) -> None:
        await self.configure(Choices(model=opening.choices.model))
        effort = opening.choices.effort
        if opening.effort_required or effort in (None, *self.offer.efforts):
            await self.configure(Choices(effort=effort))
        else:
            self.notice("warning", f"This model has no effort `{effort}`, so it uses its own.")

    async def _load(self, session_id: str, copy: bool = False) -> None:
        if copy:
            forked = await self._call("session/fork", {"sessionId": session_id, **self._where})
            session_id = _session_id(forked)
        if not self.can_resume:
            message = "This agent cannot resume a conversation."
            raise ProviderError("provider_resume_unavailable", message)
        method = "session/load" if self._can("loadSession") else "session/resume"
        with self.muted():  # It replays the history, which the timeline already has.
            result = await self._call(method, {"sessionId": session_id, **self._where})
            self.past += self.take_events()
        if not copy:
            self.past.clear()
        self.conversation_id = session_id
        self.options_reported(result)

    def replayed_prompt(self, text: str) -> None:
        if self.conversation_id is None:
            self.past += [*self.take_events(), Prompt(str(text))]
            self.begin_turn()

    # Settings

    async def configure(self, choices: Choices) -> None:
        if choices.model and choices.model != self.options.model.current:
            if not self.options.model.advertised:
                raise not_offered("model", choices.model, [])
            await self._set(self.options.model, choices.model, "session/set_model", "modelId")
        if choices.effort and choices.effort != self.options.effort.current:
            self.offer.check(Choices(effort=choices.effort))
            await self._set(self.options.effort, choices.effort)
        if choices.mode:
            await self._set_mode(choices.mode)

    async def _set_mode(self, mode: Mode) -> None:
        self.offer.check(Choices(mode=mode))
        await self._set(self.options.mode, self.options.modes[mode], "session/set_mode", "modeId")

    async def _set(self, setting: Setting, value: str, method: str = "", key: str = "") -> None:
        """`method` and `key` serve an agent that does not offer this as a config option."""
        params = {key: value}
        if setting.config_id:
            method = "session/set_config_option"
            params = {"configId": setting.config_id, "value": value}
        result = await self._call(method, {"sessionId": self.conversation_id, **params})
        setting.current = value  # Unless the reply knows it by another name.
        self.options_reported(result)

    def mode_reported(self, mode_id: str) -> None:
        self.options.mode.current = mode_id
        self.options_reported({})

    def options_reported(self, report: Json) -> None:
        with suppress(*MALFORMED):
            self.options.read(report)
        self.offer.models, self.offer.modes = self.options.models, [*self.options.modes]
        self.offer.efforts = [*self.options.effort.names]
        self.choices = self.options.choices
        self.mode_label = self.options.mode.names.get(self.options.mode.current or "")
        self.changed()

    # Turns

    def chunk(self, kind: type[Text | Thought], update: Json) -> None:
        content = update["content"]
        if (text := content.get("text")) is None:  # An image, a sound or a link to a resource.
            text = f"[{content.get('uri') or content['type']}]"
        if text.startswith(_MODE_REPORT) and text[len(_MODE_REPORT) :] in self.options.mode.names:
            self.mode_reported(text[len(_MODE_REPORT) :])
        else:
            self.say(kind, text, update.get("messageId"))

    async def prompt(self, prompt: Prompt) -> bool:
        self._interrupted = False
        self.begin_turn()
        blank, self._blank = self._blank, False
        try:
            result = await self._call("session/prompt", self._prompt_params(prompt))
        except ProviderError as error:
            if error.code != "provider_resume_unavailable":
                raise
            if self.has_acted:  # Then something else was not found.
                message = "The agent gave up the turn."
                raise ProviderError("provider_request_rejected", message, error.reason) from None
            # The agent lost the session while it was idle, which proves the prompt was not taken.
            await self._reopen(blank)
            if self._interrupted:
                return False
            self.begin_turn()  # The history that it replayed is no part of this one.
            result = await self._call("session/prompt", self._prompt_params(prompt))
        self._report_end(result)
        return result.get("stopReason") != "cancelled"

    async def _reopen(self, blank: bool) -> None:
        first, stages = self._opening, Stages()
        again = replace(
            first,
            choices=first.choices.updated(self.choices),
            conversation_id=self.conversation_id,
            copy=False,
            dispensable=blank and (first.dispensable or first.conversation_id is None),
        )
        stages.limit(self.provider.settings.ready_timeout)
        try:
            with self.muted():  # On the way it passes through settings that nobody chose.
                await self.open(again, stages)
        except ProviderError as error:
            self.wire.fail(error)  # It has no session now, or one in an unknown mode.
            raise
        self.changed()

    def _report_end(self, result: Json) -> None:
        usage, self.usage = self.usage, Usage()
        with suppress(*MALFORMED):
            counts = result["usage"]["inputTokens"], result["usage"]["outputTokens"]
            usage.input_tokens, usage.output_tokens = msgspec.convert(counts, tuple[int, int])
        if usage != Usage():
            self.emit(usage)
        if (reason := result.get("stopReason")) not in ("end_turn", "cancelled", None):
            self.notice("warning", f"The agent stopped early: {str(reason).replace('_', ' ')}.")
        self.flush()

    async def steer(self, prompt: Prompt) -> bool:
        if lookup(self._handshake, "_meta", "steering", "supported"):
            # Without this, a message that comes a moment late starts a turn that nobody awaits.
            unless_idle = {"_meta": {"steering": {"idleBehavior": "promptRequired"}}}
            with suppress(Refusal):
                params = self._prompt_params(prompt) | unless_idle
                result = await self.wire.call("_session/steering", params, Json)
                return result.get("outcome") != "promptRequired"
        return False

    def interrupt(self) -> None:
        self._interrupted = True
        self.wire.send(method="session/cancel", params={"sessionId": self.conversation_id})

    def _prompt_params(self, prompt: Prompt) -> Json:
        if prompt.images and not self._can("promptCapabilities", "image"):
            raise ProviderError("provider_request_rejected", "This agent does not take images.")
        blocks: list[Json] = [{"type": "text", "text": prompt.text}] if prompt.text else []
        blocks += (
            {"type": "image", "mimeType": i.mime_type, "data": i.data} for i in prompt.images
        )
        return {"sessionId": self.conversation_id, "prompt": blocks}

    async def conversations(self) -> list[Conversation]:
        if not self._can("sessionCapabilities", "list"):
            message = "This agent cannot list its conversations."
            raise ProviderError("invalid_request", message, param="provider")
        return [
            Conversation(listed.session_id, listed.cwd, listed.title or "", listed.updated_at)
            for listed in await self.wire.pages("session/list", {}, "sessions", Listed)
        ]

    async def _call(self, method: str, params: Json) -> Json:
        try:
            return await self.wire.call(method, params, Json)
        except Refusal as refusal:
            raise self.explain(method, refusal) from None

    def explain(self, method: str, refusal: Refusal) -> ProviderError:
        if refusal.number == AUTH_REQUIRED:
            return ProviderError(
                "provider_authentication_failed", "The agent is not logged in.", refusal.text
            )
        lost = method in ("session/load", "session/resume") and _UNKNOWN.search(refusal.text)
        if lost or (refusal.number == NOT_FOUND and method != "session/new"):
            message = "The agent no longer has this conversation."
            return ProviderError("provider_resume_unavailable", message, refusal.text)
        # Both of these quote the model service's reply, which is not to be passed on.
        if type(refusal.number) is int and 400 <= refusal.number < 600:  # Gemini CLI
            return upstream_error(refusal.number)
        if lookup(refusal.data, "errorName") == "APIError":  # opencode
            return ProviderError(refusal.code, "The model service rejected the request.")
        return refusal


def _session_id(result: Any) -> str:
    if not isinstance(session_id := result.get("sessionId"), str):
        raise ProviderError("provider_transport_failure", "The agent's reply names no session.")
    return session_id
