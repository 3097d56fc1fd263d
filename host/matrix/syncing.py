"""Reading the account's rooms, with no gap."""

from host.matrix import wire
from host.matrix.account import Account
from host.matrix.client import MatrixError
from host.matrix.waiting import log

_NOTHING = {"not_types": ["*"]}
_TYPES = ["m.room.create", "m.room.message", "m.room.encrypted", "m.reaction"]


def _selection(account: Account) -> dict[str, object]:
    """This only spares the wire. Whoever acts on an event still checks its sender."""
    return {"types": _TYPES, "senders": [account.settings.user_id, *account.settings.owners]}


async def next_sync(account: Account, since: str | None, *, wait: bool) -> wire.Sync:
    room = {
        "timeline": {**_selection(account), "limit": 20},
        **dict.fromkeys(("state", "ephemeral", "account_data"), _NOTHING),
    }
    selection = {"room": room, "presence": _NOTHING, "account_data": _NOTHING}
    return await account.client.sync(since, selection, wait=wait)


async def whole_timeline(
    account: Account, room: str, timeline: wire.Timeline, since: str | None
) -> list[wire.RoomEvent]:
    """A sync gives only a room's last few events. Fetch the others that came after `since`."""
    newest_first = timeline.events[::-1]
    start = timeline.prev_batch if timeline.limited else None
    while start:
        try:
            page = await account.client.earlier(room, _selection(account), start, since)
        except MatrixError as error:
            if not error.final:
                raise
            log.warning("Matrix: the earlier events of %s cannot be read. %s", room, error)
            break
        newest_first += page.chunk
        start = page.end if page.end != start else None
    return list({event.event_id: event for event in wire.readable(newest_first[::-1])}.values())
