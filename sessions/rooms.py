"""Every session has one room. This is what the start pipeline needs of whoever keeps them."""

from typing import Protocol

from sessions.records import Room


class RoomError(Exception):
    """A room could not be made or proved. The message gives the reason."""


class Rooms(Protocol):
    async def bind(self, session_id: str, name: str, existing: Room | None) -> Room:
        """Prove that `existing` is still usable, or else make a room. Raises `RoomError`.

        If this is cancelled, it leaves no new room behind.
        """

    async def release(self, room: Room) -> None:
        """Give up the room of a failed start or a deleted session. Quick, and never raises."""


class LocalRooms:
    """Rooms that the host keeps itself.

    Such a room is the session's timeline in the database. It is written in the history row's
    transaction, so that neither can exist without the other.
    """

    async def bind(self, session_id: str, name: str, existing: Room | None) -> Room:
        return existing or Room("local", f"local:{session_id}")

    async def release(self, room: Room) -> None:
        """Its events went with the history row."""
