"""A session's messages between being accepted and being delivered.

Only their ids are kept in memory; text and images are read back from the store.
"""

import msgspec

from providers.offer import Prompt
from sessions.events import Delivery, DeliveryStatus, UserMessage
from sessions.faults import HostError
from sessions.journal import Timeline
from sessions.store.store import Store

QUEUE_LIMIT = 100


class Inbox:
    def __init__(self, timeline: Timeline, store: Store) -> None:
        self._timeline = timeline
        self._store = store
        # The message whose turn is about to open. It stays queued until then, so that a crash
        # leaves it held, but nothing else may move it.
        self.claimed: str | None = None

    def seq_of(self, message_id: str) -> int | None:
        return self._store.mark(self._timeline.key, "user_message", message_id)

    def read(self, message_id: str) -> Prompt:
        if (seq := self.seq_of(message_id)) is None:
            raise HostError("not_found", "There is no such message.", param="message_id")
        key = self._timeline.key
        try:
            message = msgspec.json.decode(self._store.event(key, seq), type=UserMessage)
            return Prompt(message.text, self._store.images(key, seq))
        except ValueError:
            raise HostError(
                "not_found", "The stored message is damaged.", hint="Send it again."
            ) from None

    def accept(self, message_id: str, prompt: Prompt, steering: bool) -> int:
        record = self._timeline.record
        if len(self._waiting() + record.info.held + record.steering) >= QUEUE_LIMIT:
            raise HostError("queue_full", f"{QUEUE_LIMIT} messages are already queued or held.")
        (record.steering if steering else record.info.queued).append(message_id)
        self._timeline.touch(UserMessage(message_id, prompt.text, len(prompt.images)))
        self._timeline.attach(prompt.images)
        return self._timeline.seq

    def hold(self) -> None:
        self.move(self._waiting(), "held")

    def release(self, message_id: str | None) -> None:
        self.move(self._pick(message_id, self._timeline.record.info.held), "queued")

    def withdraw(self, message_id: str | None) -> None:
        held = self._timeline.record.info.held
        self.move(
            self._pick(message_id, held + self._waiting() if message_id else held), "withdrawn"
        )

    def move(self, message_ids: list[str], status: DeliveryStatus) -> None:
        if not message_ids:
            return
        record = self._timeline.record
        for place in (record.info.queued, record.info.held, record.steering):
            place[:] = [other for other in place if other not in message_ids]
        if status in ("queued", "held"):
            getattr(record.info, status).extend(message_ids)
        self._timeline.touch(Delivery(message_ids, status))

    def _waiting(self) -> list[str]:
        return [other for other in self._timeline.record.info.queued if other != self.claimed]

    def _pick(self, message_id: str | None, among: list[str]) -> list[str]:
        if message_id is None:
            return [*among]
        if message_id in among:
            return [message_id]
        if self.seq_of(message_id) is None:
            raise HostError("not_found", "There is no such message.", param="message_id")
        raise HostError("conflict", "That message is not held any more.", param="message_id")
