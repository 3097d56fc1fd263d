"""What the host adds to a real Synapse's own time: `python -m benchmarks.matrix`.

The accounts are exempt from the rate limit, which would otherwise be all that is measured.
"""

import statistics
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tests.matrix.hosts import connect
from tests.matrix.proxy import Proxy
from tests.matrix.synapse import Synapse, User
from tests.support import Host

STARTS, MESSAGES = 8, 40
SETTLE = 0.15  # Seconds for a long poll to be in place, and for the last round's echoes to pass.


def say(user: User, room: str, text: str) -> None:
    path = f"/rooms/{room}/send/m.room.message/{uuid.uuid4()}"
    user.http.put(path, json={"msgtype": "m.text", "body": text}).raise_for_status()


def hear(listener: User, room: str, sender: User, since: str) -> tuple[float, str]:
    """When the sender's next message reaches the listener, and its text."""
    while True:
        sync = listener.http.get("/sync", params={"since": since, "timeout": 30_000}).json()
        update = sync.get("rooms", {}).get("join", {}).get(room, {})
        for event in update.get("timeline", {}).get("events", []):
            if event["sender"] == sender.id and event["type"] == "m.room.message":
                return time.time(), event["content"]["body"]
        since = sync["next_batch"]


def exchange(
    speaker: User, text: str, room: str, listener: User, awaited: User
) -> tuple[float, float, str]:
    """When `text` was said, when the listener heard from `awaited`, and what."""
    since = listener.http.get("/sync").json()["next_batch"]
    with ThreadPoolExecutor(1) as pool:
        heard = pool.submit(hear, listener, room, awaited, since)
        time.sleep(SETTLE)
        began = time.time()
        say(speaker, room, text)
        return began, *heard.result()


def binding(synapse: Synapse, host: Host, owner: User) -> dict[str, list[float]]:
    stages, requests = [], []
    with Proxy(synapse.url) as proxy:

        def timed(request, forward):
            began = time.perf_counter()
            try:
                return forward(request)
            finally:
                requests.append(time.perf_counter() - began)

        connect(host, synapse, owner, url=proxy.url, limited=False)
        host.session()
        time.sleep(1)  # The control room is made meanwhile.
        proxy.on("/createRoom", timed)
        for _ in range(STARTS):
            started = host.session().started
            stages += (s["duration_ms"] / 1000 for s in started["stages"] if s["name"] == "binding")
        host.stop()
    print(f"createRoom requests per start: {len(requests) / STARTS:g}")
    return {"A start's binding stage": stages, "  of which createRoom": requests}


def latency(synapse: Synapse, host: Host, owner: User) -> dict[str, list[float]]:
    account = connect(host, synapse, owner, limited=False)
    room = host.start().session().started["room"]["id"]
    friend = synapse.user("friend")
    bare = owner.http.post("/createRoom", json={"invite": [friend.id]}).json()["room_id"]
    owner.http.post(f"/join/{room}", json={}).raise_for_status()
    friend.http.post(f"/join/{bare}", json={}).raise_for_status()
    inward, outward, own = [], [], []
    for _ in range(MESSAGES):
        # The fake agent answers at once, with the time.
        began, arrived, answered = exchange(owner, "PACED 1 1000", room, owner, account)
        inward.append(float(answered) - began)
        outward.append(arrived - float(answered))
        began, arrived, _ = exchange(owner, "hello", bare, friend, owner)
        own.append(arrived - began)
    return {
        "Owner's message to the agent": inward,
        "Finished answer to the owner": outward,
        "Synapse alone, client to client": own,
    }


def main() -> None:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        root = Path(scratch).resolve()
        with Synapse(root) as synapse, closing(Host(root / "host")) as host:
            host.fake("codex")
            owner = synapse.user("owner")
            synapse.exempt(owner)
            figures = binding(synapse, host, owner) | latency(synapse, host, owner)
    print(f"{'Milliseconds':34}{'median':>8}{'worst':>8}")
    for name, seconds in figures.items():
        print(f"{name:34}{statistics.median(seconds) * 1000:8.0f}{max(seconds) * 1000:8.0f}")


if __name__ == "__main__":
    main()
