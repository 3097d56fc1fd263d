"""The events that have been read from a timeline and not yet told."""

import msgspec

from host.matrix.budget import Need
from host.matrix.telling import ENDS_TEXT, need_of
from providers.events import Event, Text, Tool
from sessions.events import SessionEvent, Stored

_FULL = 1 << 20  # Bytes. Past this the rest waits in the database, not in memory.
_decode = msgspec.json.Decoder(SessionEvent).decode


class Backlog:
    """Events up to `ready` can be told. Those after it are part of an unfinished answer."""

    def __init__(self, cursor: int) -> None:
        self.read = self.ready = cursor
        self.need: Need | None = None  # Of the ready events; None if they tell nothing.
        self._finished: list[Event] = []
        self._unfinished: list[Event] = []
        self._size = 0

    @property
    def full(self) -> bool:
        return self._size > _FULL and self.need is not None

    def add(self, stored: Stored) -> None:
        self.read, _, data = stored
        try:
            event: Event = _decode(data)
        except msgspec.DecodeError, UnicodeError:
            event = Event()  # Damaged, or from a newer version: it tells nothing.
        event.seq = self.read
        if isinstance(event, Tool):
            event.input = event.output = event.diff = None
        if isinstance(event, Text | ENDS_TEXT) or need_of(event):
            self._unfinished.append(event)
            self._size += len(data)
        if isinstance(event, ENDS_TEXT) or not self.writing:
            self.finish()

    @property
    def writing(self) -> bool:
        return bool(self._unfinished) and isinstance(self._unfinished[0], Text)

    def finish(self) -> None:
        """Take the answer as complete."""
        self._weigh(self._unfinished)
        self._finished += self._unfinished
        self._unfinished = []
        self.ready = self.read

    def take(self, through: int) -> list[Event]:
        taken = [event for event in self._finished if event.seq <= through]
        del self._finished[: len(taken)]
        self.need, self._size = None, 0
        self._weigh(self._finished)
        return taken

    def _weigh(self, events: list[Event]) -> None:
        self.need = min(filter(None, [self.need, *map(need_of, events)]), default=None)
