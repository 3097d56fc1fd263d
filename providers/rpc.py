"""JSON-RPC over a child's stdin and stdout, for as long as the child lives."""

import itertools
import logging
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

import msgspec
import trio

from logs.redaction import Redactor
from logs.tail import Tail
from providers import sweep
from providers.child import Child, read
from providers.commands import Launch
from providers.errors import ProviderError, signal_name
from providers.framing import LINE_LIMIT, Framer, LineTooLong, Message
from providers.launcher import Launcher

logger = logging.getLogger(__name__)

_WRITE_SIZE = 64 * 1024
_EXIT_WAIT = 1.0  # A closed pipe is usually the first sign of an exit, which says more.


class Refusal(ProviderError):
    """An error reply. Its real reason is often in `data`, behind "Internal error"."""

    def __init__(self, method: str, error: Any) -> None:
        error = error if isinstance(error, dict) else {"message": error}
        self.number, self.data = error.get("code"), error.get("data")
        detail = self.data.get("details", self.data) if isinstance(self.data, dict) else self.data
        if detail and not isinstance(detail, str):
            detail = msgspec.json.encode(detail).decode()
        self.text = ": ".join(str(part) for part in (error.get("message"), detail) if part)
        super().__init__("provider_request_rejected", f"The agent refused {method}.", self.text)


class Receiver(Protocol):
    def receive(self, messages: list[Message]) -> None:
        """Take the messages that arrived together. Replies among them are not its concern."""

    async def wait_for_room(self) -> None:
        """Return when more can be taken. Until then the child is left blocked on its pipe."""

    def disconnected(self) -> None: ...


class Connection:
    """The child belongs to a task of the launcher's, so a connection can change hands.

    Whoever holds it must `close` it. `ended` is set once the child's whole tree is gone.
    """

    launcher: Launcher
    child: Child

    def __init__(self, receiver: Receiver, redact: Redactor, deaf_after: float) -> None:
        self.stdout, self.stderr = Tail(redact), Tail(redact)
        self.ended = trio.Event()
        self.failure: ProviderError | None = None  # Why it ended, unless that was asked for.
        self.last_heard = trio.current_time()
        self._receiver = receiver
        self._deaf_after = deaf_after
        self._patience = sweep.STDIN_GRACE
        self._ending = trio.Event()
        self._ids = itertools.count(1)
        self._replies: dict[int, list[Message]] = {}
        self._watchers: dict[Callable[[], bool], trio.Event] = {}
        self._outbox, self._unsent = trio.open_memory_channel[bytes](math.inf)

    @property
    def open(self) -> bool:
        return not self._ending.is_set()

    async def start(self, launcher: Launcher, launch: Launch, cwd: str = "/") -> None:
        self.launcher = launcher
        await launcher.nursery.start(self._run, launch, cwd)

    def hang_up(self) -> None:
        self._ending.set()

    async def close(self, patience: float = sweep.STDIN_GRACE) -> None:
        self._patience = patience
        self._ending.set()
        with trio.CancelScope(shield=True):
            await self.ended.wait()

    def fail(self, error: ProviderError) -> None:
        if self.open:
            self.failure = error
            self._ending.set()

    def error(self) -> ProviderError:
        """What to raise at someone whom the end of the connection has let down."""
        error = self.failure or ProviderError("provider_exited", "The agent was stopped.")
        return self.with_output(error.copy())

    def with_output(self, error: ProviderError) -> ProviderError:
        error.stdout_tail, error.stderr_tail = self.stdout.text(), self.stderr.text()
        return error

    def send(self, **message: Any) -> None:
        """Never blocks and never fails: a child that does not listen ends the connection."""
        with suppress(trio.ClosedResourceError):
            self._outbox.send_nowait(msgspec.json.encode({"jsonrpc": "2.0", **message}) + b"\n")

    def post(self, method: str, params: Any) -> int:
        """Send a request without waiting for its reply."""
        request_id = next(self._ids)
        self.send(id=request_id, method=method, params=params)
        return request_id

    async def until(self, condition: Callable[[], bool]) -> None:
        """Wait for the agent to say something that makes `condition` true."""
        await trio.lowlevel.checkpoint_if_cancelled()
        if not (condition() or self.ended.is_set()):
            met = self._watchers[condition] = trio.Event()
            try:
                await met.wait()
            finally:
                del self._watchers[condition]
        if self.ended.is_set() and not condition():
            raise self.error()

    async def pages[T](self, method: str, params: Any, key: str, shape: type[T]) -> list[T]:
        """Call a list method to its end. An entry of another shape is left out."""
        entries: list[T] = []
        while True:
            page = await self.call(method, params, dict[str, Any])
            for entry in page[key] if isinstance(page.get(key), list) else ():
                with suppress(msgspec.ValidationError):
                    entries.append(msgspec.convert(entry, shape))
            if not page.get("nextCursor"):
                return entries
            params = {**params, "cursor": page["nextCursor"]}

    async def call[T](self, method: str, params: Any, shape: type[T]) -> T:
        """Send a request, and return as much of its result as `shape` asks for."""
        await trio.lowlevel.checkpoint_if_cancelled()
        request_id = self.post(method, params)
        replies = self._replies[request_id] = list[Message]()
        try:
            await self.until(lambda: bool(replies))
        finally:
            del self._replies[request_id]
        reply = replies[0]
        if reply.error is not None:
            raise Refusal(method, reply.error)
        try:
            return msgspec.convert({} if reply.result is None else reply.result, shape)
        except msgspec.ValidationError as error:
            message = f"The agent's reply to {method} makes no sense: {error}"
            raise ProviderError("provider_transport_failure", message) from None

    async def _run(self, launch: Launch, cwd: str, task_status: trio.TaskStatus[None]) -> None:
        try:
            async with (
                self.launcher.open(launch, cwd) as self.child,
                trio.open_nursery() as readers,
            ):
                readers.start_soon(self._read)
                readers.start_soon(self._drain_stderr)
                async with trio.open_nursery() as writers:
                    writers.start_soon(self._write)
                    readers.start_soon(self._watch_exit)
                    task_status.started()
                    await self._ending.wait()
                    self._outbox.close()
                    writers.cancel_scope.relative_deadline = 0.1
                self.child.patience = 0 if self.failure else self._patience
                await self.child.end()
                # Its last words are still in the pipes, which an escaped process may hold open.
                readers.cancel_scope.relative_deadline = 0.25
        finally:
            self._ending.set()
            self.ended.set()
            for met in self._watchers.values():
                met.set()
            self._receiver.disconnected()

    async def _watch_exit(self) -> None:
        code = await self.child.process.wait()
        how = f"exited with code {code}" if code >= 0 else f"was killed by {signal_name(-code)}"
        self.fail(ProviderError("provider_exited", f"The agent {how}.", returncode=code))

    async def _broken(self, message: str) -> None:
        with trio.move_on_after(_EXIT_WAIT):
            await self._ending.wait()
        self.fail(ProviderError("provider_transport_failure", message))

    async def _read(self) -> None:
        framer = Framer(self.stdout.add)
        try:
            while chunk := await read(self.child.stdout):
                self.last_heard = trio.current_time()
                self._dispatch(framer.feed(chunk))
                await self._receiver.wait_for_room()
            self._dispatch(framer.finish())
        except LineTooLong:
            message = f"The agent wrote a line of over {LINE_LIMIT >> 20} MiB."
            self.fail(ProviderError("provider_transport_failure", message))
        except Exception:  # One agent's output must never take the other sessions down.
            logger.exception("Could not handle an agent's output.")
            self.fail(ProviderError("internal_error", "The host could not handle the output."))
        await self._broken("The agent closed its stdout.")

    def _dispatch(self, messages: list[Message]) -> None:
        self._receiver.receive(messages)
        for message in messages:
            if message.method is None and type(message.id) is int and message.id in self._replies:
                self._replies[message.id].append(message)
        self.recheck()

    def recheck(self) -> None:
        """Wake those in `until` whose condition has become true."""
        for condition, met in self._watchers.items():
            if condition():
                met.set()

    async def _drain_stderr(self) -> None:
        while chunk := await read(self.child.stderr):
            self.stderr.add(chunk)

    async def _write(self) -> None:
        try:
            async for line in self._unsent:
                for start in range(0, len(line), _WRITE_SIZE):
                    with trio.fail_after(self._deaf_after):
                        await self.child.stdin.send_all(line[start : start + _WRITE_SIZE])
        except trio.BrokenResourceError:
            await self._broken("The agent closed its stdin.")
        except trio.TooSlowError:
            message = f"The agent read nothing of its input for {self._deaf_after:g} s."
            self.fail(ProviderError("provider_transport_failure", message))
