"""Following a session's timeline: what is stored, then what comes, with no gap and no repeat."""

import asyncio
from collections.abc import AsyncGenerator

from host.context import Host
from sessions.events import Stored

HEARTBEAT = 15
_PAGE_EVENTS = 4096
_PAGE_BYTES = 512 * 1024


async def follow(host: Host, session_id: str, after: int) -> AsyncGenerator[list[Stored]]:
    """Raises `HostError` if the session is unknown, or is deleted meanwhile."""
    read = host.sessions.store.events
    with host.feed.follower(session_id) as follower:
        while True:
            if follower.behind:
                follower.behind = False
                batch = await asyncio.to_thread(
                    read, session_id, after, None, _PAGE_EVENTS, _PAGE_BYTES
                )
                follower.behind |= bool(batch)
            elif batch := follower.take():
                if batch[0][0] != after + 1:  # It overlaps what was read, or leaves a gap.
                    follower.behind = batch[0][0] > after
                    batch = [] if follower.behind else batch[after + 1 - batch[0][0] :]
            else:
                await follower.changed()
            if batch:
                after = batch[-1][0]
                yield batch
