"""Where Claude's adapter goes beyond plain ACP."""

import re
from typing import ClassVar

import trio

from providers.acp.agent import AUTH_REQUIRED, AcpAgent
from providers.agent import Json, Opening
from providers.claude.instructions import folder_instructions
from providers.errors import ProviderError, upstream_error
from providers.events import AgentEvent, AuthState, Text, Thought
from providers.offer import Prompt
from providers.rpc import Refusal
from providers.tables import lookup
lazy from providers.claude.provider import ClaudeProvider

_AUTH_STATES: dict[str, AuthState] = {
    "authenticated": "authenticated",
    "unauthenticated": "auth_required",
}
_KINDS = {
    "authentication_failed": ("provider_authentication_failed", "Claude's login was refused."),
    "rate_limit": ("provider_rate_limited", "A rate or usage limit was reached."),
    "billing_error": ("provider_rate_limited", "The account's credit or usage limit was reached."),
    "overloaded": ("provider_unavailable", "The model service is overloaded."),
    "server_error": ("provider_unavailable", "The model service failed."),
    "model_not_found": ("provider_request_rejected", "The model service has no such model."),
}
_GLOB = re.compile(r"[][*?\\]")
_ENDED = re.compile(r"process exited unexpectedly|process aborted by user|Agent session has ended")
_UNREACHABLE = re.compile(
    r"(?i)ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|unable to connect|connection (error|refused)|SSL"
)


class ClaudeAgent(AcpAgent):
    notifications: ClassVar = {
        **AcpAgent.notifications,
        "_claude/sdkMessage": lambda agent, params: agent.sdk_message(params["message"]),
        "auth/status_update": lambda agent, params: agent.auth_reported(params["state"]),
    }
    has_all_modes = True
    provider: ClaudeProvider

    _status: int | None = None  # The model service's, if it failed this turn.
    _in_turn = False
    _suspect: Json | None = None  # A chunk that may be an error's text.

    async def extensions(self, opening: Opening) -> Json:
        home = _GLOB.sub(r"\\\g<0>", str(self.provider.site.home.resolve()))
        options: Json = {"disallowedTools": [f"{tool}(/{home}/**)" for tool in ("Read", "Edit")]}
        # Left alone, Claude says nothing while it retries, nor which status ended a turn.
        raw_messages = [{"type": "system", "subtype": "api_retry"}, {"type": "result"}]
        meta: Json = {"claudeCode": {"options": options, "emitRawSDKMessages": raw_messages}}
        if not opening.trusted:
            options["settingSources"] = ["user"]
            instructions = await trio.to_thread.run_sync(
                folder_instructions, opening.cwd, self.provider.home, abandon_on_cancel=True
            )
            if instructions:
                meta["systemPrompt"] = {"append": instructions}
        return {"_meta": meta}

    async def open_model(self, opening: Opening) -> None:
        try:
            await super().open_model(opening)
        except ProviderError as error:
            # Claude checks an unlisted model with a real request, which needs a login.
            if error.code != "provider_authentication_failed":
                raise
            self.auth_state = "auth_required"
            text = f"Log in and restart the session to use the model {opening.choices.model}."
            self.notice("login", text)

    def auth_reported(self, state: str) -> None:
        self.auth_state = _AUTH_STATES[state]
        self.changed()

    def sdk_message(self, message: Json) -> None:
        if message.get("subtype") == "api_retry":
            status = message.get("error_status")
            self.retrying(upstream_error(status if isinstance(status, int) else None))
        elif message["type"] == "result" and not message.get("is_error"):
            self._clear_suspect()
        elif isinstance(status := message.get("api_error_status"), int):
            self._status = status

    # A failed turn's error text comes as a chunk of the answer, just before the error reply.
    # The model's own chunks have `msg` ids, so only another is held until something follows it.

    def chunk(self, kind: type[Text | Thought], update: Json) -> None:
        if self._suspect is not None:
            self._clear_suspect()
        text, message_id = update["content"].get("text", ""), update.get("messageId")
        if (
            kind is Text
            and self._in_turn
            and (
                text.startswith("API Error")
                if message_id is None
                else not (message_id.startswith("msg") or self.has_said(message_id))
            )
        ):
            self._suspect = update
        else:
            super().chunk(kind, update)

    def emit(self, event: AgentEvent) -> None:
        self._clear_suspect()
        super().emit(event)

    def _clear_suspect(self) -> None:
        if (update := self._suspect) is not None:
            self._suspect = None
            super().chunk(Text, update)

    async def prompt(self, prompt: Prompt) -> bool:
        self._status, self._in_turn = None, True
        try:
            completed = await super().prompt(prompt)
            self._clear_suspect()
            self.flush()
            return completed
        finally:
            self._suspect, self._in_turn = None, False

    def explain(self, method: str, refusal: Refusal) -> ProviderError:
        if _ENDED.search(refusal.text) and method == "session/prompt":
            # The adapter is still up, but only a new session brings a new claude.
            error = ProviderError("provider_exited", "Claude's process ended inside its adapter.")
            self.wire.fail(error)
            return error
        if self._status is not None and method == "session/prompt":
            return upstream_error(self._status)
        if "Could not resolve authentication" in refusal.text:
            refusal.number = AUTH_REQUIRED
        kind = lookup(refusal.data, "errorKind")
        if kind is None and "API Error" not in refusal.text:
            return super().explain(method, refusal)
        # From here on the text quotes the service's reply, so it is not passed on.
        if quoted := re.search(r"API Error: (?:[\w ]+\()?([45]\d\d)\b", refusal.text):
            return upstream_error(int(quoted[1]))
        if _UNREACHABLE.search(refusal.text):
            return upstream_error(None)
        kind = "authentication_failed" if refusal.number == AUTH_REQUIRED else str(kind)
        rejected = ("provider_request_rejected", "The model service rejected the request.")
        return ProviderError(*_KINDS.get(kind, rejected))
