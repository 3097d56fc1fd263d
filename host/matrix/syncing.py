"""Reading the account's rooms, with no gap."""

from host.matrix import wire
from host.matrix.client import Client, MatrixError
from host.matrix.waiting import log

_NOTHING = {"not_types": ["*"]}
# Without the member event, Synapse would not report that the host has left a room.
_EVENTS = {
    "types": ["m.room.create", "m.room.member", "m.room.message", "m.room.encrypted", "m.reaction"]
}


async def next_sync(client: Client, since: str | None, *, wait: bool) -> wire.Sync:
    room = {
        "timeline": {**_EVENTS, "limit": 20},
        **dict.fromkeys(("state", "ephemeral", "account_data"), _NOTHING),
    }
    selection = {"room": room, "presence": _NOTHING, "account_data": _NOTHING}
    return await client.sync(since, selection, wait=wait)


async def whole_timeline(
    client: Client, room: str, timeline: wire.Timeline, since: str | None
) -> list[wire.RoomEvent]:
    """A sync gives only a room's last few events. Fetch the others that came after `since`."""
    newest_first = timeline.events[::-1]
    start = timeline.prev_batch if timeline.limited else None
    while start:
        try:
            page = await client.earlier(room, _EVENTS, start, since)
        except MatrixError as error:
            if not error.final:
                raise
            log.warning("Matrix: the earlier events of %s cannot be read. %s", room, error)
            break
        newest_first += page.chunk
        start = page.end if page.end != start else None
    return list({event.event_id: event for event in wire.readable(newest_first[::-1])}.values())
