"""Kills a busy host with SIGKILL at random moments, and checks that nothing was lost or left.

    python -m benchmarks.soak --kills 200 --seed 1

The seed fixes the clients' choices and the delays before the kills, but not the scheduling.
"""

import argparse
import itertools
import random
import shutil
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from fixtures.offline import scratch_folder
from tests.conversation.promises import check_at_rest, check_deliveries
from tests.support import Host, Session, ok, wait_until

SESSIONS = 4
LONGEST_LIFE = 1.2  # Seconds of load before a kill.
SCRIPTS = [
    "hello",
    "STREAM 200",
    "FLOOD 3000",
    "PACED 100 1000",
    "TOOLS 20",
    "APPROVALS 2",
    "TRY sleep 600",
    "TRY sleep 600 >/dev/null 2>&1 &",  # Its agent loses track of it.
    "SAY bye THEN DIE",
]
VERBS = {"send": 12, "approve": 4, "interrupt": 3, "release": 2, "stop": 1, "restart": 1}
NUMBERS = itertools.count()


class User:
    """Drives one session, and remembers all that the host has told it."""

    def __init__(self, host: Host, provider: str) -> None:
        self.host, self.provider = host, provider
        self.request_id = f"start {next(NUMBERS)}"
        self.session: Session | None = None
        self.unanswered: dict | None = None  # A message whose reply was cut off.
        self.acknowledged: dict[int, dict] = {}  # By seq.
        self.approved: set[str] = set()
        self.seen: list[dict] = []

    def start(self) -> Session:
        self.session = self.session or self.host.session(self.provider, request_id=self.request_id)
        return self.session

    def act(self, chance: random.Random) -> None:
        with suppress(httpx.TransportError):
            session = self.start()
            while True:
                [verb] = chance.choices([*VERBS], [*VERBS.values()])
                if verb == "send" or self.unanswered:
                    self.send(session, chance)
                elif verb == "approve":
                    for approval_id in session.status()["pending"]:
                        reply = session.post(verb, approval_id=approval_id, decision="allow")
                        if reply.status_code != 409:
                            ok(reply)
                            self.approved.add(approval_id)
                else:
                    session.do(verb)
                time.sleep(chance.uniform(0, 0.06))

    def send(self, session: Session, chance: random.Random) -> None:
        name = f"message {next(NUMBERS)}"
        text, steer = f"{name}\n{chance.choice(SCRIPTS)}", chance.random() < 0.15
        message = self.unanswered or {"message_id": name, "text": text, "steer": steer}
        self.unanswered = message
        reply = session.post("send", **message)
        if reply.status_code != 429:
            self.acknowledged[ok(reply)["seq"]] = message
        self.unanswered = None

    def watch(self) -> None:
        # Its start races with that of `act`, under the same request id.
        with suppress(httpx.TransportError), self.start().events(len(self.seen)) as events:
            for event in events:
                self.seen.append(event)

    def check(self):
        story, stored = check_at_rest(self.session), self.session.transcript()
        assert stored[: len(self.seen)] == self.seen, "An event that was seen is lost or changed"
        for seq, message in self.acknowledged.items():
            found = [
                (event.get("message_id"), event.get("text")) for event in stored[seq - 1 : seq]
            ]
            assert found == [(message["message_id"], message["text"])], f"Lost: {message}"
        allowed = {event["approval_id"] for event in stored if event.get("decision") == "allow"}
        assert self.approved <= allowed, "An acknowledged approval is lost"
        return story


def kill_under_load(host: Host, users: list[User], chance: random.Random) -> None:
    with ThreadPoolExecutor(2 * len(users)) as pool:
        clients = [pool.submit(user.act, random.Random(chance.random())) for user in users]
        clients += [pool.submit(user.watch) for user in users]
        try:
            time.sleep(chance.uniform(0, LONGEST_LIFE))
            assert host.process.poll() is None, f"The host ended by itself:\n{host.output()}"
        finally:
            host.kill()
    for client in clients:
        client.result()


def kill_while_booting(host: Host, seconds: float) -> None:
    with host.popen("serve", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(seconds)
        process.kill()


def timed(work) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def soak(host: Host, kills: int, seed: int, progress=lambda done: None) -> Counter:
    """Raises `AssertionError` at the first broken promise. Gives counts of what it checked."""
    chance = random.Random(seed)
    fakes = [host.fake("codex"), host.fake("claude", standby=True)]
    users = [User(host, fakes[number % 2].kind) for number in range(SESSIONS)]
    everyone, counts = [*users], Counter[str]()
    boot = timed(host.start)
    for done in range(1, kills + 1):
        kill_under_load(host, users, chance)
        if chance.random() < 0.5:  # Otherwise the next boot races with the watchdog.
            wait_until(lambda: not host.agent_processes(), "the watchdog to end every agent")
        if chance.random() < 0.15:  # Late in the boot, where it recovers the sessions.
            kill_while_booting(host, chance.uniform(0.6, 1) * boot)
            counts["more kills during a boot"] += 1
        boot = timed(host.start)
        assert not host.agent_processes(), "An agent or a command survived"
        for user in users:
            if user.session:
                user.check()
        if chance.random() < 0.5:  # So that kills hit starts too, and timelines stay short.
            users.append(User(host, users.pop(0).provider))
            everyone.append(users[-1])
        progress(done)

    for user in everyone:
        user.start().do("stop")
    stored = ok(host.get("/sessions", limit=1000))["sessions"]
    assert len(stored) == min(len(everyone), 1000), "A request id made two sessions"
    stories = [user.check() for user in everyone]
    check_deliveries(stories, fakes)
    counts.update({"kills": kills, "sessions": len(everyone)})
    for user, story in zip(everyone, stories, strict=True):
        counts["events seen"] += len(user.seen)
        counts["approvals acknowledged"] += len(user.approved)
        counts["messages acknowledged"] += len(user.acknowledged)
        counts.update(f"messages {fate}" for fate in story.fates.values())
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    host = Host(root := scratch_folder())
    print(f"Seed {options.seed}. If a check fails, the host's files stay in {root}.")

    def progress(done: int) -> None:
        if done % 20 == 0:
            print(f"{done} of {options.kills} kills", flush=True)

    try:
        counts = soak(host, options.kills, options.seed, progress)
    finally:
        host.close()
    shutil.rmtree(root)
    for name, count in sorted(counts.items()):
        print(f"{count:>8,} {name}")
    print("Nothing was lost, delivered twice, left open or left running.")


if __name__ == "__main__":
    main()
