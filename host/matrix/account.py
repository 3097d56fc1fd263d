"""What the host does as a Matrix user, within its rate limit."""

import secrets
from functools import partial
from typing import ClassVar

import msgspec

from host.matrix import wire
from host.matrix.budget import Budget, Need
from host.matrix.client import Client, MatrixError
from host.matrix.settings import MatrixSettings
from host.matrix.waiting import log

_HOST_ONLY = dict.fromkeys(("invite", "kick", "ban", "state_default"), 100)
_PRIVATE_STATE = {
    "m.room.join_rules": {"join_rule": "invite"},
    "m.room.guest_access": {"guest_access": "forbidden"},
    "m.room.history_visibility": {"history_visibility": "invited"},
    # A preview makes the homeserver fetch a link that the agent wrote, which could carry data out.
    "org.matrix.room.preview_urls": {"disable": True},
}


class Identity(msgspec.Struct):
    """Tells this host's rooms from those of another on the same account."""

    KEY: ClassVar[str] = "identity"
    host_id: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    control_room: str | None = None


class Account:
    def __init__(self, client: Client, settings: MatrixSettings, identity: Identity) -> None:
        self.client, self.settings, self.identity = client, settings, identity
        self.budget = Budget(settings.message_burst, settings.messages_per_second)
        self._verified = False

    async def verify(self) -> None:
        """With an owner's token, the host would take its own rooms for someone else's."""
        if self._verified:
            return
        user = (await self.client.call("GET", "account", "whoami", gives=wire.User)).user_id
        if user != self.settings.user_id:
            raise MatrixError(
                f"The access token belongs to {user}, not to {self.settings.user_id}. "
                "Run `oysterun matrix login`, then restart the host."
            )
        self._verified = True

    async def create(self, name: str, topic: str, need: Need, patience: float) -> str:
        """One request, since separate invites have a far lower rate limit."""
        body = {
            "name": _room_name(name),
            "topic": topic,
            "preset": "private_chat",
            "visibility": "private",
            "invite": list(dict.fromkeys(self.settings.owners)),
            "creation_content": {wire.MADE_BY: self.identity.host_id},
            "power_level_content_override": _HOST_ONLY,
            "initial_state": [
                {"type": kind, "state_key": "", "content": content}
                for kind, content in _PRIVATE_STATE.items()
            ],
        }
        request = partial(self.client.call, "POST", "createRoom", gives=wire.Created, body=body)
        return (await self.budget.spend(lambda: need, request, patience)).room_id

    async def members(self, room: str) -> dict[str, object] | None:
        """Each user's membership, or None if the host is no longer in the room."""
        try:
            page = await self.client.call("GET", "rooms", room, "members", gives=wire.Page)
        except MatrixError as error:
            if error.code in ("M_FORBIDDEN", "M_NOT_FOUND"):
                return None
            raise
        found = {e.state_key or "": e.content.get("membership") for e in wire.readable(page.chunk)}
        return found if found.get(self.settings.user_id) == "join" else None

    async def invite_missing(self, room: str, members: dict[str, object]) -> None:
        """Only the host may invite, so this is how a new owner, or one who left, gets in."""
        for owner in self.settings.owners:
            if members.get(owner, "leave") == "leave":
                await self._change("POST", room, "invite", user_id=owner)

    async def rename(self, room: str, name: str) -> None:
        await self._change("PUT", room, "state", "m.room.name", name=_room_name(name))

    async def abandon(self, room: str) -> None:
        if members := await self.members(room):
            for user, membership in members.items():
                if membership == "invite":  # Or it would stay, and lead to a room that is empty.
                    await self._change("POST", room, "kick", user_id=user)
            await self._change("POST", room, "leave")
        await self._change("POST", room, "forget")

    async def set_typing(self, room: str, seconds: int) -> None:
        path = "rooms", room, "typing", self.settings.user_id
        await self.client.do("PUT", *path, typing=seconds > 0, timeout=seconds * 1000)

    async def was_sent(self, room: str, transaction: str) -> bool:
        """Homeservers forget a transaction id after a day, or with the login that used it."""
        selection = {"senders": [self.settings.user_id], "types": ["m.room.message"]}
        page = await self.client.earlier(room, selection)
        sent = (event.content.get(wire.TRANSACTION) for event in wire.readable(page.chunk))
        return transaction in sent

    async def request_in(self, room: str, event_id: str) -> str | None:
        """The approval or question that an event asks, if it is one of the host's own."""
        try:
            raw = await self.client.call("GET", "rooms", room, "event", event_id, gives=msgspec.Raw)
        except MatrixError as error:
            if error.final:
                return None
            raise
        return next(map(self.request_of, wire.readable([raw])), None)

    def request_of(self, event: wire.RoomEvent) -> str | None:
        request = event.content.get(wire.REQUEST)
        own = event.sender == self.settings.user_id
        return request if own and isinstance(request, str) else None

    async def _change(self, method: str, room: str, *path: str, **body: object) -> None:
        """Housekeeping. A refusal is left at that."""
        request = partial(self.client.do, method, "rooms", room, *path, **body)
        try:
            await self.budget.spend(lambda: Need.ANSWER, request)
        except MatrixError as error:
            if not error.final:
                raise
            log.warning("Matrix: %s in %s was refused. %s", path[-1], room, error)


def _room_name(name: str) -> str:
    return name.encode()[:255].decode(errors="ignore")
