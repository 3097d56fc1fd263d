"""One session, over HTTP."""

import json
import time
from contextlib import contextmanager
from dataclasses import dataclass

from tests.support.replies import ok
from tests.support.waiting import PATIENCE, wait_until


@dataclass
class Turn:
    """The events from the one that opened a turn to its `turn_end`."""

    events: list

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    @property
    def text(self):
        return "".join(event["text"] for event in self.of("text"))

    @property
    def status(self):
        return self.events[-1]["status"]

    @property
    def error(self):
        return next((event["error"] for event in self.of("error")), None)


class Session:
    """Outlives a restart of its host. `started` is the start result."""

    def __init__(self, host, started):
        self.host, self.started, self.id = host, started, started["session_id"]

    def post(self, verb, **body):
        """POST /session/VERB, giving the response."""
        return self.host.post(f"/session/{verb}", session_id=self.id, **body)

    def get(self, verb, **query):
        return self.host.get(f"/session/{verb}", session_id=self.id, **query)

    def do(self, verb, **body):
        """POST /session/VERB, which must succeed, giving the body."""
        return ok(self.post(verb, **body))

    def status(self):
        return ok(self.get("status"))

    def transcript(self):
        events = []
        while page := ok(self.get("transcript", after=len(events), limit=100_000))["events"]:
            events += page
        return events

    def send(self, text, **more):
        """Gives the message's id."""
        return self.do("send", text=text, **more)["message_id"]

    def ask(self, text, **more):
        """Send a message, and wait for its whole turn."""
        accepted = self.do("send", text=text, **more)
        return self.turn(accepted["message_id"], after=accepted["seq"])

    def turn(self, message_id, after=0):
        """Wait for the turn of that message to end."""
        seen = []
        with self.events(after) as events:
            for event in events:
                ours = event.get("message_id") == message_id
                if ours and event["type"] == "state":
                    seen.clear()
                seen.append(event)
                if ours and event["type"] == "turn_end":
                    return Turn(seen)
        raise AssertionError(f"The stream ended before the turn did: {seen[-5:]}")

    def wait_for(self, kind, /, after=0, **fields):
        """The first event of this type, with these fields, after that `seq`."""
        with self.events(after) as events:
            for event in events:
                if event["type"] == kind and fields.items() <= event.items():
                    return event
        raise AssertionError(f"The stream ended with no {kind} {fields}")

    def wait_for_state(self, state):
        wait_until(lambda: self.status()["state"] == state, f"the state {state}")

    @contextmanager
    def events(self, after=0):
        """An iterator over the live stream."""
        query = {"session_id": self.id, "after": after}
        with self.host.http.stream("GET", "/session/events", params=query) as response:
            assert response.status_code == 200, response.read()
            yield (json.loads(frame["data"]) for frame in frames(response) if "data" in frame)


def frames(response):
    """Each server-sent frame, as a dict of its fields. Heartbeats cannot keep it waiting."""
    deadline = time.monotonic() + PATIENCE
    pending = bytearray()
    for chunk in response.iter_bytes():
        assert time.monotonic() < deadline, "Gave up waiting on the event stream"
        pending += chunk
        if b"\n" in chunk:
            *whole, pending = pending.split(b"\n\n")
            for frame in whole:
                fields = (line.partition(":") for line in frame.decode().split("\n"))
                yield {name: value.removeprefix(" ") for name, _, value in fields}
