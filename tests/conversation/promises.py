"""What must hold of every timeline. The tests here, the state machine and the soak all use it."""

from collections import Counter
from dataclasses import dataclass, field

from tests.support import wait_until
from tests.support.processes import describe

# Where a `delivery` event may find the messages that it moves.
_SOURCES = {
    "held": {"queued"},
    "queued": {"held", "queued"},  # A steer that the agent did not take is queued too.
    "withdrawn": {"held", "queued"},
    "steered": {"queued"},
}


@dataclass
class Replay:
    """A session as its events alone tell it."""

    state: str | None = None
    turn: str | None = None
    texts: dict = field(default_factory=dict)  # By message id, as are the fates.
    fates: dict = field(default_factory=dict)  # queued, open, a delivery status or a turn's
    pending: list = field(default_factory=list)

    def having(self, *fates):
        return [message_id for message_id, fate in self.fates.items() if fate in fates]

    def take(self, event):
        match event:
            case {"type": "user_message", "message_id": message_id}:
                assert message_id not in self.fates, f"Stored twice: {event}"
                self.fates[message_id], self.texts[message_id] = "queued", event["text"]
            case {"type": "delivery", "status": status}:
                for message_id in event["message_ids"]:
                    assert self.fates[message_id] in _SOURCES[status], f"Not movable: {event}"
                    self.fates[message_id] = status
            case {"type": "state", "message_id": str(message_id)}:
                assert self.turn is None, f"A turn inside a turn: {event}"
                assert self.fates[message_id] == "queued", f"Not queued: {event}"
                self.state, self.turn, self.fates[message_id] = "working", message_id, "open"
            case {"type": "state", "state": state}:
                assert state != "working" or self.turn, f"Working with no turn: {event}"
                assert state in ("working", "waiting") or not self.turn, f"In a turn: {event}"
                self.state = state
            case {"type": "turn_end", "message_id": message_id}:
                assert message_id == self.turn, f"Ends no open turn: {event}"
                self.turn, self.fates[message_id] = None, event["status"]
            case {"type": "approval" | "question" as kind}:
                self.pending.append(event[f"{kind}_id"])
            case {"type": "approval_resolved" | "question_resolved" as kind}:
                ask_id = event[kind.replace("resolved", "id")]
                assert ask_id in self.pending, f"Resolves nothing: {event}"
                self.pending.remove(ask_id)


def replay(events):
    """Checks `seq`, and the order of turns, deliveries and approvals."""
    assert [event["seq"] for event in events] == [*range(1, len(events) + 1)], "A gap in seq"
    story, explained = Replay(), False
    for event in events:
        story.take(event)
        if event["type"] == "turn_end":
            assert explained or event["status"] != "failed", f"Failed with no error: {event}"
        explained = event["type"] == "error"
    return story


def check_at_rest(session):
    """Of a session that has no process: nothing is left open, and its status agrees."""
    story, status = replay(session.transcript()), session.status()
    assert status["state"] in ("stopped", "failed"), status
    assert (story.state, story.turn, story.pending) == (status["state"], None, []), story
    assert (story.having("queued"), status["queued"], status["pending"]) == ([], [], []), status
    assert sorted(story.having("held")) == sorted(status["held"]), status
    return story


def check_deliveries(stories, fakes):
    """No agent got a message twice, or one that was held or withdrawn. Texts must be unique."""
    steering = {"codex": ("turn/steer", "input")}
    prompts, offered = Counter(), Counter()
    for fake in fakes:
        method, key = steering.get(fake.kind, ("_session/steering", "prompt"))
        prompts.update(fake.prompts())
        offered.update(params[key][0]["text"] for params in fake.received(method))
    for story in stories:
        for message_id, fate in story.fates.items():
            text = story.texts[message_id]
            allowed = {"completed": (1,), "interrupted": (0, 1), "failed": (0, 1)}.get(fate, (0,))
            assert prompts.pop(text, 0) in allowed, f"Wrongly delivered for {fate}: {text}"
            assert offered[text] <= 1, f"Steered twice: {text}"
    assert not prompts, f"Delivered, but never stored: {prompts}"


def of(kind, events):
    return [event for event in events if event["type"] == kind]


def begin(session, text="WAIT"):
    """Send a message and wait until the agent is at it. Gives the message's id."""
    accepted = session.do("send", text=f"SAY begun THEN {text}")
    session.wait_for("text", after=accepted["seq"])
    return accepted["message_id"]


def pending(session, count=1):
    """Wait for that many open approvals or questions, and give their events."""
    wait_until(lambda: len(session.status()["pending"]) == count, f"{count} to be pending")
    events = wait_until(lambda: session.get("pending").json()["events"])
    return [event for event in events if event["type"] != "user_message"]


def commands(host, program="sleep"):
    """The processes of that program which agents have started."""
    return [p for p in host.agent_processes() if describe(p).split()[1:2] == [program]]
