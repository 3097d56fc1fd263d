"""An agent process with one conversation: what every protocol's client has in common."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import msgspec
import trio

from providers.asks import Ask
from providers.errors import ProviderError
from providers.events import (
    AgentEvent,
    Approval,
    AuthState,
    Notice,
    Question,
    Text,
    Thought,
    Tool,
    is_output,
)
from providers.framing import Message
from providers.offer import Choices, Conversation, Offer, Prompt
from providers.rpc import Connection
from providers.stages import Stages
lazy from providers.provider import Provider

logger = logging.getLogger(__name__)

Json = dict[str, Any]
CLIENT = {"name": "oysterun", "title": "Oysterun Host", "version": "1"}
ASIDE_TIMEOUT = 2
# What a handler raises for a message that does not have the shape it expects.
MALFORMED = (msgspec.ValidationError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True)
class Opening:
    """The conversation that an agent is to open."""

    cwd: str
    choices: Choices
    mode_required: bool = False  # Otherwise an agent that lacks the mode keeps its own.
    trusted: bool = False
    conversation_id: str | None = None  # To resume, or with `copy` to fork.
    copy: bool = False
    dispensable: bool = False  # If the agent has lost it, a new one will do.
    effort_required: bool = True  # Otherwise a model that lacks the effort keeps its own.

    def tolerate(self, error: ProviderError) -> None:
        """Raise `error`, unless it means that a new conversation should be opened instead."""
        if not (self.dispensable and error.code == "provider_resume_unavailable"):
            raise error


class Listener(Protocol):
    def output(self, events: list[AgentEvent]) -> None: ...
    def asked(self, ask: Ask) -> None: ...
    def withdrawn(self, ask_id: str) -> None: ...
    def retrying(self, error: ProviderError) -> None: ...
    def changed(self) -> None:
        """The agent's `choices`, `auth_state` or `offer` did."""

    async def wait_for_room(self) -> None: ...


class Agent(ABC):
    """Lives in three steps: `initialize`, `open`, and turns. A spare rests after the first."""

    # By method name. A handler gets the agent and the params; one for a request, also its id.
    notifications: ClassVar[Mapping[str, Callable[[Any, Any], None]]]
    requests: ClassVar[Mapping[str, Callable[[Any, Any, Any], None]]]

    turn_keeps_its_mode: ClassVar[bool] = False  # Whether a new mode covers only later turns.

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.wire = Connection(self, provider.site.redact, provider.settings.ready_timeout)
        self.can_resume = True
        self.version: str | None = None
        self.conversation_id: str | None = None
        self.choices = Choices()  # As the agent reports them.
        self.mode_label: str | None = None  # Its own name for its mode, which may not be ours.
        self.offer = Offer()
        self.auth_state: AuthState = "unknown"
        self.past: list[AgentEvent | Prompt] = []  # The history of a copied conversation.
        self.has_acted = False  # Whether this turn has brought any output or request.
        self._listener: Listener | None = None
        self._events: list[AgentEvent] = []
        self._pieces: list[str] = []
        self._piece_kind: type[Text | Thought] = Text
        self._passage: Any = None  # The id of the message that is being said, if any.
        self._said: set[str] = set()
        self._asks: dict[str, str] = {}  # Our id for each open request, by the repr of its own.

    @abstractmethod
    async def initialize(self) -> None: ...

    @abstractmethod
    async def open(self, opening: Opening, stages: Stages) -> None: ...

    @abstractmethod
    async def configure(self, choices: Choices) -> None: ...

    @abstractmethod
    async def prompt(self, prompt: Prompt) -> bool:
        """Run a turn. True if it completed and false if it was interrupted; else it raises."""

    @abstractmethod
    async def steer(self, prompt: Prompt) -> bool:
        """Hand a message into the running turn. False proves that it was not taken."""

    @abstractmethod
    def interrupt(self) -> None:
        """Ask the running turn to end, however little of it has begun."""

    @abstractmethod
    async def conversations(self) -> list[Conversation]: ...

    async def has_background_work(self) -> bool:
        """Agents run each command in a session of its own, unlike their MCP servers."""
        for process in await self.wire.child.tree():
            with suppress(OSError):
                if os.getsid(process.pid) != self.wire.child.pid:
                    return True
        return False

    async def refresh_offer(self) -> None:
        """Learn whatever part of `offer` was not worth delaying the start for."""
        return

    async def abandon(self, cause: BaseException) -> None:
        """End a process whose start has failed, and add its last output to the error."""
        await self.wire.close(patience=0.25)
        if isinstance(cause, ProviderError):
            self.wire.with_output(cause)

    def listen(self, listener: Listener) -> None:
        """What the agent said before this is handed over now."""
        self._listener = listener
        self.flush()

    # From the connection

    def receive(self, messages: list[Message]) -> None:
        notifications = self.notifications
        for message in messages:
            if message.method is None:
                continue
            if message.id is not msgspec.UNSET and message.id is not None:
                self._take_request(message)
            elif handler := notifications.get(message.method):
                try:
                    handler(self, message.params)
                except MALFORMED as error:
                    logger.debug("Skipped a malformed %s: %r", message.method, error)
        self.flush()

    def _take_request(self, request: Message) -> None:
        code, problem = -32601, "the host does not know"
        if handler := self.requests.get(request.method or ""):
            try:
                return handler(self, request.params, request.id)
            except MALFORMED:
                code, problem = -32602, "the host could not read"
        text = f"The agent sent a request that {problem}: {str(request.method)[:100]}"
        self.wire.send(id=request.id, error={"code": code, "message": text})
        return self.notice("unsupported_request", text)

    async def wait_for_room(self) -> None:
        if self._listener is not None:
            await self._listener.wait_for_room()

    def disconnected(self) -> None:
        self._asks.clear()

    # For the protocols

    def aside(self, errand: Callable[[], Awaitable[None]]) -> trio.Event:
        """Run something that is good to have, but must not fail or hold up a start or a turn."""
        finished = trio.Event()

        async def run() -> None:
            try:
                with trio.move_on_after(ASIDE_TIMEOUT):
                    await errand()
            except Exception as error:  # Every runtime shares this nursery.
                logger.debug("Gave up an errand: %r", error)
            finished.set()

        self.wire.launcher.nursery.start_soon(run)
        return finished

    @contextmanager
    def muted(self) -> Iterator[None]:
        """Events of the block that it does not take itself are dropped."""
        listener, self._listener, earlier = self._listener, None, self.take_events()
        try:
            yield
        finally:
            self.take_events()
            self._listener, self._events = listener, earlier

    def begin_turn(self) -> None:
        self._passage, self.has_acted = None, False
        self._said.clear()

    def say(self, kind: type[Text | Thought], text: str, message_id: Any = None) -> None:
        """Neighbouring pieces are joined, which is most of what makes a burst cheap."""
        if kind is not self._piece_kind:
            self._join()
            self._piece_kind, self._passage = kind, None
        if message_id != self._passage:
            if self._passage is not None:  # One message straight after another.
                self._pieces.append("\n\n")
            self._passage = message_id
            self._said.add(str(message_id))
        if type(text) is str:
            self._pieces.append(text)

    def has_said(self, message_id: str) -> bool:
        return message_id in self._said

    def emit(self, event: AgentEvent) -> None:
        self._join()
        self._events.append(event)
        self.has_acted |= is_output(event)
        if isinstance(event, Tool):
            self._passage = None

    def notice(self, kind: str, text: str) -> None:
        self.emit(Notice(kind, self.provider.site.redact.message(text)))

    def take_events(self) -> list[AgentEvent]:
        self._join()
        events, self._events = self._events, []
        return events

    def flush(self) -> None:
        if self._listener is not None and (events := self.take_events()):
            self._listener.output(events)

    def changed(self) -> None:
        if self._listener is not None:
            self.flush()
            self._listener.changed()

    def retrying(self, error: ProviderError) -> None:
        if self._listener is not None:
            self.flush()
            self._listener.retrying(error)

    def ask(
        self, event: Approval | Question, request_id: Any, reply: Callable[[Any], Json]
    ) -> None:
        """Put a request to the user. `reply` turns their response into the agent's result."""
        key = repr(request_id)
        ask_id = event.approval_id if isinstance(event, Approval) else event.question_id

        def respond(response: Any) -> None:
            if self._asks.pop(key, None):
                self.wire.send(id=request_id, result=reply(response))

        self._asks[key] = ask_id
        self.present(Ask(ask_id, event, respond))

    def present(self, ask: Ask) -> None:
        self.has_acted = True
        if self._listener is not None:
            self.flush()
            self._listener.asked(ask)
        elif ask.respond is not None:
            ask.respond(None)
            self.notice("warning", "The agent asked before the session had begun, and was refused.")

    def withdraw(self, request_id: Any) -> None:
        if (ask_id := self._asks.get(repr(request_id))) and self._listener is not None:
            self.flush()
            self._listener.withdrawn(ask_id)

    def _join(self) -> None:
        if self._pieces:
            if text := "".join(self._pieces):
                self._events.append(self._piece_kind(text))
                self.has_acted = True
            self._pieces.clear()
