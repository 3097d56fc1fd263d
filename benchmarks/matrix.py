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


class Listener:
    """Follows what one user says in one room."""

    def __init__(self, user: User, room: str, sender: User) -> None:
        self._user, self._room, self._sender = user, room, sender
        self._since = user.http.get("/sync").json()["next_batch"]

    def exchange(self, speaker: User, text: str) -> tuple[float, float, str]:
        """When `text` was said, when the sender's next message arrived, and its text."""
        with ThreadPoolExecutor(1) as pool:
            heard = pool.submit(self._hear)
            time.sleep(SETTLE)
            began = time.time()
            say(speaker, self._room, text)
            return began, *heard.result()

    def _hear(self) -> tuple[float, str]:
        while True:
            query = {"since": self._since, "timeout": 30_000}
            sync = self._user.http.get("/sync", params=query).json()
            self._since = sync["next_batch"]
            update = sync.get("rooms", {}).get("join", {}).get(self._room, {})
            for event in update.get("timeline", {}).get("events", []):
                if event["sender"] == self._sender.id and event["type"] == "m.room.message":
                    return time.time(), event["content"]["body"]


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
    from_host, from_owner = Listener(owner, room, account), Listener(friend, bare, owner)
    inward, outward, own = [], [], []
    for _ in range(MESSAGES):
        # The fake agent answers at once, with the time.
        began, arrived, answered = from_host.exchange(owner, "PACED 1 1000")
        inward.append(float(answered) - began)
        outward.append(arrived - float(answered))
        began, arrived, _ = from_owner.exchange(owner, "hello")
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
